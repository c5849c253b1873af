package identity

import (
	"crypto/ed25519"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func load(t *testing.T, home string) *Device {
	d, err := Load(home)
	require.NoError(t, err)
	return d
}

func TestRacingLoadsAgree(t *testing.T) {
	home := filepath.Join(t.TempDir(), "new")
	ids := make([]ID, 16)
	var wg sync.WaitGroup
	for i := range ids {
		wg.Go(func() {
			if d, err := Load(home); assert.NoError(t, err) {
				ids[i] = d.ID()
			}
		})
	}
	wg.Wait()
	for _, id := range ids {
		assert.Equal(t, load(t, home).ID(), id)
	}
	info, err := os.Stat(filepath.Join(home, FileName))
	require.NoError(t, err)
	if runtime.GOOS != "windows" {
		assert.Equal(t, os.FileMode(0o600), info.Mode().Perm())
	}
}

func TestKeyFile(t *testing.T) {
	d := load(t, t.TempDir())
	file := string(d.File())
	for _, saved := range []string{"\uFEFF" + file, strings.ReplaceAll(file, "\n", "\r\n"), "\n" + file + "\n\n", strings.TrimSpace(file),
		"# my laptop\n" + strings.Replace(strings.ToLower(file), "\n", " (old laptop)\r  ", 1)} {
		again, err := Parse([]byte(saved))
		require.NoError(t, err)
		assert.Equal(t, d.Card(), again.Card())
	}
	for damaged, want := range map[string]string{
		"":        "not an engrim device key",
		fileTitle: "not an engrim device key",
		strings.Replace(file, "version 1", "version 2", 1): "newer engrim",
		file + d.Secret():  "exactly one key",
		file[:len(file)-9]: "malformed",
	} {
		home := t.TempDir()
		require.NoError(t, os.WriteFile(filepath.Join(home, FileName), []byte(damaged), 0o600))
		_, err := Load(home)
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "AGE-SECRET")
	}
}

func TestACopiedHomeHasAnotherTransportKey(t *testing.T) {
	home, copied := t.TempDir(), t.TempDir()
	d := load(t, home)
	require.NoError(t, os.WriteFile(filepath.Join(copied, FileName), d.File(), 0o600))
	twin := load(t, copied)
	assert.Equal(t, d.ID(), twin.ID())
	assert.Equal(t, d.TransportKey(), load(t, home).TransportKey())
	assert.NotEqual(t, d.TransportKey(), twin.TransportKey())

	public := d.TransportKey().Public().(ed25519.PublicKey)
	id, err := CheckCertificate(d.Certify(public), public)
	require.NoError(t, err)
	assert.Equal(t, d.ID(), id)
	_, err = CheckCertificate(d.Certify(public), twin.TransportKey().Public().(ed25519.PublicKey))
	assert.ErrorIs(t, err, ErrCertificate)
	_, err = CheckCertificate(nil, public)
	assert.ErrorIs(t, err, ErrCertificate)
}

func TestASignatureServesOnePurpose(t *testing.T) {
	d := load(t, t.TempDir())
	signature := d.Sign("one", []byte("message"))
	assert.True(t, d.ID().Verify("one", []byte("message"), signature))
	assert.False(t, d.ID().Verify("other", []byte("message"), signature))
}

func TestALowOrderRecipientIsRefused(t *testing.T) {
	_, err := Card{Recipient: "age1qqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqq5cu47z"}.ParseRecipient()
	assert.ErrorContains(t, err, "low order")
}
