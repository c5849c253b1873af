package api

import (
	"encoding/json"
	"net/http"

	"engrim/node"
	"engrim/node/journal"
	"engrim/node/record"
	"engrim/node/status"
)

func (s *server) routes() {
	// Those that a person looks through cover every project unless they name one.
	every := node.Everywhere{Unless: true}

	route(s, "recall", "POST /v1/recall", "Find the records of a project, and the global ones, that match a query", node.UsualRecall(8), (*node.Node).Recall)
	route(s, "pack", "POST /v1/pack", "The text to give an agent: the start pack, then what bears on a prompt", node.UsualContext(), (*node.Node).Context)
	route(s, "since", "GET /v1/since", "What changed, by when it was recorded", node.Since{Limit: 100}, (*node.Node).Since)
	route(s, "where-left-off", "GET /v1/where-left-off", "Where the work stopped", node.Resume{}, (*node.Node).Resume)
	route(s, "review", "GET /v1/review", "The decisions of the latest turns that no record holds", node.Review{Turns: journal.DefaultReviewed}, (*node.Node).Review)

	route(s, "browse", "GET /v1/records", "Page through records, newest or best match first, of every project unless one is named", node.Browse{Limit: 50}, (*node.Node).Browse)
	route(s, "add", "POST /v1/records 201", "Add a record, or propose one", node.Add{}, (*node.Node).Add)
	route(s, "show", "GET /v1/records/{id}", "A record with its history, evidence and links", node.Show{History: true}, (*node.Node).Show)
	route(s, "edit", "PATCH /v1/records/{id}", "Change the given fields of a record", node.Edit{}, (*node.Node).Edit)
	route(s, "supersede", "POST /v1/records/{id}/supersede", "Mark a record as no longer true, as done, or as active again", node.Supersede{Status: record.Superseded}, (*node.Node).Supersede)
	route(s, "archive", "POST /v1/records/{id}/archive", "Take a record out of use, with a reason", node.Archive{}, (*node.Node).Archive)
	route(s, "retire", "POST /v1/retire", "Mark the user's active resume pointers as done", node.Retire{}, (*node.Node).Retire)
	route(s, "forget", "DELETE /v1/records/{id}", "Erase a record, here and on every other machine", node.Forget{}, (*node.Node).Forget)
	route(s, "bin", "GET /v1/bin", "What was forgotten and can be restored, in every project unless one is named", node.Bin{Everywhere: every}, (*node.Node).Bin)
	route(s, "restore", "POST /v1/bin/{id}/restore", "Bring a forgotten record back", node.Restore{}, (*node.Node).Restore)

	route(s, "inbox", "GET /v1/inbox", "What waits for approval, oldest first, in every project unless one is named", node.Inbox{Everywhere: every, Limit: 100}, (*node.Node).Inbox)
	route(s, "approve", "POST /v1/inbox/{id}/approve", "Approve exactly the version that was shown, or an edit of it", node.Approve{}, (*node.Node).Approve)
	route(s, "reject", "POST /v1/inbox/{id}/reject", "Decline a proposal", node.Reject{}, (*node.Node).Reject)
	route(s, "answer", "POST /v1/actions/{id}", "Allow a held action once, or deny it", answer{}, s.answer)
	route(s, "check", "GET /v1/check", "The records whose code has moved or gone in the project's checkout", node.Check{}, func(n *node.Node, req node.Check) (out flagged, err error) {
		out.Records, err = n.Check(req)
		return out, err
	})
	route(s, "conflicts", "GET /v1/conflicts", "The records with concurrent changes, in every project unless one is named", node.Conflicts{Everywhere: every, Limit: 100}, (*node.Node).Conflicts)
	route(s, "resolve", "POST /v1/conflicts/{id}/resolve", "Keep the version that won, or take another", node.Resolve{}, (*node.Node).Resolve)
	route(s, "tidy", "GET /v1/tidy", "A project's duplicates, contradictions and doubtful records, each with its remedy", node.Tidy{}, (*node.Node).Tidy)
	route(s, "mend", "POST /v1/tidy", "Apply some of those remedies, each only if its finding is as it was read", node.Mend{}, (*node.Node).Mend)

	route(s, "told", "GET /v1/told", "What agents on this machine were told lately and why, in every project unless one is named", node.Told{Limit: 50}, (*node.Node).Told)
	route(s, "conversations", "GET /v1/conversations", "List or search past conversations, of every project unless one is named", node.Conversations{Limit: 50}, (*node.Node).Conversations)
	route(s, "conversation", "GET /v1/conversations/{id}", "A page of a conversation's turns", node.Read{Limit: 100}, (*node.Node).Read)
	route(s, "delete-conversation", "DELETE /v1/conversations/{id}", "Erase a conversation for good, here and on the user's other machines", node.DeleteConversation{}, (*node.Node).DeleteConversation)
	route(s, "import-events", "POST /v1/events", "Add events to a project's log, all or none; repeats are skipped", eventImport{}, importEvents)
	route(s, "events", "GET /v1/events", "Search a project's log word for word, newest first", eventSearch{Limit: 50}, searchEvents)
	s.streamRoute()

	route(s, "overview", "GET /v1/overview", "How many records there are of each project, status, type and author", node.Reading{}, (*node.Node).Overview)
	route(s, "status", "GET /v1/status", "Machines, teammates and mailboxes, and how current each is", struct{}{},
		func(n *node.Node, _ struct{}) (status.Report, error) { return n.SyncStatus() })
	route(s, "health", "GET /v1/health", "Whether the server can read its store", struct{}{}, s.health)
	route(s, "openapi", "GET /v1/openapi.json", "This description", struct{}{},
		func(*node.Node, struct{}) (json.RawMessage, error) { return json.Marshal(s.doc) })
	s.doc.finish()
}

type answer struct {
	ID    string `json:"id" required:"true" max:"64" doc:"The action's, from the inbox"`
	Allow bool   `json:"allow" required:"true" doc:"False denies it"`
}

func (s *server) answer(n *node.Node, req answer) (node.Action, error) {
	if s.Page == nil { // without the page, the token is an agent's
		return node.Action{}, &failure{"an action is answered by a person: in `engrim ui`, or with `engrim approve`", http.StatusForbidden}
	}
	return n.AnswerAction(req.ID, req.Allow)
}

type health struct {
	OK      bool   `json:"ok"`
	Version string `json:"version"`
}

func (s *server) health(n *node.Node, _ struct{}) (health, error) {
	_, err := n.Mark()
	return health{true, s.Version}, err
}

type flagged struct {
	Records []node.Checked `json:"records"`
}
