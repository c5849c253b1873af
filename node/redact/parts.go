package redact

import (
	"bytes"
	"encoding/json"
	"strings"
)

// Head is [Text] for the first limit bytes of text. It looks well past the
// cut, so that no secret is left there by half, and marks the cut with an ellipsis.
func Head(text string, limit int) (string, int) {
	const margin = 8 << 10 // more than a private key
	text, private := Private(text)
	cut := len(text) > limit+margin
	if cut {
		text = text[:limit+margin]
		// The margin itself may end in half a secret. Minified text has no blank to cut at.
		if end := strings.LastIndexAny(text, " \t\r\n\","); end > limit+margin/2 {
			text = text[:end]
		}
	}
	text, count := Text(text)
	if cut || len(text) > limit {
		text = strings.ToValidUTF8(text[:min(len(text), limit)], "") + "…"
	}
	return text, private + count
}

// After is [Text] for a text that goes on from another, as a record's detail does from its summary.
// It also finds a secret whose name, or whose start, is in before.
func After(before, text string) (string, int) {
	if before == "" {
		return Text(text)
	}
	if !HasPrivate(before) {
		before = before[max(0, len(before)-2*reach):]
	}
	before += "\n"
	return maskFrom(before+text, len(before))
}

// JSON masks the strings and numbers of a JSON value, each in the light of its key, and
// keeps the value well-formed. It returns nil for what is not JSON.
func JSON(data []byte) (masked []byte, count int) {
	var value any
	dec := json.NewDecoder(bytes.NewReader(data))
	dec.UseNumber()
	if len(data) == 0 || dec.Decode(&value) != nil {
		return nil, 0
	}
	var out bytes.Buffer
	enc := json.NewEncoder(&out)
	enc.SetEscapeHTML(false)
	_ = enc.Encode(maskValue("", value, &count)) // what was decoded encodes
	masked = bytes.TrimSpace(out.Bytes())
	// What marks a secret may be another string: a flag in a list of arguments, or the name beside a value.
	if text, n := Recognised(string(masked)); n > 0 && json.Valid([]byte(text)) {
		return []byte(text), count + n
	}
	return masked, count
}

func maskValue(key string, value any, count *int) any {
	switch v := value.(type) {
	case map[string]any:
		masked := make(map[string]any, len(v))
		for k, member := range v {
			clean, n := Text(k)
			*count += n
			masked[clean] = maskValue(k, member, count)
		}
		return masked
	case []any:
		for i := range v {
			v[i] = maskValue(key, v[i], count)
		}
	case string:
		text, n := Text(v)
		if n == 0 && key != "" {
			if _, n = Recognised(`"` + key + `": "` + v + `"`); n > 0 {
				text = Mask
			}
		}
		*count += n
		return text
	case json.Number:
		// Masked where it stands, it would leave no JSON, and what else [JSON] finds in the whole would stay too.
		if _, n := Recognised(`{"` + key + `":` + string(v) + `}`); n > 0 {
			*count++
			return Mask
		}
	}
	return value
}
