package lab

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"sync"
	"syscall"
)

// Script is the main function of a program that uses a Lab. It gives run a
// stand-in for a test, cleans up however that ends, and exits.
func Script(run func(T)) {
	s := &script{}
	interrupted, _ := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(interrupted, func() { s.Fatalf("interrupted") })
	run(s)
	s.exit(0)
}

type script struct {
	mu       sync.Mutex
	cleanups []func()
}

func (s *script) Helper() {}

func (s *script) Cleanup(cleanup func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cleanups = append(s.cleanups, cleanup)
}

func (s *script) TempDir() string {
	dir, err := os.MkdirTemp("", "engrim-lab-")
	if err != nil {
		s.Fatalf("%v", err)
	}
	s.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

func (s *script) Fatalf(format string, args ...any) {
	fmt.Fprintf(os.Stderr, format+"\n", args...)
	s.exit(1)
}

func (s *script) exit(code int) {
	s.mu.Lock() // for good: a second caller waits here until the process ends
	for _, cleanup := range slices.Backward(s.cleanups) {
		cleanup()
	}
	os.Exit(code)
}
