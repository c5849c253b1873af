package api

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"time"

	"engrim/node"
	"engrim/node/journal"
	"engrim/node/record"
	"engrim/node/request"
)

const (
	// Other processes write the store, so a stream looks for itself. A look reads two counters.
	pollInterval = 200 * time.Millisecond
	// keepAlive lets a client tell soon that its connection has stalled. The page counts on it.
	keepAlive = 4 * time.Second
	// stalled is how long a client may leave a message unread.
	stalled    = 30 * time.Second
	maxStreams = 256
)

type streamRequest struct {
	Types []string `json:"types" doc:"Which messages to send, of record, forgotten, event and changed; all if left out"`
	node.Reading
}

const markLayout = "%d-%d"

// messages returns the data of each kind of message but ready, which always comes.
func messages() map[string]any {
	return map[string]any{node.FeedRecord: record.Object{}, node.FeedForgotten: node.Gone{}, node.FeedEvent: journal.EventObject{}, "changed": node.Mark{}}
}

func (s *server) streamRoute() {
	all := messages()
	all["ready"] = node.Mark{}
	var shapes []object
	for _, name := range slices.Sorted(maps.Keys(all)) {
		shapes = append(shapes, object{"type": "object", "required": []string{"event", "id", "data"}, "properties": object{
			"event": object{"const": name}, "id": object{"type": "string"}, "data": s.doc.schemaOf(reflect.TypeOf(all[name])),
		}})
	}
	s.doc.add(http.MethodGet, "/v1/stream", "stream", "Changes as they happen, in every project unless one is named",
		request.Fields(&streamRequest{}), "200", "text/event-stream", object{"oneOf": shapes},
		object{"name": "Last-Event-ID", "in": "header", "description": "Carry on after the message with this id", "schema": object{"type": request.Text}})
	s.mux.HandleFunc("GET /v1/stream", func(w http.ResponseWriter, r *http.Request) {
		if err := s.serveStream(w, r); err != nil {
			fail(w, err)
		}
	})
}

type stream struct {
	*server
	in streamRequest
	at node.Mark
	w  http.ResponseWriter
}

// serveStream returns an error only before it has sent anything.
func (s *server) serveStream(w http.ResponseWriter, r *http.Request) error {
	st := stream{server: s, w: w}
	now, err := s.node.Mark()
	if err = cmp.Or(err, read(w, r, &st.in)); err != nil {
		return err
	}
	for _, name := range st.in.Types {
		if messages()[name] == nil {
			return request.Malformed("types has no %.100q; use record, forgotten, event or changed", name)
		}
	}
	from := now
	if id := r.Header.Get("Last-Event-ID"); id != "" {
		if _, err := fmt.Sscanf(id, markLayout, &from.Ops, &from.Events); err != nil {
			return request.Malformed("the Last-Event-ID is not one that this route gave; connect without it")
		}
	}
	defer s.streams.Add(-1)
	if s.streams.Add(1) > maxStreams {
		return &failure{fmt.Sprintf("%d streams are open already; close one, or try again later", maxStreams), http.StatusServiceUnavailable}
	}
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("X-Accel-Buffering", "no") // or nginx would hold the messages back
	st.at = node.Mark{Ops: min(from.Ops, now.Ops), Events: min(from.Events, now.Events)}
	if err := st.run(r.Context()); err != nil {
		_ = st.write(fmt.Sprintf(": %q\n\n", err.Error())) // a comment; the client reconnects
	}
	return nil
}

func (st *stream) run(ctx context.Context) error {
	poll, ping := time.Tick(pollInterval), time.Tick(keepAlive)
	err := st.send("ready", st.at)
	for err == nil {
		select {
		case <-ctx.Done():
			return nil
		case <-st.closing:
			return nil
		case <-ping:
			err = st.write(":\n\n")
		case <-poll:
			err = st.catchUp()
		}
	}
	return err
}

func (st *stream) wants(name string) bool {
	return len(st.in.Types) == 0 || slices.Contains(st.in.Types, name)
}

func (st *stream) catchUp() error {
	now, err := st.node.Mark()
	if err != nil || now == st.at {
		return err
	}
	if err := st.node.Feed(st.in.Reading, &st.at, now, st.wants, st.send); err != nil || !st.wants("changed") {
		return err
	}
	return st.send("changed", st.at)
}

func (st *stream) send(name string, data any) error {
	text, err := json.Marshal(data)
	if err != nil {
		return err
	}
	return st.write(fmt.Sprintf("event: %s\nid: "+markLayout+"\ndata: %s\n\n", name, st.at.Ops, st.at.Events, text))
}

func (st *stream) write(text string) error {
	control := http.NewResponseController(st.w)
	if err := control.SetWriteDeadline(time.Now().Add(stalled)); err != nil {
		return err
	}
	if _, err := io.WriteString(st.w, text); err != nil {
		return err
	}
	return control.Flush()
}
