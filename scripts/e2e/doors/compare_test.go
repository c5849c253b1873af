//go:build unix

package doors

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"engrim/node/request"
	"engrim/scripts/internal/lab"
)

// A step is one call, made through each door on that door's own home. Where a door lacks the verb or
// one of the fields, a write is made on its home from the command line, so that the homes stay alike.
//
// In the arguments, $NAME is the id of the record that an earlier step named, and ${version NAME} is its
// version in the latest inbox, dossier or list of conflicts. A conversation's id stands for itself there.
type step struct {
	verb string
	args args
	name string // for the record in the answer

	has, lacks []string // in the answer, as compact JSON. Doors that agree can still all be wrong.
	refusal    string   // in the refusal, if it is to be one
	kind       kind

	command []string // instead of a verb: what the user runs on every home
}

// A kind of refusal is its exit code and its HTTP status, by door.
type kind [3]int

var (
	malformed = kind{2, 0, 422}
	invalid   = kind{1, 0, 422}
	notFound  = kind{1, 0, 404}
	stale     = kind{1, 0, 409}
)

var homeNames = [...]string{"cli", "mcp", "http"}

// A home is one door's machine, and what the story has learnt of it.
type home struct {
	*lab.Machine
	door
	via      int
	ids      map[string]string // by a step's name, and by the start of a uid
	versions map[string]string // by id
	records  string            // as last exported
	covered  map[string]bool   // the fields that a call has taken and the parts that an answer has had, as "Verb name"
}

func TestEveryDoorTellsTheSameStory(t *testing.T) {
	t.Parallel()
	l := lab.New(t, bin)
	from := seed(t, l, func(m *lab.Machine) {
		m.Run("add", "-t", "fact", "-s", "Faxes go through legacy.py", "--at", "2019-03-01")
	})
	require.NotEmpty(t, l.Grep(from.Home, secret), "there is a secret to mask")
	var homes []*home
	for via, name := range homeNames {
		m := clone(t, l, from, name)
		loseAFile(t, m)
		h := &home{m, connect(t, via, m), via, map[string]string{}, map[string]string{}, "", map[string]bool{}}
		h.export(t)
		homes = append(homes, h)
	}
	for i, s := range story(t, from) {
		// A later step means nothing once the homes differ.
		if !t.Run(fmt.Sprint(i+1, " ", s.verb), func(t *testing.T) { s.run(t, homes) }) {
			t.Fatalf("the step was %.600s", fmt.Sprintf("%+v", s))
		}
	}
	for _, h := range homes {
		assert.Empty(t, h.uncovered(), "the story needs a step for these through %s", doorNames[h.via])
		assert.Empty(t, l.Grep(h.Home, newSecret), "a secret is masked on the way in")
	}
}

func (s step) run(t *testing.T, homes []*home) {
	v, said, everything := verbs[s.verb], map[string]any{}, ""
	// HTTP goes first, since it has the most to say.
	for _, h := range slices.Backward(homes) {
		if s.command != nil {
			h.Run(s.command...)
			continue
		}
		r, via, called := h.take(t, v, s)
		if !called {
			continue
		}
		through := "through " + doorNames[via]
		require.NotContains(t, r.json+r.refusal, secret, through)
		require.NotContains(t, r.json+r.refusal, newSecret, through)
		agree := func(name string, value any) {
			if first, ok := said[name]; !ok {
				said[name], everything = value, everything+encode(t, value)
			} else {
				terse := via == viaMCP && v.writes
				require.Equal(t, abridged(first, value, terse), abridged(value, first, terse), "%s %s", name, through)
			}
		}
		if s.refusal != "" {
			require.Contains(t, r.refusal, s.refusal, "%s, which answered %.300s", through, r.json)
			require.Equal(t, s.kind[via], r.code, through)
			agree("the refusal", h.neutral(r.refusal))
			continue
		}
		require.Empty(t, r.refusal, through)
		answer := gjson.Parse(r.json)
		h.learn(answer)
		for _, p := range v.parts {
			if p.paths[via] == "" {
				continue
			}
			found := answer.Get(p.paths[via])
			if p.name == "record" && s.name != "" {
				h.ids[s.name] = found.Get("id").String()
			}
			value := essence(gjson.Parse(h.neutral(encode(t, found.Value()))).Value())
			if agree(p.name, value); value != nil && via == h.via {
				h.covered[s.verb+" "+p.name] = true
			}
		}
	}
	for _, text := range s.has {
		assert.True(t, strings.Contains(everything, text), "%s is not in %.2000s", text, everything)
	}
	for _, text := range s.lacks {
		require.NotContains(t, everything, text)
	}
	for i := 0; i < len(homes) && v.writes; i++ {
		before := homes[i].records
		if homes[i].export(t); s.refusal != "" {
			require.Equal(t, before, homes[i].records, "a refusal changes nothing")
		}
		require.Equal(t, homes[0].records, homes[i].records, "the records that %s leaves", doorNames[i])
	}
}

// take makes a step's call on this home, and says through which door.
func (h *home) take(t *testing.T, v verb, s step) (r reply, via int, called bool) {
	d, via, a := h.door, h.via, h.expand(s.args).(args)
	if o := v.doors[via]; o.name == "" || slices.ContainsFunc(o.lacks, func(name string) bool { return a[name] != nil }) {
		if d, via = (commandLine{h.Machine}), viaCLI; !v.writes {
			return r, via, false
		}
	}
	for _, f := range v.fields() {
		if !slices.ContainsFunc(v.fieldsAt(via), func(taken request.Field) bool { return taken.Name == f.Name }) {
			delete(a, f.Name)
		} else if !slices.Contains([]any{nil, false, 0, ""}, a[f.Name]) && via == h.via && s.refusal == "" {
			h.covered[s.verb+" "+f.Name+"="] = true
		}
	}
	return d.call(t, v.doors[via], a), via, true
}

// uncovered lists the fields that this door was never given a value for, and the parts of answers that were always empty.
func (h *home) uncovered() (missing []string) {
	for name, v := range verbs {
		if v.doors[h.via].name == "" {
			continue
		}
		for _, f := range v.fieldsAt(h.via) {
			missing = append(missing, name+" "+f.Name+"=")
		}
		for _, p := range v.parts {
			if p.paths[h.via] != "" {
				missing = append(missing, name+" "+p.name)
			}
		}
	}
	slices.Sort(missing)
	return slices.DeleteFunc(missing, func(key string) bool { return h.covered[key] })
}

func (h *home) expand(value any) any {
	switch value := value.(type) {
	case string:
		return os.Expand(value, func(name string) string {
			if of, ok := strings.CutPrefix(name, "version "); ok {
				return h.versions[cmp.Or(h.ids[of], of)]
			}
			return h.ids[name]
		})
	case []string:
		list := []string{}
		for _, item := range value {
			list = append(list, h.expand(item).(string))
		}
		return list
	case args:
		a := args{}
		for name, item := range value {
			a[name] = h.expand(item)
		}
		return a
	}
	return value
}

// learn notes the ids of the records anywhere in an answer, and the versions that it gives.
func (h *home) learn(v gjson.Result) {
	if uid, id := v.Get("uid").Str, v.Get("id"); len(uid) >= 8 && id.Type == gjson.Number && h.ids[uid[:8]] == "" {
		h.ids[uid[:8]] = id.String()
	}
	if version := v.Get("version").Str; version != "" && v.Get("record.id").Exists() {
		h.versions[v.Get("record.id").String()] = version
	}
	if v.IsArray() {
		for _, p := range v.Get("#(version)#").Array() {
			h.versions[p.Get("id").String()] = p.Get("version").Str
		}
	}
	if v.IsArray() || v.IsObject() {
		v.ForEach(func(_, item gjson.Result) bool { h.learn(item); return true })
	}
}

func (h *home) export(t *testing.T) {
	lines := h.Run("export", "--all")
	gjson.ForEachLine(lines, func(line gjson.Result) bool { h.learn(line); return true })
	require.NotContains(t, lines, secret)
	h.records = strings.Join(slices.Sorted(strings.Lines(h.neutral(lines))), "") // those of one time come by uid
}

var (
	hash = regexp.MustCompile(`\b[0-9a-f]{8,64}\b`)
	// The story's own dates are before 2022 or in 2099.
	present = regexp.MustCompile(`20(2[2-9]|[3-8]\d)-\d\d-\d\dT[\d:.]+(Z|[+-]\d\d:\d\d)?|"tick":\d+`)
	unnamed = strings.NewReplacer(`"http"`, `"`+writer+`"`, "via Http", "via Test")
)

// neutral takes out what must differ between homes: a uid becomes its record's id, and other hashes, the
// present time and the name of a writer that gave none become constants.
func (h *home) neutral(text string) string {
	text = hash.ReplaceAllStringFunc(text, func(found string) string { return "hash" + h.ids[found[:8]] })
	return present.ReplaceAllString(unnamed.Replace(text), "now")
}

// besideRecord are the keys that some doors put among a record's own.
var besideRecord = []string{"score", "hints", "masked", "proposal", "history", "receipts", "evidence_status", "evidence_reason"}

// essence returns a part without those keys, and nil for any spelling of nothing.
func essence(value any) any {
	switch value := value.(type) {
	case args:
		maps.DeleteFunc(value, func(key string, _ any) bool { return slices.Contains(besideRecord, key) })
	case []any:
		for _, item := range value {
			essence(item)
		}
		if len(value) == 0 {
			return nil
		}
	}
	if value == "" || value == 0.0 {
		return nil
	}
	return value
}

// abridged returns value, and if asked, only its id and the keys that other has too. MCP spares a model the text that it has just written.
func abridged(value, other any, asked bool) any {
	a, ok1 := value.(args)
	b, ok2 := other.(args)
	if !asked || !ok1 || !ok2 || a["version"] != nil && b["version"] != nil {
		return value
	}
	a = maps.Clone(a)
	maps.DeleteFunc(a, func(key string, _ any) bool { _, both := b[key]; return !both && key != "id" })
	return a
}
