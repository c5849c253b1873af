// Command demo builds engrim and shows its main job on two scratch machines,
// which talk over loopback. It leaves nothing behind. Run it from the repository:
//
//	go run ./scripts/demo
package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"engrim/scripts/internal/lab"
)

func main() { lab.Script(demo) }

func demo(s lab.T) {
	fmt.Println("Building engrim and engrimd. The first time, this takes a minute or two.")
	bin := s.TempDir()
	if err := lab.Build(bin); err != nil {
		s.Fatalf("%v", err)
	}
	l := lab.New(s, bin)
	laptop, desktop := l.Machine("laptop"), l.Machine("desktop")
	laptop.Checkout("code/shop", "git@example.com:acme/shop.git")
	desktop.Checkout("work/backend", "https://example.com/acme/shop")

	say("Two machines have the same repository, in different folders. Each learns something.")
	show(laptop, "add", "-t", "decision", "-s", "Orders live in Postgres, because reports need joins")
	show(desktop, "add", "-t", "fact", "-s", "The payment sandbox resets every Sunday")

	say("They pair. On a real network the short code is enough; loopback needs the ticket.")
	laptop.Node()
	asleep := desktop.Node()
	inv, waiting := laptop.Invite()
	fmt.Printf("laptop$ engrim pair\n    code %s, ticket %.24s...\n", inv.Code, inv.Ticket)
	fmt.Printf("desktop$ engrim pair %.24s...\n%s", inv.Ticket, indent(desktop.Run("pair", inv.Ticket)))
	if err := waiting.Wait(); err != nil {
		s.Fatalf("%v", err)
	}

	say("The desktop goes to sleep, and a decision is made on the laptop.")
	asleep.Stop()
	const decision = "Retries use exponential backoff, capped at 30 seconds"
	show(laptop, "add", "-t", "decision", "-s", decision)

	say("The desktop wakes and catches up by itself. Its agent's next session starts with this:")
	desktop.Node()
	l.Converge("personal", laptop, desktop)
	if pack := show(desktop, "context"); !strings.Contains(pack, decision) {
		s.Fatalf("the decision is not in the desktop's pack")
	}
	show(desktop, "recall", "-q", "what did we decide about retries")
	show(desktop, "status")
	say("Only encrypted, signed entries passed between the two. Cleaning up.")
}

func say(text string) { fmt.Printf("\n# %s\n", text) }

// show runs a command and prints it with its output.
func show(m *lab.Machine, args ...string) string {
	typed := slices.Clone(args)
	for i, arg := range typed {
		if strings.Contains(arg, " ") {
			typed[i] = strconv.Quote(arg)
		}
	}
	out := m.Run(args...)
	fmt.Printf("%s$ engrim %s\n%s", m.Name, strings.Join(typed, " "), indent(out))
	return out
}

func indent(text string) string {
	return "    " + strings.ReplaceAll(strings.TrimSpace(text), "\n", "\n    ") + "\n"
}
