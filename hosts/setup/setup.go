// Package setup wires hosts to engrim, unwires them, and checks by running
// them that the wired commands work.
package setup

import (
	"slices"

	"engrim/hosts"
	"engrim/hosts/wiring"
)

// A Plan is what is to change for one host.
type Plan struct {
	Host    hosts.Host
	Changes []wiring.Change
}

// Detect returns the hosts that are installed on this machine.
func Detect(all []hosts.Host, env wiring.Env) []hosts.Host {
	return slices.DeleteFunc(slices.Clone(all), func(h hosts.Host) bool { return h.Info().PerProject || !h.Detected(env) })
}

// Wired reports whether the host calls engrim at all.
func Wired(h hosts.Host, env wiring.Env) bool {
	return slices.ContainsFunc(h.Parts(env), func(p wiring.Part) bool {
		return len(p.Commands()) > 0 || h.Info().PerProject && p.Present()
	})
}

// Install plans the wiring of the chosen hosts, without the parts that skip picks.
func Install(chosen []hosts.Host, env wiring.Env, skip func(hosts.Host, wiring.Part) bool) []Plan {
	return plans(chosen, nil, func(h hosts.Host) []wiring.Change {
		return wiring.Install(slices.DeleteFunc(h.Parts(env), func(p wiring.Part) bool { return skip(h, p) }))
	})
}

// Remove plans the unwiring of the chosen hosts. A file that they share with
// another wired host stays.
func Remove(all, chosen []hosts.Host, env wiring.Env, backups string) []Plan {
	var shared []string
	for _, h := range all {
		if !slices.Contains(chosen, h) && Wired(h, env) {
			for _, p := range h.Parts(env) {
				shared = append(shared, p.Path)
			}
		}
	}
	return plans(chosen, shared, func(h hosts.Host) []wiring.Change { return wiring.Remove(h.Parts(env), backups) })
}

// plans changes each file at most once, and those in taken not at all.
func plans(chosen []hosts.Host, taken []string, changes func(hosts.Host) []wiring.Change) []Plan {
	var all []Plan
	for _, h := range chosen {
		plan := Plan{Host: h}
		for _, c := range changes(h) {
			if !slices.Contains(taken, c.Path) {
				taken = append(taken, c.Path)
				plan.Changes = append(plan.Changes, c)
			}
		}
		all = append(all, plan)
	}
	return all
}
