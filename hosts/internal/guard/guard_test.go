package guard

import (
	"context"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestCheck(t *testing.T) {
	g, err := New("Memory.Example.com:443", "http://box.test:8760/")
	require.NoError(t, err)
	for _, c := range []struct{ host, origin, site, dest, refusal string }{
		{host: "127.0.0.1:8760"},
		{host: "LOCALHOST:9000", origin: "http://localhost:9000", site: "same-origin"},
		{host: "[::1]:8760"},
		{host: "192.0.2.7:8760"},
		{host: "memory.example.com", origin: "https://memory.example.com"},
		{host: "127.0.0.1:8760", origin: "https://memory.example.com"},
		{host: "box.test:8760", origin: "http://box.test:8760"},
		{host: "localhost:8760", site: "cross-site", dest: "document"},

		{host: "", refusal: "Host"},
		{host: "192.0.2.8:8760", refusal: "Host"},
		{host: "other.example:8760", origin: "http://other.example:8760", refusal: "Host"},
		{host: "localhost.other.example", refusal: "Host"},
		{host: "localhost:8760", origin: "https://other.example", refusal: "Origin"},
		{host: "localhost:8760", origin: "http://localhost:3000", refusal: "Origin"},
		{host: "localhost:8760", origin: "null", refusal: "Origin"},
		{host: "localhost:8760", site: "cross-site", dest: "image", refusal: "cross-site"},
		{host: "localhost:8760", site: "same-site", dest: "iframe", refusal: "same-site"},
	} {
		arrived := context.WithValue(t.Context(), http.LocalAddrContextKey, &net.TCPAddr{IP: net.ParseIP("192.0.2.7"), Port: 8760})
		r := httptest.NewRequestWithContext(arrived, http.MethodGet, "/", nil)
		r.Host = c.host
		for name, value := range map[string]string{"Origin": c.origin, "Sec-Fetch-Site": c.site, "Sec-Fetch-Dest": c.dest} {
			if value != "" {
				r.Header.Set(name, value)
			}
		}
		if c.refusal == "" {
			assert.NoError(t, g.Check(r), "%+v", c)
		} else {
			assert.ErrorContains(t, g.Check(r), c.refusal, "%+v", c)
		}
	}
	for _, name := range []string{"", "*.example.com", "example.com/engrim", "a b"} {
		_, err := New(name)
		assert.ErrorContains(t, err, "is not a host", name)
	}
}
