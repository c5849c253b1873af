package packs

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"path"
	"slices"
	"strings"

	"golang.org/x/crypto/cryptobyte"

	"engrim/sync/mailbox"
	"engrim/sync/mailbox/internal/ledger"
	"engrim/sync/reconcile"
)

const (
	packMagic   = "engrim pack\n"
	packVersion = 1
	packSuffix  = ".pack"
	saltSize    = 16
	// fullPack is the size at which a pack is closed. One more item always fits
	// below maxPack, the size of the largest file that is read.
	fullPack = 4 << 20
	maxPack  = 8 << 20
	// maxItems is more than maxPack holds of the smallest real item.
	maxItems = 1 << 16
	// maxGeneration leaves room for a successor of any pack that is accepted.
	maxGeneration = 1 << 62
)

var (
	errDamaged = errors.New("incomplete or damaged")
	errAwaited = errors.New("a placeholder, or still being copied")
	errNewer   = errors.New("from a newer engrim")
)

// An item is a roster record or an entry.
type item struct {
	kind reconcile.Kind
	body []byte
	// offset is where body starts in the pack that it was read from.
	offset int
}

// encodePack returns a pack's bytes. The salt gives each pack a name that was
// never used before, so no deletion that is still on its way can hit it.
func encodePack(space mailbox.ID, generation uint64, items []item) []byte {
	salt := make([]byte, saltSize)
	_, _ = rand.Read(salt) // it never fails
	out := slices.Concat([]byte(packMagic), []byte{packVersion}, space[:], salt)
	out = binary.BigEndian.AppendUint64(out, generation)
	for _, it := range items {
		size := len(it.body)
		out = append(append(out, byte(it.kind), byte(size>>16), byte(size>>8), byte(size)), it.body...)
	}
	return out
}

// decodePack reads a file whose name gives hash. The items point into data.
func decodePack(space, hash mailbox.ID, data []byte) (generation uint64, items []item, err error) {
	rest, ok := bytes.CutPrefix(data, []byte(packMagic))
	if !ok || len(rest) == 0 || sha256.Sum256(data) != hash {
		return 0, nil, errDamaged
	}
	if rest[0] > packVersion {
		return 0, nil, errNewer
	}
	in := cryptobyte.String(rest[1:])
	var of mailbox.ID
	if rest[0] != packVersion || !in.CopyBytes(of[:]) || of != space || !in.Skip(saltSize) || !in.ReadUint64(&generation) || generation > maxGeneration {
		return 0, nil, errDamaged
	}
	for !in.Empty() {
		var it item
		if len(items) == maxItems || !in.ReadUint8((*uint8)(&it.kind)) || it.kind > reconcile.Entries ||
			!in.ReadUint24LengthPrefixed((*cryptobyte.String)(&it.body)) {
			return 0, nil, errDamaged
		}
		it.offset = len(data) - len(in) - len(it.body)
		items = append(items, it)
	}
	return generation, items, nil
}

func packName(hash mailbox.ID) string { return hex.EncodeToString(hash[:]) + packSuffix }

// HashIn returns the hash that a pack's name starts with. Conflict copies keep
// that start; the files that a copying program is still writing are left out.
func HashIn(name string) (hash mailbox.ID, ok bool) {
	name = strings.ToLower(name)
	digits := hex.EncodedLen(len(hash))
	unfinished := []string{".tmp", ".temp", ".part", ".partial", ".download", ".crdownload", ".filepart", ".!sync"}
	if len(name) < digits || !strings.Contains(name, packSuffix) || slices.Contains(unfinished, path.Ext(name)) {
		return hash, false
	}
	_, err := hex.Decode(hash[:], []byte(name[:digits]))
	return hash, err == nil
}

// A pack is what is remembered of one file.
type pack struct {
	File
	generation uint64
	records    map[mailbox.ID][]byte
	entries    []ledger.Label
	junk       bool  // it holds items that are no entries of the space
	problem    error // why the file cannot be used
}

// compareRank is an order on which all devices agree. A file is deleted only
// when files of higher rank hold all that it should, so however deletions cross
// in flight, the highest copy of an item survives.
func compareRank(a, b *pack) int {
	// A conflict copy has a longer name than its original, and so ranks below it.
	return cmp.Or(cmp.Compare(a.generation, b.generation), bytes.Compare(a.Hash[:], b.Hash[:]),
		cmp.Compare(len(b.Name), len(a.Name)), cmp.Compare(b.Name, a.Name))
}
