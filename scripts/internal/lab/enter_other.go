//go:build !linux

package lab

import "errors"

func (*Namespace) enter(func() error) error { return errors.New("network namespaces need Linux") }
