//go:build unix

package doors

import (
	"slices"

	"engrim/node"
	"engrim/node/request"
)

// The doors, by their columns in the tables.
const (
	viaCLI = iota
	viaMCP
	viaHTTP
)

var doorNames = [...]string{"the command line", "MCP", "HTTP"}

type args = map[string]any

// An offer says how one door has a verb. The zero offer says that it has not.
type offer struct {
	name  string   // of the command, the tool or the route
	word  string   // the field that a command takes without a flag
	plain bool     // the command is run without --json, and its text is the answer
	fixed args     // what makes the tool or the route this verb, if it serves several
	own   []string // the arguments that are the door's, and no field of the request
	lacks []string // the fields that it does not take
}

// A part is one thing that an answer says, with its path in each door's JSON. A door without a path does not say it.
type part struct {
	name  string
	paths [3]string
}

// A verb is a method of [node.Node] that takes a request.
type verb struct {
	request any
	doors   [3]offer
	parts   []part
	writes  bool
}

func (v verb) fields() []request.Field { return request.Fields(v.request) }

// fieldsAt returns the fields that a door offers. One without a description has no flag, and a model is not told of one that has only a note.
func (v verb) fieldsAt(door int) []request.Field {
	return slices.DeleteFunc(v.fields(), func(f request.Field) bool {
		return slices.Contains(v.doors[door].lacks, f.Name) || door == viaCLI && f.Doc == "" || door == viaMCP && f.Note != ""
	})
}

const whole = "@this"

var (
	budget = []string{"budget"}

	changed = []part{{"record", [3]string{whole, whole, "record"}}}
	edited  = append([]part{
		{"masked", [3]string{"", "masked", "masked"}},
		{"proposal", [3]string{"", "proposal", "proposal"}},
	}, changed...)
	added   = append([]part{{"hints", [3]string{"hints", "hints", "hints"}}}, edited...)
	decided = []part{{"record", [3]string{"0", whole, "record"}}}
	asIs    = []part{{"all", [3]string{whole, whole, whole}}}
)

// verbs has every verb, by its method's name. MCP lacks those that are a person's: forgetting and the bin,
// conflicts, tidying, retiring, and who can read a record. HTTP has nobody to ask about the last.
var verbs = map[string]verb{
	"Add": {&node.Add{}, [3]offer{{name: "add"}, {name: "engrim_add"}, {name: "POST /v1/records"}}, added, true},
	"Propose": {&node.Add{}, [3]offer{
		{name: "propose"}, {name: "engrim_propose"}, {name: "POST /v1/records", fixed: args{"propose": true}},
	}, added, true},
	"Edit": {&node.Edit{}, [3]offer{{name: "edit", word: "id"}, {name: "engrim_edit"}, {name: "PATCH /v1/records/{id}"}}, edited, true},
	"Supersede": {&node.Supersede{}, [3]offer{
		{name: "supersede"}, {name: "engrim_supersede"}, {name: "POST /v1/records/{id}/supersede"},
	}, changed, true},
	"Archive": {&node.Archive{}, [3]offer{
		{name: "archive", word: "id"},
		{name: "engrim_supersede", fixed: args{"status": "archived"}, own: []string{"status"}},
		{name: "POST /v1/records/{id}/archive"},
	}, changed, true},

	"Recall": {&node.Recall{}, [3]offer{
		{name: "recall", own: []string{"detail", "explain", "log"}}, {name: "engrim_recall", own: budget}, {name: "POST /v1/recall"},
	}, []part{{"records", [3]string{"[records,@this].0", "records", "records"}}, {"history", [3]string{"", "history", "history"}}}, false},
	"Show": {&node.Show{}, [3]offer{{name: "show", word: "id"}, {name: "engrim_show", own: budget}, {name: "GET /v1/records/{id}"}}, []part{
		{"record", [3]string{whole, whole, "record"}},
		{"history", [3]string{"history", "history", "history"}},
	}, false},
	"Context": {&node.Context{}, [3]offer{{name: "context", plain: true, own: []string{"explain"}}, {name: "engrim_context"}, {name: "POST /v1/pack"}}, []part{
		{"text", [3]string{whole, "", "text"}},
		{"start", [3]string{"", "records.#.uid", "start.choices.#(shown==true)#.uid"}},
		{"size", [3]string{"", "chars", "start.chars"}},
		{"prompt", [3]string{"", "for_prompt", "prompt.text"}},
		{"files", [3]string{"", "for_files", "files.text"}},
	}, false},
	"Since": {&node.Since{}, [3]offer{{name: "since", word: "when"}, {name: "engrim_since", own: budget}, {name: "GET /v1/since"}},
		[]part{{"changes", [3]string{whole, "changes", "changes"}}}, false},
	"Resume":   {&node.Resume{}, [3]offer{{name: "resume"}, {name: "engrim_left_off"}, {name: "GET /v1/where-left-off"}}, asIs, false},
	"Review":   {&node.Review{}, [3]offer{{name: "review", own: []string{"strict"}}, {name: "engrim_review"}, {name: "GET /v1/review"}}, asIs, false},
	"Browse":   {&node.Browse{}, [3]offer{viaHTTP: {name: "GET /v1/records"}}, asIs, false},
	"Overview": {&node.Reading{}, [3]offer{viaHTTP: {name: "GET /v1/overview"}}, asIs, false},

	"Inbox": {&node.Inbox{}, [3]offer{{name: "inbox", own: []string{"list"}}, {name: "engrim_inbox", own: budget}, {name: "GET /v1/inbox"}},
		[]part{{"proposals", [3]string{whole, "proposals", "proposals"}}}, false},
	// A model passes on a yes to what the user saw, so new text takes the answer audit and a yes of its own.
	"Approve": {&node.Approve{}, [3]offer{
		{name: "approve", word: "id"},
		{name: "engrim_decide", fixed: args{"answer": "yes"}, own: []string{"answer", "summary", "detail"}, lacks: []string{"edit"}},
		{name: "POST /v1/inbox/{id}/approve"},
	}, decided, true},
	"Reject": {&node.Reject{}, [3]offer{
		{name: "reject", word: "id"},
		{name: "engrim_decide", fixed: args{"answer": "cancel"}, own: []string{"answer", "summary", "detail", "private"}},
		{name: "POST /v1/inbox/{id}/reject"},
	}, decided, true},

	"Retire":  {&node.Retire{}, [3]offer{{name: "retire"}, {}, {name: "POST /v1/retire"}}, asIs, true},
	"Forget":  {&node.Forget{}, [3]offer{{name: "forget", word: "id"}, {}, {name: "DELETE /v1/records/{id}"}}, []part{{"all", [3]string{erased, "", erased}}}, true},
	"Bin":     {&node.Bin{}, [3]offer{{name: "bin"}, {}, {name: "GET /v1/bin"}}, []part{{"records", [3]string{whole, "", "records"}}}, false},
	"Restore": {&node.Restore{}, [3]offer{{name: "bin restore", word: "id"}, {}, {name: "POST /v1/bin/{id}/restore"}}, changed, true},
	"Check":   {&node.Check{}, [3]offer{{name: "check"}, {}, {name: "GET /v1/check"}}, []part{{"records", [3]string{whole, "", "records"}}}, false},
	"Conflicts": {&node.Conflicts{}, [3]offer{{name: "conflicts"}, {}, {name: "GET /v1/conflicts"}},
		[]part{{"conflicts", [3]string{whole, "", "conflicts"}}}, false},
	"Resolve":            {&node.Resolve{}, [3]offer{{name: "resolve", word: "id"}, {}, {name: "POST /v1/conflicts/{id}/resolve"}}, changed, true},
	"Tidy":               {&node.Tidy{}, [3]offer{{name: "tidy"}, {}, {name: "GET /v1/tidy"}}, []part{{"findings", [3]string{whole, "", "findings"}}}, false},
	"Mend":               {&node.Mend{}, [3]offer{viaHTTP: {name: "POST /v1/tidy"}}, asIs, false},
	"Told":               {&node.Told{}, [3]offer{viaHTTP: {name: "GET /v1/told"}}, asIs, false},
	"Conversations":      {&node.Conversations{}, [3]offer{viaHTTP: {name: "GET /v1/conversations"}}, asIs, false},
	"Read":               {&node.Read{}, [3]offer{viaHTTP: {name: "GET /v1/conversations/{id}"}}, asIs, false},
	"DeleteConversation": {&node.DeleteConversation{}, [3]offer{viaHTTP: {name: "DELETE /v1/conversations/{id}"}}, asIs, false},
	"Share":              {&node.Share{}, [3]offer{{name: "share", word: "id"}}, changed, true},
	"Unshare":            {&node.Unshare{}, [3]offer{{name: "unshare", word: "id"}}, changed, true},
}

// erased counts the files that a forget names, since each home has its own.
const erased = "{id,uid,binned,events,copies,originals,backups.#,exports.#}"

// otherRoutes are those that serve no verb on records.
var otherRoutes = []string{
	"POST /v1/actions/{id}", "POST /v1/events", "GET /v1/events", "GET /v1/stream", "GET /v1/status", "GET /v1/health", "GET /v1/openapi.json",
}
