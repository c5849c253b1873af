package status

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestVerdict(t *testing.T) {
	level, behind := Peer{Name: "level", InSync: true}, Peer{Name: "behind", heard: true}
	for name, c := range map[string]struct {
		inSync bool
		peers  []Peer
		want   Verdict
		names  []string
	}{
		"nobody":                          {true, nil, Alone, nil},
		"one was never met":               {true, []Peer{level, {Name: "new"}}, InSync, []string{"new"}},
		"one goes by a mailbox":           {true, []Peer{level, {Name: "far", heard: true, ViaMailbox: true}}, Posted, []string{"far"}},
		"one has the changes":             {false, []Peer{level, behind}, Partly, []string{"behind"}},
		"one may have got them from that": {false, []Peer{level, {Name: "far", heard: true, away: true}}, PassedOn, []string{"far"}},
		"none has the changes":            {false, []Peer{behind}, OutOfSync, nil},
		"a mailbox may hold what is new":  {false, []Peer{level, {Name: "box", Kind: PeerMailbox}}, OutOfSync, nil},
	} {
		verdict, names := Report{Paired: true, InSync: c.inSync, Spaces: []Space{{InSync: c.inSync, Peers: c.peers}}}.Verdict()
		assert.Equal(t, c.want, verdict, name)
		assert.Equal(t, c.names, names, name)
	}
}
