package git

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"

	"engrim/sync/mailbox"
)

// A route is how this machine gets to a remote.
type route struct {
	checkout string
	url      string
	env      []string // the only place for credentials: other users can see arguments
	secrets  []string // which no message may show
}

type setting struct{ key, value string }

func (s setting) isRemote() bool {
	return strings.HasPrefix(s.key, "remote.") && strings.HasSuffix(s.key, ".url")
}

// way returns the route. If a checkout of the same repository is known, that is the way
// which works there: its spelling of the URL, and its own settings for the transport.
func (r *remote) way(ctx context.Context) (*route, error) {
	var checkout string
	if r.visitor.Folder != nil {
		checkout = r.visitor.Folder()
	}
	l, err := locate(r.at.Place)
	if err != nil {
		return nil, err
	} else if l.onShare() && !r.agreed() {
		return nil, r.unvisited("it is on another computer's share")
	} else if r.route != nil && r.route.checkout == checkout {
		return r.route, nil
	}
	l.secret = r.at.Secret
	own := settingsOf(ctx, r.cache.env())
	var settings []setting
	var known bool
	if checkout != "" && l.secret == "" && l.scheme != "file" {
		there := settingsOf(ctx, nil, "-C", checkout)
		if spelt, ok := spelling(there, l); ok {
			l, settings, known = spelt, borrowed(there, own), true
		}
	}
	if !known && strings.HasPrefix(l.scheme, "http") && slices.ContainsFunc(own, setting.forAnyHost) && !r.agreed() {
		return nil, r.unvisited("your Git configuration has a header or a credential command for every host")
	}
	way := &route{checkout: checkout, url: l.url}
	if l.secret != "" {
		settings = append(settings, way.login(l)...)
	}
	all := slices.Concat(own, settings)
	if os.Getenv("GIT_SSH_COMMAND")+os.Getenv("GIT_SSH") == "" && !slices.ContainsFunc(all, func(s setting) bool { return s.key == "core.sshcommand" }) {
		way.env = append(way.env, "GIT_SSH_COMMAND=ssh -o BatchMode=yes -o ServerAliveInterval=15")
	}
	for _, s := range all {
		if words := strings.Fields(s.value); strings.HasSuffix(s.key, ".extraheader") && len(words) > 1 {
			way.hide(words[len(words)-1])
		}
	}
	n, _ := strconv.Atoi(os.Getenv("GIT_CONFIG_COUNT"))
	for _, s := range settings {
		way.env = append(way.env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", n, s.key), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", n, s.value), fmt.Sprint("GIT_CONFIG_COUNT=", n+1))
		n++
	}
	if ctx.Err() != nil {
		return nil, ctx.Err() // the settings may not be whole
	}
	r.route = way
	return way, nil
}

func (way *route) hide(secrets ...string) {
	for _, secret := range secrets {
		if len(secret) > 3 { // a shorter one would garble more than it hides
			way.secrets = append(way.secrets, secret)
		}
	}
}

// login returns the settings that give a URL's user and password to its host, and to no other.
// A user alone is a name whose password the user's helpers have, or else a token.
func (way *route) login(l location) (settings []setting) {
	unescape := func(text string) string {
		if plain, err := url.PathUnescape(text); err == nil && !strings.ContainsFunc(plain, unprintable) {
			return plain
		}
		return text
	}
	user, password, whole := strings.Cut(l.secret, ":")
	way.hide(l.secret, cmp.Or(password, user), unescape(cmp.Or(password, user)))
	way.env = append(way.env, "ENGRIM_GIT_USER="+unescape(user), "ENGRIM_GIT_PASSWORD="+unescape(password))
	key := "credential." + strings.TrimSuffix(l.url, l.path)
	if whole {
		settings = append(settings, setting{key + ".helper", ""}) // so that no other helper stores it
	}
	return append(settings, setting{key + ".username", unescape(user)},
		setting{key + ".helper", `!f() { test "$1" != get || printf 'username=%s\npassword=%s\n' "$ENGRIM_GIT_USER" "$ENGRIM_GIT_PASSWORD"; }; f`})
}

// settingsOf returns Git's configuration in order, or nothing if it cannot be read.
func settingsOf(ctx context.Context, env []string, where ...string) (all []setting) {
	out, _ := run(ctx, askLimit, env, nil, append(where, "config", "--list", "--includes", "-z")...)
	for line := range strings.SplitSeq(strings.TrimSuffix(out, "\x00"), "\x00") {
		key, value, hasValue := strings.Cut(line, "\n")
		if !hasValue {
			value = "true"
		}
		all = append(all, setting{key, value})
	}
	return all
}

// borrowed returns the settings of transports and credentials that hold only in a checkout.
func borrowed(there, own []setting) []setting {
	left := map[setting]int{} // a checkout may repeat a setting, after one that empties its list
	for _, s := range own {
		left[s]++
	}
	return slices.DeleteFunc(slices.Clone(there), func(s setting) bool {
		section, _, _ := strings.Cut(s.key, ".")
		left[s]--
		return left[s] >= 0 || s.key != "core.sshcommand" && !slices.Contains([]string{"http", "credential", "url", "ssh"}, section)
	})
}

// spelling returns the remote of a checkout that is the repository at want, by preference spelt the same.
func spelling(settings []setting, want location) (found location, ok bool) {
	for _, s := range settings {
		if l, err := locate(s.value); s.isRemote() && err == nil && l.leadsTo(want) && (!ok || l.url == want.url) {
			found, ok = l, true
		}
	}
	return found, ok
}

// CheckedOut reports whether folder is in a checkout of the repository at an address.
func CheckedOut(ctx context.Context, a mailbox.Address, folder string) bool {
	l, err := locate(a.Place)
	if a.Kind != (Kind{}) || err != nil || folder == "" {
		return false
	}
	_, ok := spelling(settingsOf(ctx, nil, "-C", folder), l)
	return ok
}

// Origin returns the address, without credentials, of the remote of the checkout that folder is in: "origin", or else the first.
func Origin(ctx context.Context, folder string) (a mailbox.Address, ok bool) {
	for _, s := range settingsOf(ctx, nil, "-C", folder) {
		if l, err := locate(s.value); s.isRemote() && err == nil && (!ok || s.key == "remote.origin.url") {
			a, ok = mailbox.Address{Kind: Kind{}, Place: l.url}, true
		}
	}
	return a, ok
}

// leadsTo reports whether l is the repository at want by any transport, or through a sandbox's proxy on this machine.
func (l location) leadsTo(want location) bool {
	if l.scheme != "ssh" && l.loopback() && !want.loopback() {
		return strings.Count(want.repository(), "/") > 1 && strings.HasSuffix(l.repository(), want.repository())
	}
	return strings.EqualFold(l.host, want.host) && l.repository() == want.repository() && (l.scheme != want.scheme || l.port == want.port)
}

func (l location) loopback() bool {
	ip, _ := netip.ParseAddr(l.host)
	return l.host == "localhost" || ip.IsLoopback()
}
