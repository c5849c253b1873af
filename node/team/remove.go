package team

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"engrim/node/redact"
	"engrim/node/replica"
	"engrim/node/when"
)

// ErrFuture refuses a removal that is to undo what has yet to happen.
var ErrFuture = errors.New("is in the future")

// Unpair removes one of the user's devices everywhere. Unless since is "", it undoes what has
// arrived from it after the time that this names. It can return what was done along with what could not be.
func (m Machine) Unpair(ctx context.Context, device, since string) ([]replica.Removal, error) {
	return m.remove(ctx, device, since, func(opts replica.RemoveOptions) ([]replica.Removal, error) { return m.Replica.Unpair(device, opts) })
}

// Remove is [Machine.Unpair] for a person in a team.
func (m Machine) Remove(ctx context.Context, t replica.Team, person, since string) ([]replica.Removal, error) {
	return m.remove(ctx, person, since, func(opts replica.RemoveOptions) ([]replica.Removal, error) {
		removal, err := m.Expel(t.ID, person, opts)
		return []replica.Removal{removal}, err
	})
}

func (m Machine) remove(ctx context.Context, who, sinceText string, do func(replica.RemoveOptions) ([]replica.Removal, error)) ([]replica.Removal, error) {
	since, err := parseSince(sinceText, time.Now())
	if err != nil {
		return nil, err
	}
	reached := m.TrySync(ctx)
	plan, err := do(replica.RemoveOptions{Since: since, DryRun: true})
	if err != nil {
		return nil, err
	}
	if costs := costsOf(who, plan); len(costs) > 0 {
		if err := m.Confirm(strings.Join(costs, " ") + " Go on?"); err != nil {
			return nil, err
		}
	}
	removals, err := do(replica.RemoveOptions{Since: since})
	if err != nil {
		return nil, err
	}
	if !reached {
		m.Note("what " + who + " wrote and had not reached this machine is left out; where it has arrived, `engrim aside --adopt` takes it back")
	}
	m.announce(ctx)
	for _, r := range removals {
		err = errors.Join(err, notUndone(who, r))
	}
	return removals, err
}

func parseSince(text string, now time.Time) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	span, err := when.ParsePast(text, now)
	if err == nil && span.First.After(now) {
		err = fmt.Errorf("--since %s %w", text, ErrFuture)
	}
	return span.First, err
}

// costsOf says what a removal costs beyond the removed device.
func costsOf(who string, plan []replica.Removal) (costs []string) {
	for _, r := range plan {
		if r.Voided > 0 {
			costs = append(costs, fmt.Sprintf("In %s, %s by %s will be undone.", r.Space, english.Plural(r.Voided, "change", ""), who))
		}
		if r.Refounded && len(r.Again) > 0 {
			costs = append(costs, fmt.Sprintf("%s outranks this machine, so %s will be founded anew, and %s must join it again.",
				who, r.Space, strings.Join(r.Again, ", ")))
		}
		if r.Unread > 0 {
			costs = append(costs, fmt.Sprintf("In %s, %s cannot be read here yet and will be left behind; `engrim status` says how to get %s first.", r.Space, english.Plural(r.Unread, "change", ""), english.PluralWord(r.Unread, "it", "them")))
		}
		if r.Refounded && r.Forgot > 0 {
			costs = append(costs, fmt.Sprintf("In %s, %s This is the last chance for that.", r.Space, WipeHint(who, r)))
		}
	}
	return costs
}

// WipeHint says how to bring back what a removed device forgot.
func WipeHint(who string, r replica.Removal) string {
	return fmt.Sprintf("%s forgot %s lately; to bring %s back, run this command with --since %s.",
		who, english.Plural(r.Forgot, "record", ""), english.PluralWord(r.Forgot, "it", "them"), r.FirstForgot.Add(-time.Second).Format(time.RFC3339))
}

func notUndone(who string, r replica.Removal) error {
	if r.Stands == 0 {
		return nil
	}
	remedy := "whoever could has left"
	if r.Senior != "" {
		remedy = "only " + r.Senior + " can, with this command"
	}
	return fmt.Errorf("in %s, %s by %s %s not undone, because a machine that outranks this one made the removal and kept %s; %s. `engrim bin restore` brings back a forgotten record",
		r.Space, english.Plural(r.Stands, "change", ""), who, english.PluralWord(r.Stands, "was", "were"), english.PluralWord(r.Stands, "that change", "those changes"), remedy)
}

// SetAside returns the changes with these entry ids that removals left out, or all if there
// are no ids. They are masked here, since they never reached the store.
func (m Machine) SetAside(ids []string) ([]replica.Aside, error) {
	all, err := m.Replica.SetAside()
	if err != nil {
		return nil, err
	}
	for _, id := range ids {
		if !slices.ContainsFunc(all, func(a replica.Aside) bool { return a.Entry == id }) {
			return nil, fmt.Errorf("no change %q is set aside; `engrim aside` lists them", id)
		}
	}
	picked := []replica.Aside{}
	for _, a := range all {
		if len(ids) == 0 || slices.Contains(ids, a.Entry) {
			a.Set, _ = redact.Fields(a.Set)
			picked = append(picked, a)
		}
	}
	return picked, nil
}

// Reclaim adopts what [Machine.SetAside] returns, and counts it. A forget, which may be part of a wipe, must be named.
func (m Machine) Reclaim(ids []string) (int, error) {
	if _, err := m.SetAside(ids); err != nil {
		return 0, err
	}
	return m.Replica.Reclaim(func(a replica.Aside) bool { return slices.Contains(ids, a.Entry) || len(ids) == 0 && !a.Forget })
}
