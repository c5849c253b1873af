package main

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"sync"
	"time"
)

type verb string

const (
	add    verb = "add"
	edit   verb = "edit"
	forget verb = "forget"
)

type outcome string

const (
	acknowledged outcome = "acknowledged"
	refused      outcome = "refused"
	killed       outcome = "killed"
)

const team = "acme"

func personal(person string) string { return person + "'s personal space" }

// A command is one attempt to write, as its user saw it.
type command struct {
	// N is its place in the history. Record is the N of the record's add.
	N, Record int
	Verb      verb
	Machine   string
	// Key tells a machine's device keys apart.
	Key string
	// UID and Space are the record's. An add that printed nothing has no UID, and the space that it asked for.
	UID, Space string
	Set        map[string]string
	// Saw lists the commands that the record's history showed there just before.
	Saw        []int
	Start, End time.Time
	Outcome    outcome // empty while it runs
	Cause      string  // of a refusal
	Message    string

	// Excuse names the fault that may have undone it.
	Excuse string
	// Barred marks a command of a device that had been removed, and never came back.
	Barred bool
}

func (c command) String() string {
	return fmt.Sprintf("%s %d (%s on %s)", c.Verb, c.N, c.Outcome, c.Machine)
}

// firm reports that the command must have taken effect, and possible that it may have.
func (c command) firm() bool     { return c.Outcome == acknowledged && c.Excuse == "" && !c.Barred }
func (c command) possible() bool { return c.Outcome != refused && !c.Barred }

// A mark is in every value. It is one word, so that an index keeps it whole.
func (c command) mark() string { return fmt.Sprintf("zqr%dw%dx", c.Record, c.N) }

var marks = regexp.MustCompile(`zqr(\d+)w(\d+)x`)

// marksIn returns the records and the commands whose marks are in data.
func marksIn(data []byte) (records, commands []int) {
	for _, m := range marks.FindAllSubmatch(data, -1) {
		record, _ := strconv.Atoi(string(m[1]))
		n, _ := strconv.Atoi(string(m[2]))
		records, commands = append(records, record), append(commands, n)
	}
	return records, commands
}

// holdings is which commands have left an op in a store.
type holdings struct {
	Writes     map[int]bool
	Tombstones map[string]bool // by uid
}

func (h holdings) has(c command) bool {
	if c.Verb == forget {
		return h.Tombstones[c.UID]
	}
	return h.Writes[c.N]
}

// history is every command of a run.
type history struct {
	mu       sync.Mutex
	commands []command
}

// begin numbers a command, and gives each field in its Set the mark.
func (h *history) begin(c command) command {
	h.mu.Lock()
	defer h.mu.Unlock()
	if c.N = len(h.commands); c.Verb == add {
		c.Record = c.N
	}
	for field, text := range c.Set {
		c.Set[field] = c.mark() + " " + text
	}
	// Stamps follow the wall clock, so the monotonic one is dropped.
	c.Start = time.Now().Round(0)
	h.commands = append(h.commands, c)
	return c
}

func (h *history) end(c command) command {
	h.mu.Lock()
	defer h.mu.Unlock()
	c.End = time.Now().Round(0)
	h.commands[c.N] = c
	return c
}

func (h *history) all() []command {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.commands)
}

// amend passes change each command that ended before a time.
func (h *history) amend(before time.Time, change func(*command)) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for i := range h.commands {
		if c := &h.commands[i]; c.Outcome != "" && c.End.Before(before) {
			change(c)
		}
	}
}

// destroyed excuses what a store held at the time of its loss, and no surviving one did.
func (h *history) destroyed(excuse string, at time.Time, gone holdings, survivors []holdings) {
	h.amend(at, func(c *command) {
		// A tombstone hides which of the record's writes were there.
		held := gone.has(*c) || gone.Tombstones[c.UID]
		if held && !slices.ContainsFunc(survivors, func(s holdings) bool { return s.has(*c) }) {
			c.Excuse = excuse
		}
	})
}

// removed excuses a device's commands that had not reached the machine which
// removed it, and bars those that began once the removal was done.
func (h *history) removed(key string, arrived holdings, done time.Time) {
	h.amend(time.Now(), func(c *command) {
		if c.Key == key && !arrived.has(*c) {
			c.Excuse, c.Barred = "removal", c.Start.After(done)
		}
	})
}
