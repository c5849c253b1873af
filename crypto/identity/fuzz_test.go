package identity

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const fuzzSecret = "AGE-SECRET-KEY-15PUMESUAJFMH068QHR6XQ49EZE24A3C98EKCUC5684ECMA7U0WVQQ80LL2"

// FuzzKeyFile wants a key file to give the key that it holds or an error, and
// the error to keep the key to itself.
func FuzzKeyFile(f *testing.F) {
	f.Add(fileTitle + "1\n" + fuzzSecret + "\n")
	f.Add("\ufeff\r\n# my laptop\r\n" + fileTitle + "1 \r\n\r\n  " + strings.ToLower(fuzzSecret))
	f.Add(fileTitle + fuzzSecret)
	f.Fuzz(func(t *testing.T, file string) {
		d, err := Parse([]byte(file))
		if err != nil {
			require.NotContains(t, strings.ToUpper(err.Error()), fuzzSecret[16:32])
			return
		}
		require.Contains(t, strings.ToUpper(file), d.Secret())
		again, err := Parse(d.File())
		require.NoError(t, err)
		require.Equal(t, d.Card(), again.Card())
	})
}
