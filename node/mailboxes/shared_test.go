package mailboxes

import (
	"errors"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"engrim/node/replica"
	"engrim/store"
)

func TestNoSettingOfATeamBecomesAPath(t *testing.T) {
	db, err := store.Open(filepath.Join(t.TempDir(), "memory.db"))
	require.NoError(t, err)
	defer db.Close()
	team, path := replica.Space{ID: [32]byte{1}}, t.TempDir()
	require.NoError(t, db.Write(func(tx *store.Tx) (err error) {
		team.Local, err = tx.AddSpace("acme", "me")
		for _, key := range []string{"mailbox/relay/x", "mailbox/folder/x", settingOffer + path, hints(team) + path} {
			err = errors.Join(err, tx.Set(team.Local, key, path, time.Now()))
		}
		return err
	}))
	all, err := Book{Store: db}.Of(team)
	require.NoError(t, err)
	require.Len(t, all, 1)
	assert.Equal(t, Offered, all[0].State)
}

func TestNoSettingOfATeamChoosesAnAWSProfile(t *testing.T) {
	db, err := store.Open(filepath.Join(t.TempDir(), "memory.db"))
	require.NoError(t, err)
	defer db.Close()
	team := replica.Space{ID: [32]byte{1}}
	require.NoError(t, db.Write(func(tx *store.Tx) (err error) {
		team.Local, err = tx.AddSpace("acme", "me")
		return errors.Join(err, tx.Set(team.Local, "mailbox/s3/x", "s3://memory/acme?profile=production", time.Now()))
	}))
	all, err := Book{Store: db}.Of(team)
	require.NoError(t, err)
	require.Len(t, all, 1)
	assert.Equal(t, "s3://memory/acme", all[0].Whole())
}
