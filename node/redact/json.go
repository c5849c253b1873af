package redact

import (
	"bytes"
	"encoding/json"
	"iter"
	"slices"
	"strings"
)

// JSON masks the strings and numbers of a JSON value, each in the light of its key, and
// keeps the value well-formed. It returns nil for what is not JSON.
func JSON(data []byte) (_ []byte, count int) {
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
	// What marks a secret may be another string: a flag in a list of arguments, or the name beside a value.
	text, numbers := inNumbers(strings.TrimSpace(out.String()))
	text, more := inStrings(text, secrets(text, nil))
	return []byte(text), count + numbers + more
}

// inNumbers masks each number of compact JSON that would be a secret as a string.
func inNumbers(text string) (_ string, count int) {
	var numbers []span
	var quoted, out strings.Builder
	done := 0
	for value, isString := range values(text) {
		if !isString {
			quoted.WriteString(text[done:value.from] + `"` + text[value.from:value.to] + `"`)
			numbers, done = append(numbers, value), value.to
		}
	}
	if numbers == nil {
		return text, 0
	}
	starts := map[int]bool{}
	for _, s := range secrets(quoted.String()+text[done:], nil) {
		starts[s.from] = true
	}
	done = 0
	for i, number := range numbers {
		if starts[number.from+2*i+1] {
			out.WriteString(text[done:number.from] + `"` + Mask + `"`)
			done, count = number.to, count+1
		}
	}
	return out.String() + text[done:], count
}

// inStrings masks as much of each secret as lies in the values of compact JSON. Keys and punctuation stay, so it is JSON still.
func inStrings(text string, found []span) (_ string, count int) {
	if len(found) == 0 {
		return text, 0
	}
	slices.SortFunc(found, byStart)
	var out strings.Builder
	done := 0
	for value, isString := range values(text) {
		if !isString {
			continue
		}
		for len(found) > 0 && found[0].to <= value.from {
			found = found[1:]
		}
		var within []span
		for i := 0; i < len(found) && found[i].from < value.to; i++ {
			if s := (span{max(found[i].from, value.from) - value.from, min(found[i].to, value.to) - value.from}); s.from < s.to {
				within = append(within, s)
			}
		}
		was := text[value.from:value.to]
		if now, n := masked(was, 0, within); now != was {
			if !json.Valid([]byte(`"` + now + `"`)) { // it has cut an escape in two
				now = Mask
			}
			out.WriteString(text[done:value.from] + now)
			done, count = value.to, count+n
		}
	}
	return out.String() + text[done:], count
}

// values gives each number of compact JSON, and what stands between the quotes of each string that is no key.
func values(text string) iter.Seq2[span, bool] {
	return func(yield func(_ span, isString bool) bool) {
		for i, from := 0, -1; i < len(text); i++ {
			switch {
			case text[i] == '\\':
				i++
			case from < 0 && (text[i] == '-' || isDigit(text[i])):
				end := len(text) - len(strings.TrimLeft(text[i:], "0123456789+-.eE"))
				if !yield(span{i, end}, false) {
					return
				}
				i = end
			case text[i] != '"':
			case from < 0:
				from = i + 1
			default:
				if !strings.HasPrefix(text[i+1:], ":") && !yield(span{from, i}, true) {
					return
				}
				from = -1
			}
		}
	}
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
		if _, n := Text(`{"` + key + `":` + string(v) + `}`); n > 0 {
			*count++
			return Mask
		}
	}
	return value
}
