package git

import (
	"cmp"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"unicode"

	"engrim/sync/mailbox"
)

// A cause is why a command that went to the remote failed.
type cause int

const (
	unknown cause = iota
	noRef
	otherHash
	raced
	refused
	busy
	strangeHost
	denied
	missing
	unreachable
)

// signs are what git, curl, ssh and the usual hosts say, in lower case. The first that fits decides.
var signs = []struct {
	cause
	words []string
}{
	{noRef, []string{"couldn't find remote ref"}},
	{otherHash, []string{"does not support this repository's hash algorithm"}},
	{raced, []string{"(stale info)", "cannot lock ref", "failed to lock", "failed to update ref", "incorrect old value", "reference already exists"}},
	{refused, []string{"hook declined", "deny updating", "shallow update not allowed"}},
	{busy, []string{"error: 429", "http 429", "error: 502", "http 502", "error: 503", "http 503", "too many requests", "rate limit"}},
	{strangeHost, []string{"host key verification failed", "ssl certificate", "certificate verification failed"}},
	{denied, []string{"authentication failed", "could not read username", "could not read password", "unable to get password", "error: 401", "http 401",
		"error: 403", "http 403", "permission denied", "permission to", "access denied", "dubious ownership", "read only", "read-only"}},
	{missing, []string{"' not found", "repository not found", "does not appear to be a git repository", "not exported", "is this a git repository", "error: 404"}},
	{unreachable, []string{"could not resolve", "failed to connect", "couldn't connect", "unable to connect", "connection refused", "connection reset",
		"connection closed", "timed out", "too slow", "is unreachable", "no route to host", "empty reply", "unable to look up"}},
}

func causeOf(err error) cause {
	var f *failure
	if errors.Is(err, errTimeout) {
		return unreachable
	} else if errors.As(err, &f) {
		said := strings.ToLower(f.said)
		for _, sign := range signs {
			if slices.ContainsFunc(sign.words, func(word string) bool { return strings.Contains(said, word) }) {
				return sign.cause
			}
		}
	}
	return unknown
}

// explain gives a failure as its cause and the next step.
func (r *remote) explain(err error, pushing bool) error {
	var f *failure
	if !errors.As(err, &f) {
		return err
	}
	said := f.said
	for _, secret := range r.route.secrets {
		said = strings.ReplaceAll(said, secret, "[redacted]")
	}
	said = cmp.Or(gist(said), f.Error())
	r.route = nil // the user may mend the checkout's configuration
	switch cause := causeOf(err); {
	case errors.Is(err, exec.ErrNotFound):
		return fmt.Errorf("%s needs the git program, which is not on the node's PATH; install it, then run `engrim node stop` and `engrim sync`", r)
	case cause == busy:
		return fmt.Errorf("%s is busy, or throttles this machine (%s); nothing is lost, and the node tries again later", r, said)
	case cause == unreachable:
		return fmt.Errorf("%s cannot be reached (%s); nothing is lost; check the network and the address", r, said)
	case cause == raced:
		return fmt.Errorf("%s could not move %s (%s); others keep pushing first, or a lock was left there; new records wait here, and `engrim sync` tries again", r, r.ref, said)
	case pushing:
		return fmt.Errorf("%s %w (%s); reading works, and new records wait here; get the right to push refs/engrim/*, then run `engrim sync`", r, mailbox.ErrReadOnly, said)
	case cause == strangeHost:
		return fmt.Errorf("%s has a key or certificate that this machine does not trust (%s); run `git ls-remote` on it in a terminal to settle that, then `engrim sync`", r, said)
	case cause == denied && r.at.Secret != "":
		return fmt.Errorf("%s refuses the credentials in its address, which are wrong or have expired (%s); run `engrim mailbox add` with new ones, or with none to use Git's own", r, said)
	case cause == denied:
		return fmt.Errorf("%s refuses this machine: its credentials are missing, wrong or expired (%s); engrim never prompts, so make `git ls-remote` work on it by a credential helper or an ssh agent and run `engrim sync`, or run `engrim mailbox add` or `team join` in a checkout that can fetch", r, said)
	case cause == missing:
		return fmt.Errorf("%s is no repository, or is hidden from this account (%s); check the address and your access", r, said)
	}
	return fmt.Errorf("cannot read %s (%s); see that `git ls-remote` works on it, then run `engrim sync`", r, said)
}

// gist returns the telling lines of what git said as one short line, without the user and password of any URL.
func gist(said string) string {
	filler := []string{"hint:", "warning:", "To ", "Please make sure", "and the repository exists", "fatal: Could not read from remote", "error: failed to push some"}
	var kept []string
	for line := range strings.Lines(said) {
		if slices.ContainsFunc(filler, func(start string) bool { return strings.HasPrefix(line, start) }) {
			continue
		}
		words := strings.FieldsFunc(line, func(r rune) bool { return !unicode.IsPrint(r) || r == ' ' })
		words = slices.DeleteFunc(words, func(word string) bool {
			return word == "fatal:" || word == "error:" && line[0] == 'e' || word == "!" || len(word) >= 40 && isHex(word) || word == "->"
		})
		for i, word := range words {
			if start, at := strings.Index(word, "://"), strings.LastIndex(word, "@"); start >= 0 && at > start {
				words[i] = word[:start+len("://")] + word[at+1:]
			}
		}
		if line = strings.Join(words, " "); line != "" && line != "remote:" && len(kept) < 4 {
			kept = append(kept, strings.TrimSuffix(line, "."))
		}
	}
	return fmt.Sprintf("%.300s", strings.Join(kept, "; "))
}
