package store

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Clocks differ, and nobody can tell which one is wrong. But a writer knows what it has seen, and a
// machine knows when an op reached it. So a record has an order apart from its date: see
// [Record.At] and [Record.Turn].

// FieldOrder, in Unix microseconds, puts a record ahead of those that its author had seen and that
// are dated later. It counts until the record is dated anew.
const FieldOrder = "order"

// TimestampLayout is RFC 3339 with a numeric offset even in UTC, as the Python engrim writes it.
const TimestampLayout = "2006-01-02T15:04:05-07:00"

func order(op StoredOp) int64 {
	order, _ := strconv.ParseInt(op.Set[FieldOrder], 10, 60)
	return order
}

// date sets r's times from its fields. op is the one that wrote its TS.
func (r *Record) date(op StoredOp, tick string) {
	t, err := time.Parse(time.RFC3339, strings.Replace(r.TS, " ", "T", 1))
	if err != nil {
		return
	}
	fraction, _ := strconv.ParseUint(tick, 10, 32)
	r.Turn = t.Unix()*1e6 + int64(fraction%1e6)
	r.At, r.Date = r.Turn, r.Turn
	// An import has no stamp, and its time differs between machines.
	if op.Stamp > 0 && r.Turn/1000 > op.Time {
		r.At = op.Time * 1000
		// On a topic, a date that was still to come is only the record's turn.
		if cmp.Or(r.Topic, op.Set[FieldTopic]) != "" {
			r.Date, r.TS = r.At, time.UnixMilli(op.Time).In(t.Location()).Format(TimestampLayout)
		}
	}
	if order := order(op); order > 0 {
		r.At = max(r.At, order)
	}
}

// recorded returns when op was written as far as this machine can tell, in Unix milliseconds: not
// after it arrived, and not before what its author had seen.
func (op StoredOp) recorded() int64 {
	if op.Device == "" && op.Author == "" {
		return op.Time
	}
	at := min(op.Time, op.Received)
	for _, seen := range []int64{int64(op.Stamp) - 1, order(op) / 1000} {
		if seen <= op.Received {
			at = max(at, seen)
		}
	}
	return at
}

// Began returns when r became true. That was no later than it was recorded, whatever its date.
func (r Record) Began() int64 {
	if r.Date/1000 > r.Changed {
		return r.Born * 1000
	}
	return r.Date
}

// ended is the same for when r's own ops took it out of use.
func (r Record) ended() int64 {
	if r.Until/1000 > r.Changed {
		return r.Changed * 1000
	}
	return r.Until
}

// after returns the place that follows one which the clock has not reached. Places then advance a
// thousand times slower than time, so writers who do not see each other keep their order, and the clock catches up.
func after(place, itsDate, now int64) int64 { return place + max(1, (now-itsDate)/1000) }

// NextOrder returns the [FieldOrder] that a record written now to these projects needs, or 0.
func (v View) NextOrder(projects []string, now time.Time) (order int64, err error) {
	for _, project := range projects {
		ahead, err := v.outlines(" INDEXED BY records_newest WHERE project = ? AND at >= ? AND "+approvedSQL+" ORDER BY at DESC LIMIT 1", project, now.UnixMicro())
		if err != nil {
			return 0, err
		}
		for _, r := range ahead {
			order = max(order, after(r.At, r.Date, now.UnixMicro()))
		}
	}
	return order, nil
}

// NextTurn returns the time that a record of this type needs, if it is written now, to take a topic of these projects.
func (v View) NextTurn(projects []string, topic, kind string, now time.Time) (time.Time, error) {
	others, err := v.outlines(" WHERE topic = ? AND topic != '' AND ifnull(turn, at) >= ?", topic, now.UnixMicro())
	if err != nil {
		return now, err
	}
	vacancies, err := v.vacancies()
	for _, spot := range vacancies[topicHash(topic)] {
		others = append(others, spot.holder())
	}
	turn := now.UnixMicro()
	for _, o := range others {
		if o.Turn >= now.UnixMicro() && o.approved() && Rivals(kind, o.Type) && slices.Contains(projects, o.Project) {
			turn = max(turn, after(o.Turn, o.Date, now.UnixMicro()))
		}
	}
	return time.UnixMicro(turn).In(now.Location()), err
}
