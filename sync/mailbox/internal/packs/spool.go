package packs

import (
	"errors"
	"fmt"
	"os"
	"sync"

	"engrim/sync/mailbox"
)

// inMemory is how many bytes a spool holds before it needs a file.
const inMemory = 2 << 20

// A spool holds the packs that one visit has read. A round asks for entries in the order of their
// ids, and so from all packs in turn, yet each is to be fetched once.
type spool struct {
	dir string // for the file; "" is the system's

	mu      sync.Mutex
	small   map[mailbox.ID][]byte // by hash
	used    int
	file    *os.File
	starts  map[mailbox.ID]int64
	end     int64
	failure error
}

func newSpool(dir string) *spool {
	return &spool{dir: dir, small: map[mailbox.ID][]byte{}, starts: map[mailbox.ID]int64{}}
}

// roomy reports whether keeping size bytes costs no writing.
func (s *spool) roomy(size int) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.used+size <= inMemory
}

func (s *spool) has(hash mailbox.ID) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, written := s.starts[hash]
	return written || s.small[hash] != nil
}

// keep leaves it to read to report a failure.
func (s *spool) keep(hash mailbox.ID, data []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.used+len(data) <= inMemory {
		s.small[hash], s.used = data, s.used+len(data)
		return
	}
	if s.file == nil && s.failure == nil {
		if s.dir != "" {
			_ = os.MkdirAll(s.dir, 0o700) // the next step fails if this did
		}
		if s.file, s.failure = os.CreateTemp(s.dir, "engrim-spool-"); s.failure == nil {
			_ = os.Remove(s.file.Name()) // so that a crash leaves nothing; Windows allows it only later
		}
	}
	if s.failure == nil {
		_, s.failure = s.file.WriteAt(data, s.end)
	}
	s.starts[hash], s.end = s.end, s.end+int64(len(data))
}

// read returns a part of a pack that was kept.
func (s *spool) read(hash mailbox.ID, offset, size int) ([]byte, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if data := s.small[hash]; data != nil {
		return data[offset:][:size:size], nil
	}
	part, err := make([]byte, size), s.failure
	if err == nil {
		_, err = s.file.ReadAt(part, s.starts[hash]+int64(offset))
	}
	if err != nil {
		return nil, fmt.Errorf("cannot keep a mailbox's files while they are read: %w; free some space, and run `engrim sync`", err)
	}
	return part, nil
}

func (s *spool) close() {
	if s.file != nil {
		_ = errors.Join(s.file.Close(), os.Remove(s.file.Name()))
	}
}
