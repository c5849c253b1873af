package main

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTargets(t *testing.T) {
	chosen, err := parseTargets("Linux/arm64, windows/amd64,linux/arm64")
	require.NoError(t, err)
	assert.Equal(t, []target{{"linux", "arm64"}, {"windows", "amd64"}}, chosen)
	_, err = parseTargets("macos")
	assert.ErrorContains(t, err, "darwin/arm64")
}

func TestNoticesAreThoseInAndAboveLinkedPackages(t *testing.T) {
	outside := t.TempDir()
	root := filepath.Join(outside, "module")
	for _, name := range []string{"../LICENSE", "LICENSE.md", "SQLITE-LICENSE", "license.go", "README", "a/NOTICE.txt", "a/b/COPYING", "unused/LICENSE"} {
		path := filepath.Join(root, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
		require.NoError(t, os.WriteFile(path, nil, 0o600))
	}
	files, err := module{root, []string{filepath.Join(root, "a", "b")}}.notices()
	require.NoError(t, err)
	assert.Equal(t, []string{"LICENSE.md", "SQLITE-LICENSE", "a/NOTICE.txt", "a/b/COPYING"}, files)
}

func TestWindowsGetsAZipAndNoDeb(t *testing.T) {
	when := time.Date(2026, 1, 2, 3, 4, 6, 0, time.UTC)
	r := &release{version: "2.1.0", when: when}
	packages, err := r.pack(target{"windows", "arm64"}, []file{{name: "engrim.exe", program: true, data: []byte("MZ")}})
	require.NoError(t, err)
	require.Len(t, packages, 1)
	assert.Equal(t, "engrim_2.1.0_windows_arm64.zip", packages[0].name)
	archive, err := zip.NewReader(bytes.NewReader(packages[0].data), int64(len(packages[0].data)))
	require.NoError(t, err)
	require.Len(t, archive.File, 1)
	assert.WithinDuration(t, when, archive.File[0].Modified, 0)
	data, err := fs.ReadFile(archive, "engrim_2.1.0_windows_arm64/engrim.exe")
	require.NoError(t, err)
	assert.Equal(t, "MZ", string(data))
}
