package s3

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAddressHasOneSpelling(t *testing.T) {
	for typed, want := range map[string]string{
		"s3://memory":          "s3://memory",
		"S3://memory//a/b c//": "s3://memory/a/b c",
		"s3://memory/a?region=auto&endpoint=HTTPS://S3.example.com:9000/": "s3://memory/a?endpoint=https://s3.example.com:9000&region=auto",
		"s3://memory/a?profile=my+work":                                   "s3://memory/a?profile=my+work",
	} {
		a, err := Kind{}.Parse(typed)
		require.NoError(t, err, typed)
		assert.Equal(t, want, a.Whole())
		assert.NotContains(t, a.String()+a.ID(), "work")
	}
}

func TestFaultyAddressIsRefusedAndNotQuoted(t *testing.T) {
	for typed, want := range map[string]string{
		"s3://":                                              "no bucket's name",
		"s3://host:9000/hunter2":                             "AWS_ENDPOINT_URL",
		"s3://KEY:hunter2@memory/a":                          "no credentials",
		"s3://memory/a/../hunter2":                           "a prefix is",
		"s3://memory/hunter2\n":                              "a prefix is",
		"s3://memory/" + strings.Repeat("x", maxPrefix):      "a prefix is",
		"s3://memory?secret=hunter2":                         "can only end in",
		"s3://memory?endpoint=https://a:hunter2@example.com": "without credentials",
		"s3://memory?endpoint=example.com":                   "http[s]://",
	} {
		_, err := Kind{}.Parse(typed)
		require.ErrorContains(t, err, want, typed)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}

func TestNodeGoesByTheLastCommand(t *testing.T) {
	keys := Variables{"AWS_ACCESS_KEY_ID": "a", "AWS_ENDPOINT_URL": "http://a"}
	for name, c := range map[string]struct {
		own      Variables
		commands []Variables
		want     []Variables
	}{
		"credentials replace all":     {keys, []Variables{{"AWS_PROFILE": "b"}}, []Variables{{"AWS_PROFILE": "b"}}},
		"keys stay with their server": {Variables{}, []Variables{keys, {}}, []Variables{keys, {}}},
		"an endpoint alone passes":    {Variables{}, []Variables{{"AWS_ENDPOINT_URL": "http://b"}, {}}, []Variables{{}}},
		"so does the node's own":      {Variables{"AWS_ENDPOINT_URL": "http://b", "AWS_CA_BUNDLE": "c"}, []Variables{{}}, []Variables{{"AWS_CA_BUNDLE": "c"}}},
	} {
		lent.kept, lent.bare = c.own.without(), nil
		for _, command := range c.commands {
			Lend(command)
		}
		got, _ := Lent(Location{})
		assert.Equal(t, c.want, got, name)
	}
}
