package api

import (
	"time"

	"engrim/node"
	"engrim/store"
)

type sinceInput struct {
	Project string `query:"project" maxLength:"1024" doc:"The server's own project if left out"`
	When    string `query:"when" required:"true" maxLength:"200" doc:"A time, yesterday, monday, 3 days ago or last session, in the server's time zone"`
	Session string `query:"session" doc:"The conversation that asks"`
	Limit   int    `query:"limit" minimum:"1" maximum:"1000" default:"100"`
}

type changes struct {
	Project string             `json:"project"`
	Since   time.Time          `json:"since"`
	Changes []node.DeltaObject `json:"changes" doc:"Latest first"`
	More    bool               `json:"more"`
}

func (s *server) since(in *sinceInput) (out changes, err error) {
	p, err := s.project(in.Project)
	if err != nil {
		return out, err
	}
	span, err := s.node.ParseWhen(p, in.When, in.Session)
	if err != nil {
		return out, err
	}
	deltas, more, err := s.node.Since(p, span.First, in.Limit)
	if err != nil {
		return out, err
	}
	objects, err := s.node.DeltaObjects(deltas)
	return changes{p.Name, span.First, objects, more}, err
}

type leftOffInput struct {
	Project string `query:"project" maxLength:"1024" doc:"The server's own project if left out"`
	Session string `query:"session" doc:"The conversation that asks, whose turns are left out"`
}

type bookmark struct {
	Project string             `json:"project"`
	Pointer []node.Object      `json:"pointer" doc:"The newest resume pointer, if there is one"`
	Loops   []node.Object      `json:"loops" doc:"The newest open loops"`
	Latest  []node.Object      `json:"latest" doc:"The newest decisions and states"`
	Turns   []node.EventObject `json:"turns" doc:"The end of the latest conversation"`
	Waiting int                `json:"waiting" doc:"Proposals in the inbox"`
}

func (s *server) leftOff(in *leftOffInput) (bookmark, error) {
	p, err := s.project(in.Project)
	if err != nil {
		return bookmark{}, err
	}
	b, err := s.node.LeftOff(p, in.Session)
	objects := func(records []store.Record) (objects []node.Object) {
		if err == nil {
			objects, err = s.node.Objects(records...)
		}
		return objects
	}
	out := bookmark{p.Name, objects(b.Pointer), objects(b.Loops), objects(b.Latest), []node.EventObject{}, b.Waiting}
	for _, t := range b.Turns {
		out.Turns = append(out.Turns, node.ObjectOfEvent(t))
	}
	return out, err
}
