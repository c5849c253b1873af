//go:build netns

package lan

import (
	"fmt"
	"testing"
	"time"
)

// BenchmarkWriteAfterRestart kills one of two nodes, at each stage of a round, starts it again,
// and times a write on either. On a LAN they talk QUIC, which tells nobody of a death.
func BenchmarkWriteAfterRestart(b *testing.B) {
	_, _, hosts := network(b, 2)
	victim := hosts[0].Node()
	hosts[1].Node()
	pairByCode(b, hosts[0], hosts[1])
	writes := []func() time.Duration{watch(b, hosts[0], hosts[1:]), watch(b, hosts[1], hosts[:1])}
	var times []time.Duration
	for i := range 60 {
		hosts[i/2%2].Add(fmt.Sprint("before ", i))
		time.Sleep(time.Duration(i) * time.Millisecond / 2)
		victim.Kill()
		victim = hosts[0].Node()
		times = append(times, writes[i%2]())
	}
	report(b, times)
}
