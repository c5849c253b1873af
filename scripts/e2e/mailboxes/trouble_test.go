//go:build netns

package mailboxes

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"engrim/scripts/internal/lab"
)

const (
	wrongPassword = "expired7password"
	readOnly      = "reading works|is still read"
)

// A pair is two members, of whom one meets trouble and the other must still get all that was written.
type pair struct {
	*world
	writer, reader *lab.Machine
	written        []string
}

func onEachPair(t *testing.T, test func(*pair)) {
	onEachServer(t, func(w *world) { test(&pair{world: w, writer: w.member("bartholomew"), reader: w.founder}) })
}

func (p *pair) write(m *lab.Machine) {
	p.written = append(p.written, fmt.Sprint(topic, " number ", len(p.written)))
	m.Add(p.written[len(p.written)-1])
}

// complaint returns what `status` has against the mailbox.
func (p *pair) complaint(m *lab.Machine) (text string) {
	for _, s := range m.Status().Spaces {
		for _, peer := range s.Peers {
			if peer.Kind == "mailbox" {
				text += peer.Error + peer.Note
			}
		}
	}
	return text
}

// fails requires that a write is taken, and that `sync` and `status` then give the cause and a next step.
func (p *pair) fails(cause string) {
	p.t.Helper()
	p.write(p.writer)
	_, err := p.writer.Try("sync")
	require.ErrorContains(p.t, err, "exit status 1")
	complaint := p.complaint(p.writer)
	p.t.Log(complaint)
	assert.Regexp(p.t, "(?i)("+cause+").*[;,] ", complaint)
	assert.ErrorContains(p.t, err, complaint)
	assert.Contains(p.t, p.writer.Run("status"), complaint)
	assert.Contains(p.t, summaries(p.writer, "list"), p.written[len(p.written)-1])
}

// recovers requires that plain syncs bring all to both, and end the complaint.
func (p *pair) recovers() {
	p.t.Helper()
	for _, m := range []*lab.Machine{p.writer, p.reader, p.writer} {
		m.Run("sync")
	}
	for _, m := range []*lab.Machine{p.writer, p.reader} {
		assert.ElementsMatch(p.t, p.written, summaries(m, "list"), m.Name)
		assert.Empty(p.t, p.complaint(m), m.Name)
	}
}

func TestAServerThatTurnsAMachineAway(t *testing.T) {
	onEachPair(t, func(p *pair) {
		p.write(p.reader)
		p.reader.Run("sync")
		p.server.RefuseWrites(true)
		p.fails(readOnly)
		assert.ElementsMatch(p.t, p.written, summaries(p.writer, "list"), "it still reads")
		p.server.RefuseWrites(false)
		p.recovers()

		p.server.LogIn(p.writer, wrongPassword)
		p.fails("credentials")
		p.server.LogIn(p.writer, lab.Password)
		p.recovers()

		throttling := p.server.Throttle()
		p.fails("too many|slow|throttl|limit")
		throttling.End()
		p.recovers()

		ticket := p.founder.Ticket(team, "clementine")
		for _, password := range []string{wrongPassword, lab.Password} {
			assert.Empty(p.t, p.Grep(p.writer.Home+"/.engrim", password))
			assert.NotContains(p.t, ticket, password)
		}
	})
}

func TestAServerThatBreaksOffAWrite(t *testing.T) {
	onEachPair(t, func(p *pair) {
		for _, begin := range []func() *lab.Trouble{p.server.CutUploads, p.server.Crash} {
			trouble := begin()
			p.fails("reach|connect|broke|answer")
			assert.True(p.t, trouble.Met())
			trouble.End()
			p.recovers()
		}

		// Half an object is passed over and named, and its writer makes up for it.
		before := p.server.Files()
		p.write(p.writer)
		p.writer.Run("sync")
		var halved []string
		for name, data := range p.server.Files() {
			if before[name] == nil {
				p.server.Put(name, data[:len(data)/2])
				halved = append(halved, name)
			}
		}
		require.Len(p.t, halved, 1)
		assert.Regexp(p.t, "(?i)not in sync", p.reader.Run("sync"))
		assert.Contains(p.t, p.complaint(p.reader), path.Base(halved[0]))
		p.t.Log(p.complaint(p.reader))
		p.writer.Run("sync")
		p.reader.Run("sync")
		assert.ElementsMatch(p.t, p.written, summaries(p.reader, "list"))
		p.server.Put(halved[0], nil)
		p.recovers()
	})
}

func TestAServerThatLosesWhatItHeld(t *testing.T) {
	onEachPair(t, func(p *pair) {
		// The writer's node remembers the mailbox as it was, and the reader's starts afresh each time.
		p.writer.Node()
		uid, erased := p.deliver(p.writer, topic+" doomedword")
		p.reader.Run("sync")
		rewind := p.server.Backup()
		p.writer.Run("forget", uid, "--yes")
		p.write(p.writer)
		p.writer.Run("sync")
		require.False(p.t, p.offers(erased))

		for _, lose := range []func(){rewind, p.server.Wipe} {
			lose()
			p.write(p.reader)
			p.recovers()
			assert.False(p.t, p.offers(erased), "the forgotten entry is back")
		}
		assert.ElementsMatch(p.t, p.written, summaries(p.member("clementine"), "list"), "the server has it all again")
	})
}

func TestABucketThatListsInPages(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "s3")
	w.deliver(w.founder, known)
	names := slices.Sorted(maps.Keys(w.server.Files()))
	pack := names[slices.IndexFunc(names, func(name string) bool { return strings.HasSuffix(name, ".pack") })]
	// A page has 1,000 keys, and these come before every pack.
	for i := range 1000 {
		w.server.Put(fmt.Sprint(path.Dir(pack), "/-stray", i), []byte{})
	}
	assert.Equal(t, []string{known}, summaries(w.member("bartholomew"), "list"))
	assert.Contains(t, w.server.Requests(), "continuation-token=")
}
