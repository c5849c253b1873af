package replica

import (
	"encoding/json"
	"strings"
	"testing"
	"testing/cryptotest"

	"github.com/stretchr/testify/require"

	"engrim/crypto/identity"
	"engrim/crypto/roster"
	"engrim/store"
)

// FuzzTeamTicket wants a ticket's payload to mean one thing.
func FuzzTeamTicket(f *testing.F) {
	f.Add(ticket{Invitation: roster.Invitation{Holder: must(identity.Generate())}}.encode())
	f.Add([]byte{ticketVersion + 1})
	f.Fuzz(func(t *testing.T, b []byte) {
		if got, err := decodeTicket(b); err == nil {
			require.Equal(t, b, got.encode())
		}
	})
}

// FuzzGreeting is either side of a pairing, once the code is proved. Whatever
// it says, this device keeps its records and can pair with an honest one.
func FuzzGreeting(f *testing.F) {
	f.Add(true, `{"version":1,"card":CARD,"name":"laptop"}`)
	f.Add(true, `{"version":1,"card":CARD,"name":"\u001b[2J","space":OTHER,"retired":[SPACE],"lost":[ME],"devices":[PEER,ME]}`)
	f.Add(false, `{"version":1,"card":CARD,"space":OTHER,"admitted":true,"records":["AAAA",null]}`)
	f.Add(false, `{"version":1,"card":{"id":PEER,"recipient":"age1"},"space":SPACE}`)
	f.Add(false, `{"version":1,"card":CARD,"admitted":true}`)
	f.Fuzz(func(t *testing.T, inviting bool, message string) {
		cryptotest.SetGlobalRandom(t, 1)
		clock, peer := newClock(), must(identity.Generate())
		m := clock.machine(t, "desk")
		require.NoError(t, m.Found())
		m.add("kept")
		quoted := func(v any) string { return string(must(json.Marshal(v))) }
		message = strings.NewReplacer("CARD", quoted(peer.Card()), "PEER", quoted(peer.ID()), "ME", quoted(m.Device()),
			"SPACE", quoted(m.circle(store.Personal).id()), "OTHER", quoted(strings.Repeat("ab", 32))).Replace(message)
		var err error
		if inviting {
			_, err = m.Admit(peer.ID(), []byte(message))
		} else {
			err = m.Adopt(peer.ID(), []byte(message))
		}
		if err != nil {
			require.Len(t, m.circle(store.Personal).roster.Seats(), 1, "a refusal admits nobody")
			return
		}
		honest := clock.machine(t, "laptop")
		m.pair(honest)
		honest.has("kept")
	})
}
