package hook

import (
	"slices"

	"engrim/hosts/internal/adapter"
	"engrim/hosts/internal/all"
	"engrim/hosts/internal/moment"
	"engrim/hosts/internal/wiring"
	"engrim/node/project"
)

// identify notices when another host has borrowed the default host's hooks. Such a call is answered in that host's language.
func (r *run) identify(call adapter.Call) (borrowed bool) {
	hosts := all.Hosts()
	i := slices.IndexFunc(hosts, func(h *adapter.Host) bool { return r.host == hosts[0] && h.Sent != nil && h.Sent(call) })
	if i >= 0 {
		r.host = hosts[i]
	}
	return i >= 0
}

// redundant reports whether the host runs another of engrim's hooks at this moment, which does the work.
// The user's hooks go before a repository's, and of either, the host's own before those that it borrows.
func (r *run) redundant(env wiring.Env, borrowed bool) bool {
	if !borrowed && !r.Repo {
		return false
	}
	if own := r.host.Hooked(env, r.kind); own || !r.Repo {
		return own
	}
	lender := all.Hosts()[0]
	if r.host.BorrowsUsers && lender.Hooked(env, r.kind) {
		return true
	}
	if r.event.Dir == "" {
		return false
	}
	env.Working, env.Project = r.event.Dir, project.Top(r.event.Dir, env.Home)
	if r.host == lender || r.host.Sent != nil {
		for _, env.Settings = range env.InProject(lender.ProjectSettings...) {
			if lender.Hooked(env, r.kind) {
				return true
			}
		}
	}
	return borrowed && (r.host.Hooked(env.InRepo(), r.kind) || r.kind == moment.Start && r.host.Hooked(env.InRepo(), moment.Prompt))
}

// startLate does the work of a start, once a session, and leaves the pack to the prompt that is under way.
func (r *run) startLate() {
	started := r.note("started")
	if started.Get() != "" {
		return
	}
	_ = started.Set("1") // without it there is another start, which brings the pack only if that has changed
	first, start := *r, eventCalled(Start)
	first.kind, first.event.Turns, first.event.Deferred, first.event.Resumed = moment.Start, nil, true, true
	first.within(start.limit, start.answer)
}

// fetch brings a job's memory up to date.
func (r *run) fetch() {
	if r.driver.Config.Token != "" {
		r.fail(r.node.Fetch(r.event.Dir))
		_ = r.note("fetched").Set("1") // without it a prompt fetches too
	}
}

// fetchEarly serves a job's prompt that comes before its start has fetched: Copilot runs the two at once.
func (r *run) fetchEarly() {
	if r.driver.Config.Token == "" || r.note("fetched").Get() != "" {
		return
	}
	first := *r
	first.within(eventCalled(Start).limit, func(r *run) (o adapter.Outcome, err error) {
		if err = r.open(); err == nil {
			r.fetch()
		}
		return o, err
	})
}
