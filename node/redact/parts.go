package redact

import "strings"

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
