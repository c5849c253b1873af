package redact_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"engrim/node/redact"
)

// FuzzText wants text without secrets left as it is, and a token masked whatever stands around it.
func FuzzText(f *testing.F) {
	f.Add(`password: "a b c d" key is: x`, "postgres://user:pa55word@host/db")
	f.Add("-----BEGIN PRIVATE KEY-----", "curl -u a:b --token=")
	token := "ghp_" + strings.Repeat("a1B2", 9)
	f.Fuzz(func(t *testing.T, before, after string) {
		if got, n := redact.Text(before + after); n == 0 {
			require.Equal(t, before+after, got)
		} else {
			require.Contains(t, got, redact.Mask)
		}
		if got, _ := redact.Text(before + " " + token + " " + after); !strings.Contains(before+after, token) {
			require.NotContains(t, got, token)
		}
	})
}
