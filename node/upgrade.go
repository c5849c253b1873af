package node

import (
	"fmt"
	"os"

	"engrim/store"
)

// PlanUpgrade says what [Open] would change in the store, without changing it.
func PlanUpgrade(cfg Config) (steps []string, err error) {
	if info, _ := os.Stat(cfg.StorePath()); info == nil || info.Size() == 0 {
		return nil, nil
	}
	s, current, err := store.OpenOther(cfg.StorePath())
	if err != nil {
		return nil, err
	}
	defer s.Close()
	state, err := s.Python()
	if err != nil {
		return nil, err
	}
	if state.Present && !state.Watched {
		steps = append(steps, "copy the Python engrim's store to "+cfg.StorePath()+pythonBackupSuffix)
	}
	if !current {
		steps = append(steps, "add this version's tables beside the Python engrim's, which stay")
	}
	records, err := s.PythonRecords()
	if err != nil {
		return nil, err
	}
	turns, err := s.CountPythonTurns()
	if len(records)+turns > 0 {
		steps = append(steps, fmt.Sprintf("take over %d record(s) and %d log turn(s) that the Python engrim wrote", len(records), turns))
	}
	return steps, err
}
