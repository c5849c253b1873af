package guard

import (
	"cmp"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAnotherAccountIsRefused(t *testing.T) {
	client := cmp.Or(os.Getuid(), 12345) // root is never refused, so it gives its socket away
	verdicts := make(chan error, 2)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		verdicts <- OnlyUser(r, client)
		verdicts <- OnlyUser(r, client+1)
	}))
	defer server.Close()
	dialer := net.Dialer{Control: func(_, _ string, c syscall.RawConn) error {
		return c.Control(func(fd uintptr) { assert.NoError(t, syscall.Fchown(int(fd), client, -1)) })
	}}
	res, err := (&http.Client{Transport: &http.Transport{DialContext: dialer.DialContext}}).Get(server.URL)
	require.NoError(t, err)
	defer res.Body.Close()
	assert.NoError(t, <-verdicts)
	assert.ErrorContains(t, <-verdicts, "another account")
}
