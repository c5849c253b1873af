package store

import (
	"cmp"
	"slices"
	"strings"
	"sync"
	"time"

	"engrim/crdt"
)

// A recordColumn ties a part of a [Record] to the table "records", and to the field of ops that it copies.
type recordColumn struct {
	name string            // empty for one that is only read
	in   func(*Record) any // where a Record holds it
	// from names a field. What in points to says how that is taken: as a text, as a set (list), as
	// true unless it is empty, or as a time (int64).
	from string
	is   trait

	// These are for a column that does not hold just what the Record does.
	read  string // SQL on "records r"
	write func(*Record) any
}

// value returns what c stores of r. Left to database/sql, following the pointers would add a twentieth to deriving.
func (c recordColumn) value(r *Record) any {
	if c.write != nil {
		return c.write(r)
	}
	switch part := c.in(r).(type) {
	case *string:
		return *part
	case *int64:
		return *part
	case *bool:
		return *part
	case *list:
		return part.text()
	case fixed:
		return []byte(part)
	default:
		return part
	}
}

type trait uint8

const (
	freeText trait = 1 << iota // a text or a set that can hold a secret
	notable                    // see [Notable]; not for a set
	outlined                   // what replaces what depends on it, so outlines have it
)

// Notable reports whether a conflict over field is worth a person's time.
func Notable(field string) bool { return notable.of(field) }

// IsFreeText reports whether a field, or the set of that name, holds what people write.
func IsFreeText(field string) bool { return freeText.of(field) }

// of reports whether the column that copies a field has the trait.
func (t trait) of(field string) bool {
	return slices.ContainsFunc(recordColumns, func(c recordColumn) bool { return c.from == field && c.is&t != 0 })
}

// copyFields sets the parts of r that copy a field.
func (r *Record) copyFields(f map[string]string) {
	for _, c := range recordColumns {
		if c.from == "" {
			continue
		}
		switch part := c.in(r).(type) {
		case *string:
			*part = f[c.from]
		case *list:
			*part = crdt.Elements(f, c.from)
		case *bool:
			*part = f[c.from] != ""
		case *int64:
			*part = micros(f[c.from])
		}
	}
}

// Masked returns r with its free text passed through mask.
func (r Record) Masked(mask func(string) string) Record {
	for _, c := range recordColumns {
		if c.is&freeText == 0 {
			continue
		}
		switch part := c.in(&r).(type) {
		case *string:
			*part = mask(*part)
		case *list:
			*part = slices.Clone(*part)
			for i, item := range *part {
				(*part)[i] = mask(item)
			}
		}
	}
	return r
}

// A selection reads some columns of "records r".
type selection struct {
	columns []recordColumn
	query   string
}

// selecting returns the selection of the columns that wanted accepts, and of more.
func selecting(wanted func(recordColumn) bool, more ...recordColumn) *selection {
	s := new(selection)
	var reads []string
	for i, c := range slices.Concat(more, recordColumns) {
		if i < len(more) || wanted(c) {
			s.columns, reads = append(s.columns, c), append(reads, cmp.Or(c.read, "r."+c.name))
		}
	}
	s.query = "SELECT " + strings.Join(reads, ", ") + " FROM records r "
	return s
}

func (s *selection) run(v View, rest string, args []any) ([]Record, error) {
	parts := make([]any, len(s.columns))
	return Collect(v, func(r *Record) []any {
		for i, c := range s.columns {
			parts[i] = c.in(r)
		}
		return parts
	}, s.query+rest, args...)
}

var (
	wholeRecords   = sync.OnceValue(func() *selection { return selecting(func(recordColumn) bool { return true }) })
	recordOutlines = sync.OnceValue(func() *selection {
		// Decoding every record's tags would be wasted: only a resume pointer's matter.
		return selecting(func(c recordColumn) bool { return c.is&outlined != 0 },
			recordColumn{read: `iif(instr(r.tags, '"` + ResumeTag + `"'), r.tags, '[]')`, in: func(r *Record) any { return (*list)(&r.Tags) }})
	})
)

// records runs a query that ends in rest, on "records r".
func (v View) records(rest string, args ...any) ([]Record, error) {
	all, err := cmp.Or(v.earlier, wholeRecords()).run(v, rest, args)
	now := time.Now().UnixMicro()
	for i := range all {
		if all[i] = all[i].standingAt(now); v.mask != nil {
			all[i] = all[i].Masked(v.mask)
		}
	}
	return all, err
}

// outlines is records for rows without their text, as they are stored: see [Record.standingAt].
func (v View) outlines(rest string, args ...any) ([]Record, error) {
	return recordOutlines().run(v, rest, args)
}

// presentColumns selects the columns that a store of any version has.
func (v View) presentColumns() (*selection, error) {
	names, err := column[string](v, "SELECT name FROM pragma_table_info('records')")
	return selecting(func(c recordColumn) bool { return c.name == "" || slices.Contains(names, c.name) }), err
}

var insertRecordSQL = sync.OnceValue(func() string {
	names, values := "arrived", "?"
	for _, c := range recordColumns {
		if c.name != "" {
			names, values = names+", "+c.name, values+", ?"
		}
	}
	return "INSERT INTO records (" + names + ") VALUES (" + values + ")"
})

// insertRecord stores r's row. arrived is the Seq of the latest op from another device that counts, or 0.
func (tx *Tx) insertRecord(r *Record, arrived int64) error {
	values := append(make([]any, 0, len(recordColumns)), arrived)
	for _, c := range recordColumns {
		if c.name != "" {
			values = append(values, c.value(r))
		}
	}
	return tx.run(insertRecordSQL(), values...)
}
