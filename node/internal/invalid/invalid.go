// Package invalid marks the errors that refuse a caller's input, as against a failure of the machine.
package invalid

import (
	"errors"
	"fmt"
)

// Err matches every error that [Errorf] makes.
var Err = errors.New("invalid input")

// Errorf returns a refusal, which should say what to do instead.
func Errorf(format string, args ...any) error { return refusal(fmt.Sprintf(format, args...)) }

type refusal string

func (r refusal) Error() string        { return string(r) }
func (r refusal) Is(target error) bool { return target == Err }
