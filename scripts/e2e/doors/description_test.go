//go:build unix

package doors

import (
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"engrim/node"
	"engrim/node/request"
	"engrim/scripts/internal/lab"
)

func TestTheTableHasEveryVerb(t *testing.T) {
	want, got := map[string]reflect.Type{}, map[string]reflect.Type{}
	for method := range reflect.TypeFor[*node.Node]().Methods() {
		f := method.Type
		if f.NumIn() == 2 && f.NumOut() == 2 && f.In(1).Kind() == reflect.Struct && request.Fields(reflect.New(f.In(1)).Interface()) != nil {
			want[method.Name] = f.In(1)
		}
	}
	for name, v := range verbs {
		got[name] = reflect.TypeOf(v.request).Elem()
	}
	require.ElementsMatch(t, slices.Collect(maps.Keys(want)), slices.Collect(maps.Keys(got)))
	assert.Equal(t, want, got)
}

// offered returns the names of a door's commands, tools or routes in the table.
func offered(via int) (names []string) {
	for _, v := range verbs {
		if name := v.doors[via].name; name != "" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

var flagLine = regexp.MustCompile(`(?m)^ +(?:-(\w), )?--([\w-]+).*$`)

func TestHelpNamesTheFields(t *testing.T) {
	t.Parallel()
	m := checkout(lab.New(t, bin), "a")
	for name, v := range verbs {
		o := v.doors[viaCLI]
		if o.name == "" {
			continue
		}
		help := m.Run(append(strings.Fields(o.name), "--help")...)
		lines := map[string][]string{}
		for _, line := range flagLine.FindAllStringSubmatch(help, -1) {
			lines[line[2]] = line
		}
		want := append([]string{"json", "help", "db", "yes"}, o.own...)
		for _, f := range v.fieldsAt(viaCLI) {
			if f.Name == o.word {
				assert.Regexp(t, `engrim `+o.name+` \[?`+strings.ToUpper(f.Name), help)
				continue
			}
			long := f.Names()[slices.IndexFunc(f.Names(), func(name string) bool { return len(name) > 1 })]
			long = strings.ReplaceAll(long, "_", "-")
			if want = append(want, long); lines[long] != nil {
				assert.Contains(t, strings.ToLower(lines[long][0]), strings.ToLower(f.Doc), name)
				assert.Equal(t, f.Short, lines[long][1], "%s --%s", o.name, long)
			}
		}
		assert.ElementsMatch(t, want, slices.Collect(maps.Keys(lines)), "engrim %s --help", o.name)
	}
}

func TestToolsListNamesTheFields(t *testing.T) {
	t.Parallel()
	listed, err := connectMCP(t, checkout(lab.New(t, bin), "a")).ListTools(t.Context(), nil)
	require.NoError(t, err)
	schemas := map[string]gjson.Result{}
	for _, tool := range listed.Tools {
		schemas[tool.Name] = gjson.Parse(encode(t, tool.InputSchema))
	}
	assert.ElementsMatch(t, offered(viaMCP), slices.Collect(maps.Keys(schemas)), "a model gets no verb that is a person's")
	for name, v := range verbs {
		o := v.doors[viaMCP]
		if o.name == "" {
			continue
		}
		want, properties := slices.Clone(o.own), schemas[o.name].Get("properties").Map()
		for _, f := range v.fieldsAt(viaMCP) {
			if f.Doc == "" {
				continue
			}
			want = append(want, f.Name)
			assert.Equal(t, f.Kind, properties[f.Name].Get("type").Str, "%s of %s", f.Name, name)
			if o.fixed == nil {
				assert.Equal(t, f.Doc, properties[f.Name].Get("description").Str, name)
				assert.Equal(t, f.Required, schemas[o.name].Get(`required.#(=="`+f.Name+`")`).Exists(), "whether %s requires %s", name, f.Name)
			}
		}
		assert.ElementsMatch(t, want, slices.Collect(maps.Keys(properties)), name)
	}
}

func TestOpenAPINamesTheFields(t *testing.T) {
	t.Parallel()
	operations := connectHTTP(t, checkout(lab.New(t, bin), "a")).api.operations
	assert.ElementsMatch(t, append(offered(viaHTTP), otherRoutes...), slices.Collect(maps.Keys(operations)))
	for name, v := range verbs {
		operation, ok := operations[v.doors[viaHTTP].name]
		if !ok {
			continue
		}
		want, got := map[string]string{}, map[string]string{}
		for _, f := range v.fieldsAt(viaHTTP) {
			for _, spelling := range f.Names() {
				want[spelling] = f.Doc + f.Note
			}
		}
		for key, schema := range operation.Get("requestBody." + jsonSchema + ".properties").Map() {
			got[key] = schema.Get("description").Str
		}
		for _, parameter := range operation.Get("parameters").Array() {
			got[parameter.Get("name").Str] = parameter.Get("schema.description").Str
		}
		assert.Equal(t, want, got, name)
	}
}

// The command line has its own words for this: a flag is not an argument.
func TestEveryDoorNamesAnUnknownArgument(t *testing.T) {
	t.Parallel()
	l := lab.New(t, bin)
	for via, want := range [...]reply{
		viaCLI:  {refusal: "unknown flag: --colour", code: 2},
		viaMCP:  {refusal: `unknown argument "colour"`},
		viaHTTP: {refusal: `unknown argument "colour"`, code: 422},
	} {
		d := connect(t, via, checkout(l, homeNames[via]))
		for name, v := range verbs {
			if o := v.doors[via]; o.name != "" {
				a := args{"colour": "red"}
				if slices.ContainsFunc(v.fields(), func(f request.Field) bool { return f.Name == "id" }) {
					a["id"] = "1"
				}
				got := d.call(t, o, a)
				got.refusal, _, _ = strings.Cut(got.refusal, "; the arguments are")
				assert.Equal(t, want, got, "%s through %s", name, doorNames[via])
			}
		}
	}
}
