package mailbox_test

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"engrim/sync/board"
	"engrim/sync/mailbox"
	"engrim/sync/mailbox/kinds"
	"engrim/sync/mailbox/s3"
	_ "engrim/sync/mailbox/s3/bucket"
	"engrim/sync/mailbox/s3/s3test"
)

func init() {
	sites["s3"] = func(t *testing.T) site { return bucketSite(s3test.New(t)) }
	for name := range s3.Own() {
		must(0, os.Unsetenv(name))
	}
	s3.Lend(s3test.Variables(s3test.Writer))
}

func bucketSite(server *s3test.Server) site {
	return site{Address: must(kinds.Parse("s3://" + s3test.Bucket + "/a team/mail?endpoint=" + server.URL)), stored: server.Stored, empty: func() {
		server.With(func() { clear(server.Objects) })
	}}
}

func newBucket(t *testing.T) (*backend, *s3test.Server) {
	server := s3test.New(t)
	return prepared(t, bucketSite(server)), server
}

// signAs is for a test that does not run in parallel.
func signAs(t *testing.T, variables s3.Variables) {
	s3.Lend(variables)
	t.Cleanup(func() { s3.Lend(s3test.Variables(s3test.Writer)) })
}

func packKeys(server *s3test.Server) (keys []string) {
	server.With(func() { keys = slices.Sorted(maps.Keys(server.Objects)) })
	return slices.DeleteFunc(keys, func(key string) bool { return !strings.HasSuffix(key, ".pack") })
}

// refusing has the server fail the next requests of a kind, as many as times.
func refusing(server *s3test.Server, kind string, times int32, status int, code string) {
	var count atomic.Int32
	server.With(func() {
		server.Before = func(got string, w http.ResponseWriter, r *http.Request) bool {
			refuse := got == kind && count.Add(1) <= times
			if refuse {
				s3test.Refuse(w, r, status, code)
			}
			return refuse
		}
	})
}

func TestBucketCostsOneRequestAPackAndOneAnIdleVisit(t *testing.T) {
	b, server := newBucket(t)
	m := paired(t, "a", "b")
	for range 3 {
		m[0].add(slices.Repeat([]string{"small"}, 200)...)
		server.Count()
		m[0].sync(b)
		assert.Equal(t, map[string]int{"list": 1, "PUT": 1}, server.Count())
	}
	id, local := m[1].personal()
	visitor := mailbox.Visitor{Space: id, Device: m[1].Device(), Cache: t.TempDir(), Agreed: func() bool { return true }}
	assert.Equal(t, 600, must(b.Open(visitor).Sync(t.Context(), local, nil)).Received)
	assert.Equal(t, map[string]int{"list": 1, "GET": 3}, server.Count())

	restarted := b.Open(visitor)
	assert.True(t, must(restarted.Sync(t.Context(), local, nil)).Equal)
	assert.Equal(t, map[string]int{"list": 1}, server.Count())

	must(restarted.Stamp(t.Context()))
	require.NoError(t, m[1].WithBoard(id, func(local board.Board) error { return restarted.Swap(t.Context(), local) }))
	assert.Equal(t, map[string]int{"list": 1}, server.Count())
}

func TestPagedListingIsReadToItsEnd(t *testing.T) {
	b, server := newBucket(t)
	m := paired(t, "a", "b")
	server.With(func() { server.PageSize = 2 })
	for i := range 7 {
		m[0].add(fmt.Sprint("record ", i))
		m[0].sync(b)
	}
	assert.Equal(t, 7, m[1].sync(b).Received)

	// Half a listing must not pass for all of it.
	server.With(func() {
		server.Before = func(_ string, w http.ResponseWriter, _ *http.Request) bool {
			fmt.Fprint(w, "<ListBucketResult><IsTruncated>true</IsTruncated></ListBucketResult>")
			return true
		}
	})
	server.Count()
	_, err := m[1].try(b)
	assert.ErrorContains(t, err, "no whole answer")
	assert.Equal(t, map[string]int{"list": 1}, server.Count())
}

func TestBucketThatFailsSaysWhyAndLosesNothing(t *testing.T) {
	for _, c := range []struct {
		kind   string
		times  int32
		status int
		code   string
		want   string
	}{
		{"list", 2, 503, "SlowDown", ""},
		{"GET", 2, 429, "TooManyRequests", ""},
		{"PUT", 2, 400, "IncompleteBody", ""},
		{"PUT", 99, 503, "SlowDown", "is throttling"},
		{"GET", 99, 500, "InternalError", "is failing"},
		{"list", 99, 404, "NoSuchBucket", "does not exist"},
		{"list", 99, 403, "AccessDenied", "s3:ListBucket"},
		{"GET", 99, 403, "AccessDenied", "s3:GetObject"},
		{"PUT", 99, 403, "QuotaExceeded", "is full"},
	} {
		t.Run(fmt.Sprint(c.kind, " ", c.code), func(t *testing.T) {
			t.Parallel()
			b, server := newBucket(t)
			m := paired(t, "a", "b")
			m[0].add("from a")
			m[1].add("from b")
			m[0].sync(b)
			refusing(server, c.kind, c.times, c.status, c.code)
			if _, err := m[1].try(b); c.want == "" {
				require.NoError(t, err)
			} else if assert.ErrorContains(t, err, c.want) {
				assert.NotContains(t, err.Error(), s3test.Writer)
				refusing(server, "", 0, 0, "")
				m[1].sync(b)
			}
			m[0].sync(b)
			m[0].has("from a", "from b")
			m[1].has("from a", "from b")
		})
	}
}

func TestHalfUploadedObjectIsNamedAndItsEntriesAreWrittenAgain(t *testing.T) {
	b, server := newBucket(t)
	m := paired(t, "a", "b")
	m[0].add("survives")
	m[0].sync(b)
	key := packKeys(server)[0]
	server.With(func() { server.Objects[key] = server.Objects[key][:300] })
	m[1].sync(b)
	m[1].has()
	assert.Contains(t, b.last.Note, "incomplete or damaged")
	syncAll(b, m[0], m[1])
	m[1].has("survives")

	server.With(func() { delete(server.Objects, key) })
	m[1].sync(b)
	assert.Empty(t, b.last.Note)
}

func TestUploadWhoseAnswerIsLostAndDownloadThatBreaksOff(t *testing.T) {
	b, server := newBucket(t)
	m := paired(t, "a", "b")
	var puts, gets atomic.Int32
	server.With(func() {
		server.Before = func(kind string, w http.ResponseWriter, r *http.Request) bool {
			switch {
			case kind == "PUT" && puts.Add(1) == 1:
				server.ServeHTTP(httptest.NewRecorder(), r)
			case kind == "GET" && gets.Add(1) == 1:
				w.Header().Set("Content-Length", "9999")
				fmt.Fprint(w, "engrim pack")
				_ = http.NewResponseController(w).Flush()
			default:
				return false
			}
			panic(http.ErrAbortHandler)
		}
	})
	m[0].add("once")
	syncAll(b, m[0], m[1])
	m[1].has("once")
	assert.Empty(t, b.last.Note)
	assert.Len(t, packKeys(server), 1)
}

func TestReadOnlyBucketDeliversAndKeepsWritesWaiting(t *testing.T) {
	b, _ := newBucket(t)
	m := paired(t, "a", "b")
	m[0].add("from a")
	m[0].sync(b)
	signAs(t, s3test.Variables(s3test.Reader))
	require.NoError(t, b.open(m[1].Device(), mailbox.ID{}).Prepare(t.Context()))
	assert.True(t, m[1].sync(b).Equal)
	m[1].add("from b")

	signAs(t, s3test.Variables(s3test.Writer))
	m[0].add("later")
	m[0].sync(b)
	signAs(t, s3test.Variables(s3test.Reader))
	_, err := m[1].try(b)
	require.ErrorIs(t, err, mailbox.ErrReadOnly)
	m[1].has("from a", "from b", "later")

	signAs(t, s3test.Variables(s3test.Writer))
	syncAll(b, m[1], m[0])
	m[0].has("from a", "from b", "later")
}

func TestForgetReachesTheVersionsThatABucketKeeps(t *testing.T) {
	b, server := newBucket(t)
	m := paired(t, "a")
	server.With(func() { server.Versioned = true })
	first := m[0].add("a mistake")
	sealed := m[0].entries()[0]
	second := m[0].add("another")
	m[0].sync(b)
	m[0].forget(first)
	m[0].sync(b)
	assert.NotContains(t, b.stored(), trace(sealed))

	refusing(server, "versions", 99, 403, "AccessDenied")
	m[0].forget(second)
	_, err := m[0].try(b)
	assert.ErrorContains(t, err, "keeps old versions")
}

func TestBucketNamesItsOwnRegion(t *testing.T) {
	server, m := s3test.New(t), paired(t, "a", "b")
	server.With(func() { server.Region = "eu-north-1" })
	m[0].add("moved")
	syncAll(prepared(t, bucketSite(server)), m...)
	m[1].has("moved")
}

func TestTeammatesAddressGetsNoCredentialsAndBeginsNoMailbox(t *testing.T) {
	server, m := s3test.New(t), paired(t, "a")
	at := bucketSite(server)
	id, local := m[0].personal()
	sync := func() error {
		_, err := at.Open(mailbox.Visitor{Space: id, Device: m[0].Device()}).Sync(t.Context(), local, nil)
		return err
	}
	require.ErrorContains(t, sync(), "if you trust it")
	assert.Empty(t, server.Count())

	own := s3test.Variables(s3test.Writer)
	own["AWS_ENDPOINT_URL"] = server.URL
	signAs(t, own)
	require.ErrorContains(t, sync(), "a teammate chose it")
	assert.Empty(t, server.Stored())
	prepared(t, at)
	assert.NoError(t, sync())
}

func TestNamesakeOnAnotherServerGetsNoRecords(t *testing.T) {
	b, _ := newBucket(t)
	other, m := s3test.New(t), paired(t, "a", "b")
	m[0].add("waits")
	s3.Lend(s3.Variables{"AWS_ENDPOINT_URL": other.URL})
	_, err := m[0].try(b)
	assert.ErrorContains(t, err, "where your AWS settings lead")
	assert.ErrorContains(t, b.open(m[0].Device(), mailbox.ID{}).Prepare(t.Context()), "your AWS settings name")
	assert.Empty(t, other.Stored())

	s3.Lend(s3.Variables{})
	syncAll(b, m...)
	m[1].has("waits")
}
