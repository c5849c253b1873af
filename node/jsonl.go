package node

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"engrim/crdt"
	"engrim/store"
)

// maxLine bounds one line of JSON Lines.
const maxLine = 16 << 20

// asText decodes UTF-8, or UTF-16 with a byte order mark. Anything else ends in [encoding.ErrInvalidUTF8].
func asText(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(encoding.UTF8Validator))
}

// readLines passes each object of JSON Lines to use, and names the line in any refusal.
func readLines[T any](r io.Reader, use func(T) error) error {
	lines := bufio.NewScanner(asText(r))
	lines.Buffer(nil, maxLine)
	number := 1
	for ; lines.Scan(); number++ {
		line := bytes.TrimSpace(bytes.TrimPrefix(lines.Bytes(), []byte("\ufeff")))
		if len(line) == 0 {
			continue
		}
		var item T
		err := json.Unmarshal(line, &item)
		if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Field != "" {
			err = fmt.Errorf("%q cannot be a JSON %s", wrong.Field, wrong.Value)
		} else if err != nil && lines.Err() != nil {
			break // the line was cut short by that error
		} else if err != nil {
			err = fmt.Errorf("not a JSON object (%w); the file must hold one whole object a line", err)
		} else {
			err = use(item)
		}
		if err != nil {
			return refuse("line %d: %v; nothing was imported", number, err)
		}
	}
	switch err := lines.Err(); {
	case errors.Is(err, encoding.ErrInvalidUTF8):
		return refuse("line %d is not UTF-8; save the file as UTF-8 and import it again", number)
	case errors.Is(err, bufio.ErrTooLong):
		return refuse("line %d is over the limit of %d MiB; nothing was imported", number, maxLine>>20)
	default:
		return err
	}
}

// A scalar is a JSON string or number, as text.
type scalar string

// UnmarshalJSON implements json.Unmarshaler.
func (s *scalar) UnmarshalJSON(b []byte) error {
	if b[0] == '"' || b[0] == 'n' {
		return json.Unmarshal(b, (*string)(s))
	}
	*s = scalar(b)
	return nil
}

// A List is tags or links as JSON may give them: an array, a string that holds
// one, or a comma-separated string.
type List []string

// UnmarshalJSON implements json.Unmarshaler.
func (l *List) UnmarshalJSON(b []byte) error {
	var text scalar
	if err := text.UnmarshalJSON(b); err != nil {
		return err
	}
	*l = parseList(string(text))
	return nil
}

func parseList(text string) []string {
	var items []scalar
	if json.Unmarshal([]byte(text), &items) != nil {
		return SplitList(text)
	}
	list := make([]string, len(items))
	for i, item := range items {
		list[i] = string(item)
	}
	return list
}

// An exported record is an Object with what import needs besides.
type exported struct {
	Object
	Tick        uint32 `json:"tick"`
	KeepProject bool   `json:"keep_project,omitempty"`
	Private     bool   `json:"private,omitempty"`
}

// Export writes the records of the projects with these names as JSON Lines,
// oldest first and whatever their status. With nil names it writes every
// project's, marked so that [Node.Import] puts each back into its own.
func (n *Node) Export(w io.Writer, names []string) error {
	out := bufio.NewWriter(w)
	err := n.eachObject(names, func(_ store.Record, e exported) error {
		line, err := MarshalASCII(e)
		if err == nil {
			_, err = out.Write(append(line, '\n'))
		}
		return err
	})
	return cmp.Or(err, out.Flush())
}

// eachObject visits every record of the projects with these names, oldest first.
func (n *Node) eachObject(names []string, visit func(store.Record, exported) error) error {
	ids, err := n.store.IDs(store.Filter{Projects: names, Stale: true}, -1)
	if err != nil {
		return err
	}
	slices.Reverse(ids)
	for batch := range slices.Chunk(ids, batchSize) {
		records, err := n.store.Records(batch...)
		if err != nil {
			return err
		}
		objects, err := n.Objects(records...)
		if err != nil {
			return err
		}
		for i, o := range objects {
			r := records[i]
			fields, err := n.store.Fields(r.Space, r.UID)
			if err != nil {
				return err
			}
			if err := visit(r, exported{o, uint32((r.At%1e6 + 1e6) % 1e6), names == nil, fields[store.FieldPrivate] != ""}); err != nil {
				return err
			}
		}
	}
	return nil
}

type importedLine struct {
	UID, TS                       scalar
	Project, Type, Status, Source string
	Summary                       string
	Detail                        *string
	Tags, Links                   List
	Agent                         string `json:"origin_agent"`
	Pinned                        bool
	Supersedes                    string
	SupersededBy                  string `json:"superseded_by"`
	Topic, Reason                 string
	Expires, Until                scalar
	Evidence                      List
	Pending, Private              bool
	Space                         string
	Tick                          *uint32
	KeepProject                   bool `json:"keep_project"`
}

// Import reads records from JSON Lines into p. Global records, and those from an
// export of every project, go back to their own project unless force is set. One
// bad line refuses the whole input.
func (n *Node) Import(r io.Reader, p Project, force bool) (Imported, error) {
	batch, err := n.newLineBatch(p, force)
	if err == nil {
		err = readLines(r, batch.add)
	}
	if err != nil {
		return Imported{}, err
	}
	done, err := n.importAll(p, batch.arrivals)
	for _, a := range batch.arrivals {
		if len(batch.projects) > 0 && !slices.Contains(done.Projects, a.project.Name) {
			done.Projects = append(done.Projects, a.project.Name)
		}
	}
	return done, err
}

// A lineBatch turns lines into arrivals, each with its project and uid.
type lineBatch struct {
	node     *Node
	into     Project
	force    bool
	naming   *naming
	projects map[string]Project
	uids     contentUIDs
	arrivals []arrival
}

func (n *Node) newLineBatch(p Project, force bool) (*lineBatch, error) {
	m, err := n.naming()
	return &lineBatch{node: n, into: p, force: force, naming: m, projects: map[string]Project{}, uids: contentUIDs{}}, err
}

func (b *lineBatch) add(line importedLine) (err error) {
	a := arrival{project: b.into, personal: line.Space == "personal"}
	if !b.force && line.Project != "" && (line.KeepProject || line.Project == store.Global) {
		if b.projects[line.Project].Name == "" {
			b.projects[line.Project] = b.naming.project(line.Project, "")
		}
		a.project = b.projects[line.Project]
	}
	if a.fields, err = b.node.lineFields(a.project, line, len(b.arrivals)); err != nil {
		return err
	}
	if line.UID == "" {
		a.uid = b.uids.next(a.fields, string(line.TS))
	} else if a.uid, err = b.node.uidIn(a.project, importedUID(string(line.UID))); err != nil {
		return err
	}
	b.arrivals = append(b.arrivals, a)
	return nil
}

// uidIn returns uid, or one for a copy if the record lives in a project other than p.
func (n *Node) uidIn(p Project, uid crdt.UID) (crdt.UID, error) {
	here, err := n.store.RecordsByUID(uid.String())
	if len(here) > 0 && !slices.Contains(p.Names, here[0].Project) {
		uid = crdt.DeriveUID("copy", uid.String(), p.Name)
	}
	return uid, err
}

func (n *Node) lineFields(p Project, line importedLine, position int) (*fields, error) {
	d := Draft{
		Type: cmp.Or(line.Type, "fact"), Summary: line.Summary, Status: line.Status, Tags: line.Tags, Links: line.Links,
		Source: line.Source, Agent: line.Agent, Pin: line.Pinned, Topic: line.Topic, Reason: line.Reason, Evidence: line.Evidence,
		Private: line.Private,
	}
	var err error
	if line.Expires != "" {
		if d.Expires, err = ParseTime(string(line.Expires), n.now()); err != nil {
			return nil, fmt.Errorf("expires: %w", err)
		}
	}
	// These two statuses follow from other fields.
	d.Pending = line.Status == store.Pending && (line.Pending || line.Tick == nil) || line.Pending && line.Status == ""
	if d.Pending || line.Status == store.Expired && line.Expires != "" {
		d.Status, line.Status = "", ""
	}
	if line.TS != "" {
		if d.At, err = ParseTime(string(line.TS), n.now()); err != nil {
			return nil, fmt.Errorf("ts: %w", err)
		}
	}
	// A Python store can hold any status, and what export wrote must come back.
	verbatim := line.Tick != nil && line.Status != ""
	if verbatim {
		d.Status = ""
	}
	f := newFields()
	f.draft(p.Name, d, n.now())
	if verbatim {
		f.set[store.FieldStatus] = line.Status
	}
	if line.Detail != nil {
		f.text(store.FieldDetail, *line.Detail)
	}
	if line.Until != "" {
		until, err := ParseTime(string(line.Until), n.now())
		if err != nil {
			return nil, fmt.Errorf("until: %w", err)
		}
		f.set[store.FieldUntil] = until.Format(time.RFC3339Nano)
	}
	f.optional(store.FieldSupersedes, line.Supersedes)
	f.optional(store.FieldSupersededBy, line.SupersededBy)
	if _, err := time.Parse(time.RFC3339, string(line.TS)); err == nil {
		f.set[store.FieldTS] = string(line.TS)
	}
	if line.Tick != nil {
		f.set[store.FieldTick] = fmt.Sprint(*line.Tick)
	} else if line.TS != "" && d.At.Nanosecond() == 0 {
		f.set[store.FieldTick] = strconv.Itoa(position)
	}
	return f, f.done()
}

// ImportLog reads transcript turns from JSON Lines into p's log. One bad line refuses the whole input.
func (n *Node) ImportLog(r io.Reader, p Project) (Imported, error) {
	var turns []Turn
	repeats := map[crdt.UID]int{}
	err := readLines(r, func(line struct {
		ID, Session, TS scalar
		Role            string
		Content         *string
	}) error {
		if line.Content == nil {
			return errors.New(`the turn has no "content"`)
		}
		t := Turn{ID: string(line.ID), Session: string(line.Session), Role: strings.ToLower(line.Role), Content: *line.Content, TS: string(line.TS)}
		if t.ID == "" { // so that importing the file again adds nothing
			same := crdt.DeriveUID(t.Session, t.TS, t.Role, t.Content)
			repeats[same]++
			t.ID = fmt.Sprintf("%s-%d", same.String()[:16], repeats[same])
		}
		if _, err := time.Parse(time.RFC3339, t.TS); err != nil && t.TS != "" {
			at, err := ParseTime(t.TS, n.now())
			if err != nil {
				return fmt.Errorf("ts: %w", err)
			}
			t.TS = at.Format(timestampLayout)
		}
		turns = append(turns, t)
		return nil
	})
	if err != nil {
		return Imported{}, err
	}
	logged, err := n.Log(p, turns)
	return Imported{Added: logged.Added, Skipped: len(turns) - logged.Added, Masked: logged.Masked}, err
}
