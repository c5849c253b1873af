package mailbox_test

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"engrim/sync/mailbox"
	"engrim/sync/mailbox/s3/s3test"
)

// A bucket refuses each file, and Git all of a visit's at its end.
var lockable = map[string]func(*testing.T) (_ site, lock func(bool)){
	"s3": func(t *testing.T) (site, func(bool)) {
		server := s3test.New(t)
		return bucketSite(server), func(locked bool) {
			server.With(func() {
				server.Before = func(_ string, w http.ResponseWriter, r *http.Request) bool {
					refuse := locked && r.Method != http.MethodGet
					if refuse {
						s3test.Refuse(w, r, http.StatusForbidden, "AccessDenied")
					}
					return refuse
				}
			})
		}
	},
	"git": func(t *testing.T) (site, func(bool)) {
		dir := newRepository(t)
		require.NoError(t, os.Mkdir(filepath.Join(dir, "hooks"), 0o700))
		return gitSite(t, dir), func(locked bool) {
			script := fmt.Sprintf("#!/bin/sh\nexec %t\n", !locked)
			require.NoError(t, os.WriteFile(filepath.Join(dir, "hooks", "pre-receive"), []byte(script), 0o700))
		}
	},
}

func TestAReadOnlyMailboxDeliversAndCountsWhatIsUnsent(t *testing.T) {
	for name, setUp := range lockable {
		t.Run(name, func(t *testing.T) {
			s, lock := setUp(t)
			b, m := prepared(t, s), paired(t, "a", "b")
			gone := m[0].add("to be forgotten")
			syncAll(b, m...)
			m[0].add("news")
			m[0].sync(b)
			unsent := func(want int) {
				t.Helper()
				_, err := m[1].try(b)
				unwritten, fetched := errors.AsType[mailbox.Unwritten](err)
				require.True(t, fetched, "%v", err)
				assert.ErrorIs(t, err, mailbox.ErrReadOnly)
				assert.Equal(t, want, unwritten.Unsent)
				assert.False(t, b.last.Equal)
				assert.Zero(t, b.last.Sent)
			}

			lock(true)
			m[1].add("one", "two")
			unsent(2)
			m[1].has("to be forgotten", "news", "one", "two")
			m[1].forget(gone)
			unsent(3)
			for i := range 8 { // more than a pack holds
				m[1].add(fmt.Sprint(i, strings.Repeat(" ", 700_000), "."))
			}
			unsent(11)

			lock(false)
			assert.Equal(t, 11, m[1].sync(b).Sent)
			m[0].sync(b)
			assert.Len(t, m[0].summaries(), 11)
		})
	}
}
