//go:build !linux

package durable

import (
	"errors"
	"os"
)

func createUnnamed(string) (*os.File, func(string) error, error) {
	return nil, nil, errors.ErrUnsupported
}
