package node

import (
	"cmp"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"

	"filippo.io/age"

	"engrim/node/bin"
	"engrim/node/config"
	"engrim/node/control"
	"engrim/node/handover"
	"engrim/node/internal/invalid"
	"engrim/node/journal"
	"engrim/node/record"
	"engrim/node/replica"
	"engrim/node/request"
	"engrim/node/transfer"
	"engrim/store"
)

// Forget asks that a record be erased.
type Forget struct {
	One
	Seen
	Writing
}

// Forgotten says what forgetting a record did, and what it left behind.
type Forgotten struct {
	Gone
	Events    int      `json:"events" doc:"How many events in this machine's log still quote it; engrim prune --quoting deletes them"`
	Backups   []string `json:"backups" doc:"The backups on this machine that still hold it"`
	Copies    []Kin    `json:"copies" doc:"The uids of the records that may be its copy in a team, or its original, and that stay"`
	Originals []Kin    `json:"originals" doc:"The uid of the personal record that it was copied from, which was forgotten too"`
	Exports   []string `json:"exports" doc:"The exported files that still hold it"`

	ID         int64      `json:"id"`
	Binned     bool       `json:"binned" doc:"It can be restored"`
	Unscrubbed bool       `json:"-"` // a reader kept its text in the write-ahead log; the next write clears it
	Relays     []Stranded `json:"-"`
	Proxied    bool       `json:"-"` // the proxy keeps conversations, which may have been given it
}

// Gone names a record that was forgotten.
type Gone struct {
	UID string `json:"uid"`
}

// Kin is a record that sharing made from a forgotten one, or the reverse. JSON gives its uid.
type Kin struct {
	ID         int64
	UID, Space string
}

// MarshalText implements encoding.TextMarshaler.
func (k Kin) MarshalText() ([]byte, error) { return []byte(k.UID), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (k *Kin) UnmarshalText(uid []byte) error { k.UID = string(uid); return nil }

func kin(records []store.Record) []Kin {
	all := []Kin{}
	for _, r := range records {
		all = append(all, Kin{r.ID, r.UID.String(), r.SpaceName})
	}
	return all
}

// Stranded names a relay that may hold the entries of a space that was replaced.
type Stranded struct{ Relay, Space string }

// Forget erases a record, here and on every replica. Each keeps it in its bin for a while.
func (n *Node) Forget(req Forget) (Forgotten, error) {
	all, err := n.ForgetAll([]request.ID{req.ID}, req)
	if len(all) == 0 {
		return Forgotten{}, err
	}
	return all[0], err
}

// ForgetAll erases some records, unless one is unknown or may not be forgotten, and pays for one scrub.
// Should it fail later still, it returns those that went before. Among many, it reports on those in the bin again.
func (n *Node) ForgetAll(ids []request.ID, req Forget) (all []Forgotten, err error) {
	if n, _, err = n.In(req.Writing); err != nil {
		return nil, err
	}
	ids, binned, err := n.lessBinned(ids)
	if err != nil {
		return nil, err
	}
	defer n.home.Erasing(len(ids) + len(binned))()
	var erased [][]store.Remnant // for each of all
	gone, projects := map[int64]bool{}, map[string]bool{}
	may := func(tx *store.Tx, r store.Record) error {
		return cmp.Or(record.NeedMember(tx, r.Space, "forget"), n.by.Certain().NeedPerson(tx, "forgetting a record", r.Project), record.CheckSeen(tx, r, req.Version))
	}
	done, failure := n.changeAll(ids, may, func(tx *store.Tx, r store.Record) error {
		f, remnants, err := n.erase(tx, r)
		all, erased, projects[r.Project] = append(all, f), append(erased, remnants), true
		return err
	})
	if all, erased = all[:done], erased[:done]; done == 0 && failure != nil {
		return nil, failure
	}
	for _, r := range binned {
		f := Forgotten{Gone: Gone{r.UID.String()}, ID: r.ID, Originals: kin(nil), Copies: kin(nil)}
		all, erased, projects[r.Project] = append(all, f), append(erased, []store.Remnant{r}), true
	}
	if len(all) == 0 {
		return nil, fmt.Errorf("%w: it has been forgotten meanwhile", invalid.ErrNotFound)
	}
	defer control.Wake(n.home.Config.Home)
	for _, f := range all {
		for _, k := range append([]Kin{{ID: f.ID}}, f.Originals...) {
			gone[k.ID] = true
		}
	}
	for i := range all {
		all[i].Copies = slices.DeleteFunc(all[i].Copies, func(c Kin) bool { return gone[c.ID] })
	}
	err = cmp.Or(n.survey(all, erased), n.bin.Expire())
	if m, err := n.Projects.Naming(); err == nil {
		for project := range projects {
			n.Journal.RefreshReview(m.Project(project, ""))
		}
	}
	if err := n.store.Scrub(); errors.Is(err, store.ErrLocked) {
		for i := range all {
			all[i].Unscrubbed = true
		}
	} else if err != nil {
		return all, fmt.Errorf("the record is forgotten, but its text may remain in the file's free space: %w", err)
	}
	if err != nil && failure == nil {
		return all, fmt.Errorf("the record is forgotten, but the search for what still holds its text failed: %w", err)
	}
	return all, failure
}

// erase forgets r and its personal original. The last of the remnants is r's.
func (n *Node) erase(tx *store.Tx, r store.Record) (f Forgotten, erased []store.Remnant, err error) {
	copies, err1 := record.CopiesOf(tx, r)
	originals, err2 := bin.OriginalsOf(tx, r)
	if err := cmp.Or(err1, err2); err != nil {
		return f, nil, err
	}
	f.ID, f.UID, f.Originals, f.Copies = r.ID, r.UID.String(), kin(originals), kin(copies)
	for _, r := range append(originals, r) {
		was, err := n.bin.Erase(tx, r)
		if err != nil {
			return f, nil, err
		}
		erased = append(erased, was)
	}
	return f, erased, nil
}

// survey looks for what still holds the text of the erased records. Each of all has its own last among its remnants.
func (n *Node) survey(all []Forgotten, erased [][]store.Remnant) error {
	named := make([]store.Remnant, len(all))
	for i := range all {
		named[i] = erased[i][len(erased[i])-1]
	}
	exports, err1 := n.Transfer.ForgottenExports()
	err2 := n.bin.NoteQuotes(named)
	echoes, err3 := n.store.CountEchoes()
	backups, err4 := n.Transfer.Backups()
	_, absent := os.Stat(config.ProxyDir(n.home.Config.Home))
	for i := range all {
		f := &all[i]
		graves, err := n.store.Graves(store.GraveFilter{UID: named[i].UID, Binned: true}, 1)
		if err != nil {
			return err
		}
		f.Binned, f.Events, f.Proxied, f.Exports, f.Backups = len(graves) > 0, echoes[named[i].UID], absent == nil, []string{}, []string{}
		for _, r := range erased[i] {
			f.Exports, f.Backups = append(f.Exports, exports[r.UID]...), append(f.Backups, backups.Holding(r)...)
			if relays, err := n.stranded(r.Record); err == nil { // without a key there is no replica to ask
				f.Relays = append(f.Relays, relays...)
			}
		}
		slices.Sort(f.Exports)
		slices.Sort(f.Backups)
		f.Exports, f.Backups = slices.Compact(f.Exports), slices.Compact(f.Backups)
	}
	return cmp.Or(err1, err2, err3, err4)
}

// stranded lists the relays of a record's space, with each space that was replaced in its lifetime.
// Other mailboxes need no naming: a sync erases there.
func (n *Node) stranded(of store.Record) (all []Stranded, err error) {
	r, err := n.home.Replica()
	if err != nil {
		return nil, err
	}
	replaced, err := r.Replaced(of.Space, of.Born)
	if len(replaced) == 0 {
		return nil, err
	}
	spaces, err := r.Spaces()
	i := slices.IndexFunc(spaces, func(s replica.Space) bool { return s.Local == of.Space && !s.Transient })
	if i < 0 {
		return nil, err
	}
	boxes, err := n.home.Mailboxes().Of(spaces[i])
	for _, m := range boxes {
		for _, id := range replaced {
			if !m.Kind.Traits().Erases {
				all = append(all, Stranded{m.Place, hex.EncodeToString(id[:8])})
			}
		}
	}
	return all, err
}

// keeper reads the device's key once for a transaction, since that costs more than encrypting to it.
func (n *Node) keeper() store.Keeper {
	to := sync.OnceValues(func() (age.Recipient, error) {
		device, err := n.home.Device()
		if err != nil {
			return nil, err
		}
		return device.Card().ParseRecipient()
	})
	return func(tx *store.Tx, r store.Remnant, seq int64) error {
		return cmp.Or(n.bin.Bury(tx, r, seq, to), journal.DropMentions(tx, r), handover.DropEchoes(tx, r), transfer.BarImports(tx, r))
	}
}
