package proxy

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// A splice replaces cut bytes of a request's body with text. The body is never
// encoded again, so all else reaches the upstream as the client wrote it.
type splice struct {
	at, cut int
	text    string
}

func spliced(body []byte, splices []splice) []byte {
	if len(splices) == 0 {
		return body
	}
	slices.SortFunc(splices, func(a, b splice) int { return cmp.Compare(a.at, b.at) })
	out, done := make([]byte, 0, len(body)+8<<10), 0
	for _, s := range splices {
		out = append(append(out, body[done:s.at]...), s.text...)
		done = s.at + s.cut
	}
	return append(out, body[done:]...)
}

func quote(text string) string {
	b, _ := json.Marshal(text) // a string always marshals
	return string(b)
}

// extend adds text to the end of a content, which is a string, a list of parts or null.
func extend(content gjson.Result, partType, text string) splice {
	end := content.Index + len(content.Raw) - 1
	switch {
	case content.IsArray():
		part := `{"type":"` + partType + `","text":` + quote(text) + `}`
		if strings.TrimSpace(content.Raw[1:len(content.Raw)-1]) != "" {
			part = "," + part
		}
		return splice{at: end, text: part}
	case content.Type != gjson.String && content.Type != gjson.Null:
		return splice{at: content.Index} // for the upstream to refuse
	case content.Str != "":
		return splice{at: end, cut: 1, text: quote("\n\n" + text)[1:]}
	}
	return splice{at: content.Index, cut: len(content.Raw), text: quote(text)}
}

func addToField(name string) func(object, string) splice {
	return func(body object, text string) splice {
		if field, ok := body.fields[name]; ok {
			return extend(field, "text", text)
		}
		return splice{at: body.at + 1, text: quote(name) + ":" + quote(text) + ","}
	}
}

// addSystemMessage extends the first message if it can, since many local models take just one of that role.
func addSystemMessage(body object, text string) splice {
	messages := body.fields["messages"]
	if first := readMessage(parts(messages)[0]); (first.role == "system" || first.role == "developer") && first.content.Exists() {
		return extend(first.content, "text", text)
	}
	return splice{at: messages.Index + 1, text: `{"role":"system","content":` + quote(text) + `},`}
}
