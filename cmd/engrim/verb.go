package main

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/spf13/cobra"

	"engrim/node"
	"engrim/node/record"
	"engrim/node/request"
)

// An argument is the flag for one field of a request. It only collects text, for package request to read as at any door.
type argument struct {
	request.Field
	given []string
}

// Set implements pflag.Value. A list's flag adds to it, and of any other the last counts.
func (f *argument) Set(text string) error {
	if f.Kind != request.List {
		f.given = nil
	}
	if count, _ := strconv.Atoi(text); f.Kind == request.Number && count < 0 {
		text = "0" // as the Python engrim's flags have it
	}
	f.given = append(f.given, text)
	return nil
}

func (f *argument) String() string {
	if f.Default == nil || f.Default == request.Unlimited {
		return ""
	}
	return fmt.Sprint(f.Default)
}

func (f *argument) Type() string {
	return map[string]string{request.Text: "string", request.Number: "int", request.Switch: "bool", request.List: "list", request.JSON: "json"}[f.Kind]
}

// requestFlags gives cmd a flag for each field of a request, and --json. It returns what makes the request,
// with words as the field that the command line gives without a flag.
func requestFlags[Req any](a *app, cmd *cobra.Command, defaults Req, positional string) func(words ...string) (Req, error) {
	var arguments []*argument
	for _, field := range request.Fields(&defaults) {
		if field.Doc == "" {
			continue
		}
		var names []string
		for _, name := range field.Names() {
			if len(name) > 1 {
				names = append(names, strings.ReplaceAll(name, "_", "-"))
			}
		}
		f := &argument{Field: field}
		arguments = append(arguments, f)
		flag := cmd.Flags().VarPF(f, names[0], f.Short, lowerFirst(f.Doc))
		flag.Hidden = f.Name == positional && f.Short == "" && !strings.Contains(cmd.Use, "--"+names[0])
		if f.Kind == request.Switch {
			flag.NoOptDefVal = "true"
		}
		if f.Choices != nil {
			flag.Usage += " (" + strings.Join(f.Choices, ", ") + ")"
			complete(cmd, names[0], f.Choices)
		}
		for _, alias := range names[1:] {
			aliasFlag(cmd, alias, names[0])
		}
	}
	a.jsonFlag(cmd)
	return func(words ...string) (req Req, err error) {
		args := request.Args{}
		for _, f := range arguments {
			switch {
			case f.Name == positional && f.Name == "id" && len(f.given)+len(words) != 1:
				return req, usage("give one record's ID, which `engrim list` shows")
			case f.Name == positional:
				args.Set(f.Name, strings.Join(slices.Concat(f.given, words), " "))
			case f.given != nil:
				args.Set(f.Name, f.given...)
			}
		}
		req = defaults
		return req, request.Decode(args, &req)
	}
}

// lowerFirst starts a sentence as a flag's usage starts, unless its first word is in capitals.
func lowerFirst(doc string) string {
	if len(doc) > 1 && unicode.IsUpper(rune(doc[1])) {
		return doc
	}
	return strings.ToLower(doc[:1]) + doc[1:]
}

// verb makes cmd run one of the node's verbs, and show print its result.
func verb[Req, Out any](a *app, cmd *cobra.Command, defaults Req, positional string, do func(*node.Node, Req) (Out, error), show func(Req, Out) error) *cobra.Command {
	read := requestFlags(a, cmd, defaults, positional)
	if cmd.Args == nil {
		cmd.Args = cobra.NoArgs
	}
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		req, err := read(args...)
		if err != nil {
			return err
		}
		n, err := a.open()
		if err != nil {
			return err
		}
		out, err := do(n, req)
		if err != nil {
			return err
		}
		return show(req, out)
	}
	return cmd
}

// verbOnMany is verb for a command that takes several ids, and gives them to all as one lot. At a terminal it first asks once.
// With one id it asks nothing, and its JSON is that of the one result; with more, an array.
func verbOnMany[Req, Out any](a *app, cmd *cobra.Command, all func(*node.Node, []request.ID, Req) ([]Out, error), show func([]Out, bool) error) *cobra.Command {
	var defaults Req
	read := requestFlags(a, cmd, defaults, "id")
	cmd.Args = cobra.MinimumNArgs(1)
	cmd.RunE = func(_ *cobra.Command, args []string) (err error) {
		var req Req
		var ids []request.ID
		for _, id := range args {
			if req, err = read(id); err != nil {
				return err
			}
			ids = append(ids, request.ID(id))
		}
		n, err := a.open()
		if err != nil {
			return err
		}
		if len(ids) > 1 && !a.yes && isTerminal(a.stdin) {
			records, err := n.Named(ids)
			if err != nil {
				return err
			}
			verb := strings.ToUpper(cmd.Name()[:1]) + cmd.Name()[1:]
			if _, err := a.askPerson(record.Question{Text: fmt.Sprintf("%s these %d records?", verb, len(records)), Records: records}); err != nil {
				return err
			}
		}
		out, err := all(n, ids, req)
		if err != nil && (len(out) == 0 || a.json) {
			return err
		}
		return cmp.Or(err, show(out, len(ids) > 1))
	}
	return cmd
}

// caller returns whoever runs the command. Without a terminal nobody is at the keyboard, unless a script says that it speaks for the user.
func (a *app) caller() record.Caller {
	by := record.Caller{Name: "cli", Ask: a.askPerson}
	if !isTerminal(a.stdin) && !isTerminal(a.stdout) {
		by.Who = record.Unattended
	}
	return by.Named(os.Getenv("ENGRIM_ORIGIN_AGENT"))
}

// askPerson puts the node's question. --yes answers it, but shows nobody a proposal.
func (a *app) askPerson(q record.Question) (asked bool, err error) {
	if q.Proposal != nil {
		if a.yes || !isTerminal(a.stdin) {
			return false, nil
		}
		for _, p := range append([]record.Proposal{*q.Proposal}, q.More...) {
			a.printProposal(p)
		}
	}
	for _, r := range q.Records {
		if !a.json {
			a.printRecord(r, true)
		}
	}
	for _, note := range q.Notes {
		a.notef("%s", oneLine(note))
	}
	return a.yes || isTerminal(a.stdin), a.confirm(oneLine(q.Text))
}
