package git

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var addresses = map[string]struct{ place, secret string }{
	"git+https://example.com/acme/shop.git":           {place: "https://example.com/acme/shop.git"},
	"\uFEFF <GIT+HTTPS://example.com/acme/shop/>\r\n": {place: "https://example.com/acme/shop"},
	"git+https://me:p%40ss@example.com:8443/shop":     {"https://example.com:8443/shop", "me:p%40ss"},
	"git+https://me:p@ss@example.com/shop":            {"https://example.com/shop", "me:p@ss"},
	"git+https://token@example.com/shop":              {"https://example.com/shop", "token"},
	"git+ssh://git@example.com:2222/acme/shop":        {place: "ssh://git@example.com:2222/acme/shop"},
	"git+git+ssh://example.com/~me/shop":              {place: "ssh://example.com/~me/shop"},
	"git+git@example.com:acme/shop.git":               {place: "git@example.com:acme/shop.git"},
	"git+work:shop":                                   {place: "work:shop"},
	"git+git@[2001:db8::1]:shop":                      {place: "git@[2001:db8::1]:shop"},
	"git+git://example.com/shop":                      {place: "git://example.com/shop"},
	"git+file:///srv/x.git":                           {place: "file:///srv/x.git"},
	"git+/srv/100% of x.git":                          {place: "file:///srv/100%25 of x.git"},
	`git+C:\repos\x.git`:                              {place: "file:///C:/repos/x.git"},
}

func TestAddressesAreReadAsPeopleWriteThem(t *testing.T) {
	for text, want := range addresses {
		a, err := Kind{}.Parse(text)
		require.NoError(t, err, text)
		assert.Equal(t, want.place, a.Place, text)
		assert.Equal(t, want.secret, a.Secret, text)
		assert.Equal(t, prefix+want.place, a.String(), text)
	}
	home := t.TempDir()
	a, err := Typed("git+~/x.git", home)
	require.NoError(t, err)
	assert.True(t, strings.HasSuffix(a.Place, filepath.ToSlash(home)+"/x.git"), a.Place)
}

func TestNoAddressIsAnOptionOrAProgramAndNoRefusalQuotesIt(t *testing.T) {
	for _, text := range []string{
		"", "--upload-pack=hunter2", "-oProxyCommand=hunter2:x", "ssh://-oProxyCommand=hunter2/x", "ssh://-hunter2@example.com/x", "me@-hunter2:x",
		"example.com:-hunter2", "[-hunter2]:x", "ext::sh -c hunter2", "fd::7", "hunter2::x", "hunter2://x/y", "ssh://a;hunter2/x", "$(hunter2):x",
		"https://example.com/x\nhunter2", "file://example.com/hunter2", "file:///x%0Ahunter2", "hunter2/relative", "ssh://me:hunter2@example.com/x",
		"me:hunter2@example.com:x", "https://me:hun/ter2@example.com/hunter2", "https://example.com/x?token=hunter2", "/" + strings.Repeat("x", maxAddress),
	} {
		_, err := Kind{}.Parse(prefix + text)
		if assert.Error(t, err, text) {
			assert.NotContains(t, err.Error(), "hunter2")
		}
	}
}

func FuzzAddress(f *testing.F) {
	for text := range addresses {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		a, err := Kind{}.Parse(text)
		if err != nil {
			return
		}
		assert.False(t, strings.HasPrefix(a.Place, "-") || strings.ContainsFunc(a.Whole(), unprintable))
		l, err := locate(a.Place)
		require.NoError(t, err)
		assert.Empty(t, l.secret)
	})
}

func TestACheckoutLendsItsWayOnlyToItsOwnRepository(t *testing.T) {
	want, err := locate("https://example.com/acme/shop.git")
	require.NoError(t, err)
	for remote, same := range map[string]bool{
		"git@example.com:Acme/shop":              true,
		"https://me:pw@example.com/acme/shop":    true,
		"http://127.0.0.1:8080/git/acme/shop":    true,
		"https://example.com/acme/shop2":         false,
		"https://example.org/acme/shop.git":      false,
		"https://example.com:8443/acme/shop.git": false,
	} {
		_, ok := spelling([]setting{{"remote.origin.url", remote}}, want)
		assert.Equal(t, same, ok, remote)
	}
}
