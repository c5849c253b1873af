// Package request reads a verb's arguments into its request type, the same way at every door, and
// describes that type, so that flags, MCP schemas and the OpenAPI description all follow from it.
//
// A request is a struct. Its value before [Decode] holds the defaults, and its fields' tags say the rest:
//
//	json      the argument's name; "-" for a field that only Go code sets
//	doc       what it means; an argument without one is accepted, but has no flag and is not shown to a model
//	note      in the place of doc, for an argument that only a program has a use for
//	also      its other names, with commas between
//	short     its one-letter flag
//	required  "true" if it must be given
//	unless    another argument, with which a required one may be left out
//	of        the values to suggest: a list, "types" or "statuses". The verb checks them
//	max       the most bytes of a text, or items of a list
//
// A pointer stays nil unless its argument is given. A null counts as not given.
package request

import (
	"reflect"
	"strconv"
	"strings"

	"engrim/node/record"
)

// An ID names a record. It may be given as a number.
type ID string

// Unlimited is the largest count, and stands for any that is larger.
const Unlimited = 1 << 30

// The kinds of argument, by their names in JSON Schema.
const (
	Text   = "string"
	Number = "integer" // a count
	Switch = "boolean"
	List   = "array" // of texts, which may also come as one, with commas between
	JSON   = ""      // a request of its own, a list of them, or a json.RawMessage
)

// A Field is one argument of a request.
type Field struct {
	Name, Doc, Short string
	Note             string
	Also             []string
	Kind             string
	Required         bool
	Choices          []string
	Default          any // nil for none

	unless string
	max    int
	value  reflect.Value
}

// Fields lists the arguments of the requests that are pointed to.
func Fields(requests ...any) (fields []Field) {
	for _, req := range requests {
		v := reflect.ValueOf(req).Elem()
		for _, sf := range reflect.VisibleFields(v.Type()) {
			if name := sf.Tag.Get("json"); name != "" && name != "-" {
				fields = append(fields, fieldOf(name, sf.Tag, v.FieldByIndex(sf.Index)))
			}
		}
	}
	return fields
}

func fieldOf(name string, tag reflect.StructTag, v reflect.Value) Field {
	f := Field{Name: name, Doc: tag.Get("doc"), Note: tag.Get("note"), Short: tag.Get("short"), Required: tag.Get("required") == "true", unless: tag.Get("unless"), value: v}
	f.Also = strings.FieldsFunc(tag.Get("also"), func(r rune) bool { return r == ',' })
	f.max, _ = strconv.Atoi(tag.Get("max")) // 0 for none
	switch of := tag.Get("of"); of {
	case "":
	case "types":
		f.Choices = record.Types()
	case "statuses":
		f.Choices = record.Statuses()
	default:
		f.Choices = strings.Split(of, ",")
	}
	if !v.IsZero() {
		f.Default = v.Interface()
	}
	if t := f.valueType(); t == reflect.TypeFor[[]string]() {
		f.Kind = List
	} else {
		f.Kind = map[reflect.Kind]string{reflect.String: Text, reflect.Int: Number, reflect.Bool: Switch}[t.Kind()]
	}
	return f
}

func (f Field) valueType() reflect.Type {
	if t := f.value.Type(); t.Kind() == reflect.Pointer {
		return t.Elem()
	}
	return f.value.Type()
}

// Names returns every spelling of the argument.
func (f Field) Names() []string { return append([]string{f.Name}, f.Also...) }

// Schema returns the JSON Schema of an object with these fields. A strict one has every spelling and
// allows no other key. The other has what a model needs to know, since each word costs it attention.
func Schema(fields []Field, strict bool) map[string]any {
	properties, required := map[string]any{}, []string{}
	for _, f := range fields {
		if f.Doc != "" || strict {
			properties[f.Name] = f.Schema(strict)
		}
		for _, name := range f.Also {
			if strict {
				properties[name] = f.Schema(strict)
			}
		}
		if f.Required && (!strict || len(f.Also) == 0) {
			required = append(required, f.Name)
		}
	}
	schema := map[string]any{"type": "object", "properties": properties, "required": required}
	if strict {
		schema["additionalProperties"] = false
	}
	return schema
}

// Schema returns the JSON Schema of the argument.
func (f Field) Schema(strict bool) map[string]any {
	nested := func(t reflect.Type) map[string]any { return Schema(Fields(reflect.New(t).Interface()), strict) }
	schema := map[string]any{"type": f.Kind}
	switch t := f.valueType(); {
	case f.Kind == List:
		schema["items"] = map[string]any{"type": Text}
	case f.Kind != JSON:
	case t.Kind() == reflect.Struct:
		schema = nested(t)
	case t.Elem().Kind() == reflect.Struct:
		schema = map[string]any{"type": List, "items": nested(t.Elem())}
	default:
		clear(schema)
	}
	if about := f.Doc + f.Note; about != "" {
		schema["description"] = about
	}
	if f.Default != nil {
		schema["default"] = f.Default
	}
	if f.Choices != nil {
		schema["enum"] = f.Choices
	}
	if limit := map[string]string{Text: "maxLength", List: "maxItems", JSON: "maxItems"}[f.Kind]; f.max > 0 && strict {
		schema[limit] = f.max
	}
	return schema
}
