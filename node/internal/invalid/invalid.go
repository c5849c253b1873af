// Package invalid marks the errors that refuse a caller's input, as against a failure of the machine.
package invalid

import (
	"errors"
	"fmt"
)

var (
	// Err matches every error that [Errorf] makes.
	Err = errors.New("invalid input")
	// ErrNotFound is an id that names no record.
	ErrNotFound = errors.New("no such record")
	// ErrChanged refuses an act on what is no longer as it was shown.
	ErrChanged = errors.New("changed since it was shown")
)

// Errorf returns a refusal, which should say what to do instead.
func Errorf(format string, args ...any) error { return refusal{fmt.Sprintf(format, args...), Err} }

// Missing returns an error that matches [ErrNotFound], for what is no record.
func Missing(format string, args ...any) error {
	return refusal{fmt.Sprintf(format, args...), ErrNotFound}
}

type refusal struct {
	text string
	kind error
}

func (r refusal) Error() string        { return r.text }
func (r refusal) Is(target error) bool { return target == r.kind }
