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

	say("Two machines have the same repository, in different folders. They pair, by ticket since loopback has no discovery.")
	laptop.Node()
	asleep := desktop.Node()
	inv, waiting := laptop.Invite()
	fmt.Printf("laptop$ engrim pair\n    code %s, ticket %.24s...\n", inv.Code, inv.Ticket)
	fmt.Printf("desktop$ engrim pair %.24s...\n%s", inv.Ticket, indent(desktop.Run("pair", inv.Ticket)))
	if err := waiting.Wait(); err != nil {
		s.Fatalf("%v", err)
	}

	const aside = "The payment sandbox resets every Sunday"
	show(desktop, "add", "-t", "fact", "-s", aside)
	asleep.Stop()

	say("Last month, on the laptop, you (or your agent) wrote down a decision. The desktop was asleep.")
	const decision, prompt = "Webhook retries stop after 3 attempts", "Add retries to the courier webhook"
	show(laptop, "add", "-t", "decision", "-s", decision, "-d", "The courier bans callers that retry more often.", "--at", "30 days ago")

	say("The desktop wakes, and catches up by itself.")
	desktop.Node()
	l.Converge("personal", laptop, desktop)
	show(desktop, "status")

	say("Today, on the desktop, you ask your agent:")
	fmt.Println(">", prompt)
	say("Before it answers, engrim tells it:")
	told := desktop.Pipe(fmt.Sprintf(`{"prompt": %q, "cwd": ".", "session_id": "today"}`, prompt), "hook", "--agent", "agents-md", "--event", "prompt")
	fmt.Println(strings.TrimSpace(told))
	if !strings.Contains(told, decision) || strings.Contains(told, aside) {
		s.Fatalf("the agent should be told the decision, and nothing else")
	}
	say("Only encrypted, signed changes passed between the two. Cleaning up.")
}

func say(text string) { fmt.Printf("\n# %s\n", text) }

// show runs a command and prints it with its output.
func show(m *lab.Machine, args ...string) {
	typed := slices.Clone(args)
	for i, arg := range typed {
		if strings.Contains(arg, " ") {
			typed[i] = strconv.Quote(arg)
		}
	}
	fmt.Printf("%s$ engrim %s\n%s", m.Name, strings.Join(typed, " "), indent(m.Run(args...)))
}

func indent(text string) string {
	return "    " + strings.ReplaceAll(strings.TrimSpace(text), "\n", "\n    ") + "\n"
}
