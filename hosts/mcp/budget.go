package mcp

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"unicode/utf8"

	"engrim/node"
	"engrim/node/redact"
	"engrim/store"
)

// Budgets, in characters. Claude Code is told of maxResult, beyond which it would spill a result to a file.
const (
	defaultBudget = 16_000
	maxResult     = 120_000
)

// fit returns as many of records as fit budget characters of JSON, with long
// text cut. Secrets are masked here too: a record from a Python store may hold one.
func (c call) fit(budget int, records ...store.Record) ([]node.Object, error) {
	records = slices.Clone(records)
	for i := range records {
		records[i].Summary, _ = redact.Text(records[i].Summary)
		records[i].Detail, _ = redact.Text(records[i].Detail)
	}
	objects, err := c.node.Objects(records...)
	const envelope = 150 // the keys around the records, beside the project's name
	left := min(budget, maxResult) - envelope - len(c.project.Name)
	for i := range objects {
		o := &objects[i]
		// Each takes an even share of what is left, and a short one leaves more for the next.
		share := max(left/(len(objects)-i), min(left, 700))
		for _, text := range []*string{o.Detail, &o.Summary} {
			for text != nil && size(o) > share && utf8.RuneCountInString(*text) > 1 {
				*text = node.Clip(*text, max(1, utf8.RuneCountInString(*text)*share/size(o)*9/10))
			}
		}
		if left -= size(o) + 1; left < 0 || o.Summary == "…" {
			return objects[:i], err
		}
	}
	return objects, err
}

func size(v any) int {
	b, _ := json.Marshal(v) // plain data always marshals
	return utf8.RuneCount(b)
}

// one answers with a single record.
func (c call) one(budget int, r store.Record) (node.Object, error) {
	objects, err := c.fit(budget, r)
	if err != nil || len(objects) == 0 {
		return node.Object{}, cmp.Or(err, errors.New("the record does not fit the budget; ask with a larger one"))
	}
	return objects[0], nil
}
