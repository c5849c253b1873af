package node

import (
	"cmp"
	"strings"
	"time"

	"engrim/store"
)

// An Object is a record as JSON gives it. The keys up to origin_agent are the
// Python engrim's, down to tags and links being strings that hold a JSON array.
type Object struct {
	ID          int64   `json:"id"`
	TS          string  `json:"ts"`
	Project     string  `json:"project"`
	Type        string  `json:"type"`
	Summary     string  `json:"summary"`
	Detail      *string `json:"detail"`
	Status      string  `json:"status"`
	Tags        string  `json:"tags"`
	Links       string  `json:"links"`
	Source      *string `json:"source"`
	OriginAgent *string `json:"origin_agent"`

	UID          string `json:"uid"`
	Space        string `json:"space"`
	Author       string `json:"author"`
	Pinned       bool   `json:"pinned,omitempty"`
	Supersedes   string `json:"supersedes,omitempty"`
	SupersededBy string `json:"superseded_by,omitempty"`

	Topic    string   `json:"topic,omitempty"`
	Expires  string   `json:"expires,omitempty"`
	Until    string   `json:"until,omitempty"`   // when it stopped being active
	Returns  string   `json:"returns,omitempty"` // when it will be active again, since its successor expires
	Reason   string   `json:"reason,omitempty"`
	Evidence []string `json:"evidence,omitempty"`
	Pending  bool     `json:"pending,omitempty"` // it, or a change to it, waits for approval
}

// Objects returns records in their JSON form, each under its project's current name.
func (n *Node) Objects(records ...store.Record) ([]Object, error) {
	m, err := n.naming()
	if err != nil {
		return nil, err
	}
	me, err := n.myNames()
	if err != nil {
		return nil, err
	}
	aliases, objects := m.all(), make([]Object, len(records))
	for i, r := range records {
		objects[i] = Object{
			ID: r.ID, TS: r.TS, Project: aliases.Current(r.Project), Type: r.Type, Summary: r.Summary,
			Detail: orNull(r.Detail, r.HasDetail), Status: r.Status, Tags: listText(r.Tags), Links: listText(r.Links),
			Source: orNull(r.Source, r.Source != ""), OriginAgent: orNull(r.Agent, r.Agent != ""),
			UID: r.UID.String(), Space: r.SpaceName, Author: cmp.Or(r.Author, me[r.Space]),
			Pinned: r.Pinned, Supersedes: r.Supersedes, SupersededBy: r.SupersededBy,
			Topic: r.Topic, Expires: timestamp(r.ExpiresAt), Reason: r.Reason, Evidence: r.Evidence, Pending: r.Waiting,
		}
		if r.Status == Superseded {
			objects[i].Returns = timestamp(r.ReturnsAt)
		}
		if r.Status != store.Pending && r.Status != store.Declined {
			objects[i].Until = timestamp(r.Until)
		}
	}
	return objects, nil
}

// myNames returns the name that the user's records carry in each space.
func (n *Node) myNames() (map[store.Space]string, error) {
	spaces, err := n.store.Spaces()
	names := map[store.Space]string{}
	for _, s := range spaces {
		names[s.ID] = cmp.Or(s.Me, n.cfg.User, "me")
	}
	return names, err
}

// timestamp spells Unix microseconds in the local zone, and 0 as nothing.
func timestamp(micros int64) string {
	if micros == 0 {
		return ""
	}
	return time.UnixMicro(micros).Format(timestampLayout)
}

func orNull(text string, present bool) *string {
	if !present {
		return nil
	}
	return &text
}

func listText(items []string) string {
	quoted := make([]string, len(items))
	for i, item := range items {
		b, _ := MarshalASCII(item) // a string always marshals
		quoted[i] = string(b)
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}
