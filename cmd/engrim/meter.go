package main

import (
	"fmt"
	"time"
)

// A meter reports the progress of long work on stderr: in place at a terminal, else a line every few seconds.
type meter struct {
	*app
	last  time.Time
	drawn bool
}

func (a *app) newMeter() *meter { return &meter{app: a, last: time.Now()} }

func (m *meter) show(format string, args ...any) {
	switch terminal, since := isTerminal(m.stderr), time.Since(m.last); {
	case terminal && since > 100*time.Millisecond:
		fmt.Fprint(m.stderr, "\r", oneLine(fmt.Sprintf(format, args...)), "\x1b[K")
		m.drawn = true
	case since > 3*time.Second:
		fmt.Fprintln(m.stderr, oneLine(fmt.Sprintf(format, args...)))
	default:
		return
	}
	m.last = time.Now()
}

func (m *meter) end() {
	if m.drawn {
		fmt.Fprint(m.stderr, "\r\x1b[K")
	}
	m.drawn = false
}
