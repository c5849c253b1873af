package record

import (
	"cmp"
	"strings"
	"time"

	"engrim/crdt"
	"engrim/node/internal/home"
	"engrim/node/redact"
	"engrim/store"
)

// maskFields masks the values of an op's fields, and their names, since a tag is part of a name. words
// masks what people wrote. The rest loses only real secrets: a user's word may be in the project's name.
func maskFields(fields map[string]string, words func(string) (string, int)) (masked map[string]string, count int) {
	masked = map[string]string{}
	for field, value := range fields {
		name, element, inSet := strings.Cut(field, ":")
		mask := redact.Recognised
		if store.IsFreeText(name) || name == store.FieldTopic || name == store.SetPaths {
			mask = words
		}
		var n int
		if inSet {
			element, n = mask(element)
			field = name + ":" + element
		} else {
			value, n = mask(value)
		}
		masked[field], count = value, count+n
	}
	return masked, count
}

// Exposed returns the personal records in any version of which mask finds something.
func (bk *Book) Exposed(mask func(string) (string, int)) (records []store.Record, err error) {
	seen := map[crdt.UID]bool{}
	for seq := int64(0); ; {
		ops, err := bk.store.SpaceOpsAfter(store.Personal, seq, 4*home.Batch)
		if err != nil || len(ops) == 0 {
			return records, err
		}
		for _, op := range ops {
			if seq = op.Seq; seen[op.UID] {
				continue
			}
			if _, count := maskFields(op.Set, mask); count > 0 {
				seen[op.UID] = true
				found, err := bk.store.RecordsByUID(op.UID.String())
				if err != nil {
					return nil, err
				}
				records = append(records, found[:min(1, len(found))]...)
			}
		}
	}
}

// Remask masks records for good. Each keeps its id and loses its history, here and on the user's
// other devices. Follow it with [store.Store.Scrub].
func (bk *Book) Remask(records []store.Record) error {
	defer bk.home.Wrote()
	return store.InBatches(bk.store, records, home.SlowBatch, func(tx *store.Tx, records []store.Record) error {
		tx.InBulk()
		var renamed, old []string
		for _, r := range records {
			fields, err := tx.Fields(r.Space, r.UID)
			if err != nil {
				return err
			}
			fields, _ = maskFields(fields, redact.Text)
			if status := fields[store.FieldStatus]; status != "" && status != store.Active && fields[store.FieldUntil] == "" {
				fields[store.FieldUntil] = time.UnixMicro(r.Until).Format(time.RFC3339Nano) // or it would seem true until now
			}
			uid := crdt.DeriveUID("scrubbed", r.UID.String())
			if err := tx.Replace(r.UID, uid, fields, bk.home.Now()); err != nil {
				return err
			}
			renamed, old = append(renamed, r.UID.String(), uid.String(), "#"+r.UID.Short(), "#"+uid.Short()), append(old, r.UID.String())
		}
		return bk.repoint(tx, old, strings.NewReplacer(renamed...))
	})
}

// repoint has the personal records follow those that have got a new uid.
func (bk *Book) repoint(tx *store.Tx, old []string, renamed *strings.Replacer) error {
	records, err := tx.Referring(old)
	for _, r := range records {
		if refers := strings.Join(append(r.Links, r.Supersedes, r.SupersededBy), " "); renamed.Replace(refers) == refers {
			continue
		}
		fields, problem := tx.Fields(r.Space, r.UID)
		set := map[string]string{}
		for field, value := range fields {
			if follows := field == store.FieldSupersedes || field == store.FieldSupersededBy; follows && renamed.Replace(value) != value {
				set[field] = renamed.Replace(value)
			} else if strings.HasPrefix(field, store.SetLinks+":") && value != "" && renamed.Replace(field) != field {
				set[field], set[renamed.Replace(field)] = "", value
			}
		}
		if err = cmp.Or(err, problem); err == nil && len(set) > 0 {
			if r.Status == store.Pending {
				set[store.FieldProposed] = "1" // or it would count before the rest
			}
			err = tx.Change(r.Space, r.UID, set, bk.home.Now())
		}
	}
	return err
}
