package transcript_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"engrim/hosts/internal/transcript"
	"engrim/node/redact"
)

func TestACommandsArgumentsAreSpelledSoThatTheyCanBeMasked(t *testing.T) {
	text, _ := redact.Text(transcript.NewCall("1", "run", []byte(`{"argv": ["curl", "-u", "me:Zq7rT2xLw9", "example.com"]}`)).Text())
	require.Equal(t, "run\nargv: curl -u me:[redacted] example.com", text)
}
