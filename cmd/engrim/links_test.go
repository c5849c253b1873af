package main

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Every hook starts this program, and pays for whatever it links.
func TestServersAreLinkedIntoEngrimdAlone(t *testing.T) {
	out, err := exec.Command("go", "list", "-deps", ".").Output()
	require.NoError(t, err)
	require.Contains(t, strings.Fields(string(out)), "engrim/node")
	for name := range strings.FieldsSeq(string(out)) {
		assert.NotRegexp(t, `^engrim/hosts/(api|web|proxy)$|/huma/|libp2p|memberlist|prometheus|/aws/`, name)
	}
}
