package mailboxes

import (
	"context"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"engrim/node/replica"
	"engrim/store"
	"engrim/sync/mailbox"
	"engrim/sync/mailbox/folder"
	"engrim/sync/mailbox/git"
	"engrim/sync/mailbox/kinds"
)

const (
	settingOffer = "mailbox/offered/" // of a team, + a folder's last name
	localChoice  = "mailbox/folder/"  // + owner + "/" + a path: one of the three below

	added    = "added"
	adopted  = "adopted" // from a hint, and for as long as that stands
	declined = "declined"
)

// ErrNoPath means that an empty text was given for a mailbox.
var ErrNoPath = errors.New("the path is empty; name a folder or an address")

// Parse reads an address that the user typed. A path becomes absolute.
func (b Book) Parse(typed string) (a mailbox.Address, err error) {
	if strings.TrimSpace(typed) == "" {
		return a, ErrNoPath
	}
	if (git.Kind{}).Claims(typed) {
		return git.Typed(typed, b.UserHome)
	} else if git.Unmarked(typed) {
		return a, errors.New("if that is a Git remote, put git+ before it; a bucket is s3://BUCKET/PREFIX, and a relay's address starts with engrim://")
	}
	if a, err = b.Expand(typed); err == nil && a.Local() {
		a.Place, err = filepath.Abs(a.Place)
	} else if kind, ok := a.Kind.(mailbox.Completer); ok && err == nil {
		return kind.Complete(a)
	}
	return a, err
}

// Suggest returns a mailbox that whoever works on the project in a folder can reach already: its Git remote.
func Suggest(ctx context.Context, folder string) (mailbox.Address, bool) {
	return git.Origin(ctx, folder)
}

// Portable writes an address for another machine: without its secret, and so that a path fits another home folder.
func (b Book) Portable(a mailbox.Address) string {
	if !a.Local() {
		return a.String()
	}
	if rest, err := filepath.Rel(b.UserHome, a.Place); err == nil && filepath.IsLocal(rest) {
		return "~/" + filepath.ToSlash(rest)
	}
	return filepath.ToSlash(a.Place)
}

// Expand undoes [Book.Portable].
func (b Book) Expand(text string) (mailbox.Address, error) {
	a, err := kinds.Parse(text)
	if err != nil || !a.Local() {
		return a, err
	}
	if rest, ok := strings.CutPrefix(a.Place+"/", "~/"); ok && b.UserHome != "" {
		a.Place = filepath.Join(b.UserHome, filepath.FromSlash(rest))
	}
	a.Place = filepath.Clean(filepath.FromSlash(a.Place))
	return a, nil
}

// paths lists the folders that this machine has chosen or has a hint of, or else those that teammates offer.
func (b Book) paths(s replica.Space, hinted []mailbox.Address) (all []Mailbox, err error) {
	chosen, err := b.Store.Locals(localChoice + owner(s))
	if err != nil {
		return nil, err
	}
	states := map[string]State{}
	for _, a := range hinted {
		switch {
		case !a.Local(), chosen[a.Place] == declined:
		case chosen[a.Place] == adopted:
			states[a.Place] = InUse
		default:
			states[a.Place] = Elsewhere
		}
	}
	for path, choice := range chosen {
		if choice == added {
			states[path] = InUse
		}
	}
	if len(states) == 0 {
		var offers map[string]string
		offers, err = b.Store.Settings(s.Local, settingOffer)
		for name := range offers {
			states[name] = Offered
		}
		delete(states, "")
	}
	for _, path := range slices.Sorted(maps.Keys(states)) {
		all = append(all, Mailbox{folder.At(path), states[path]})
	}
	return all, err
}

func (b Book) choose(s replica.Space, a mailbox.Address, choice string) error {
	return b.Store.SetLocal(localChoice+owner(s)+a.Place, choice)
}

const (
	localTeam = "mailbox/team/" // + owner: the id that the team had when it was last tended
	// Of the personal space, + a team's id: the hints of the team before it were carried over.
	settingCarried = "mailbox/carried/"
)

// carryOver gives a team that was founded anew the folder hints of the one before.
// The device that added a folder would hint at it again, but may be the one that was lost.
func (b Book) carryOver(s replica.Space) error {
	if s.Transient || s.Local == store.Personal {
		return nil
	}
	id := s.ID.String()
	former, err := b.Store.Local(localTeam + owner(s))
	if err != nil || former == id {
		return err
	}
	return b.Store.Write(func(tx *store.Tx) error {
		// A device that follows late must not bring back a folder that was removed since.
		carried, err1 := tx.Setting(store.Personal, settingCarried+id)
		hinted, err2 := tx.Settings(store.Personal, settingHint+former+"/")
		err := errors.Join(err1, err2, tx.SetLocal(localTeam+owner(s), id))
		if carried != "" || len(hinted) == 0 {
			return err
		}
		for hint := range hinted {
			if a, bad := b.Expand(hint); bad == nil && a.Local() { // the team's own settings name the others
				err = errors.Join(err, tx.Set(store.Personal, hints(s)+hint, "1", time.Now()))
			}
		}
		return errors.Join(err, tx.Set(store.Personal, settingCarried+id, "1", time.Now()))
	})
}
