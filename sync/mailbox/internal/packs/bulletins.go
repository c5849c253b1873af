package packs

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"strings"

	"engrim/crypto/entry"
	"engrim/crypto/identity"
	"engrim/crypto/roster"
	"engrim/sync/board"
)

const (
	dirPrefix       = "engrim-"
	bulletinsPrefix = "engrim-bulletins-"
)

// BulletinsOf returns the directory of the packs whose bulletins lie under dir, if any do.
func BulletinsOf(dir string) (packs string, ok bool) {
	space, ok := strings.CutPrefix(dir, bulletinsPrefix)
	return dirPrefix + space, ok
}

func (m *Mailbox) openBulletins(ctx context.Context) (Files, error) {
	return m.store.Open(ctx, bulletinsPrefix+hex.EncodeToString(m.Space[:8]))
}

// dropBulletins is for a space in which nobody posts any more.
func (m *Mailbox) dropBulletins(ctx context.Context) error {
	files, err := m.openBulletins(ctx)
	if err != nil {
		return err
	}
	defer files.Close()
	found, err := files.List()
	for _, f := range found.Packs {
		err = cmp.Or(err, files.Remove(f.Name))
	}
	return cmp.Or(err, files.Commit())
}

// Swap keeps each bulletin in a file that is named like a pack, apart from the packs. It deletes one
// only when a later one of its device is there, or that device was removed.
func (m *Mailbox) Swap(ctx context.Context, local board.Board) error {
	files, err := m.openBulletins(ctx)
	if err != nil {
		return err
	}
	defer files.Close()
	found, err := files.List()
	if err != nil {
		return err
	}
	read, there := map[File]entry.Bulletin{}, map[identity.ID]uint64{}
	var news [][]byte
	for _, f := range found.Packs {
		b, known := m.bulletins[f]
		if !known {
			data, err := files.Read(f.Name, entry.MaxBulletin)
			if isOutage(err) {
				return err
			} else if err != nil || sha256.Sum256(data) != f.Hash {
				continue // it has gone, or is not whole yet
			}
			if b, err = entry.ParseBulletin(data); err != nil {
				continue
			}
			news, b.Bytes = append(news, data), nil
		}
		// One whose signer's admission has yet to arrive is read again.
		if local.Keeps(b) {
			read[f], there[b.Signer] = b, max(there[b.Signer], b.Serial)
		} else if local.Roster.Access(b.Signer) == roster.Former {
			found.Litter = append(found.Litter, f.Name)
		}
	}
	held, err := local.Take(news...)
	if err != nil {
		return err
	}
	m.bulletins = read
	for _, b := range held {
		if b.Serial > there[b.Signer] {
			if _, err := files.Write(packName(sha256.Sum256(b.Bytes)), b.Bytes); err != nil {
				return err
			}
			there[b.Signer] = b.Serial
		}
	}
	for f, b := range read {
		if b.Serial < there[b.Signer] {
			found.Litter = append(found.Litter, f.Name)
		}
	}
	for _, name := range found.Litter {
		if err := files.Remove(name); err != nil {
			return err
		}
	}
	return files.Commit()
}
