package node

import (
	"cmp"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"

	"engrim/node/inert"
	"engrim/node/internal/curate"
	"engrim/node/internal/project"
	"engrim/store"
)

// A folder whose name changes was either renamed, and keeps its memory, or pointed at another
// repository, and starts afresh. Git does not say which, so a rename is assumed only where nothing
// speaks against it. Either way the user is told once, with the command that says otherwise.

const shiftPrefix = "shift/" // local: a root, to its latest shift

// A shift is a change in which project a folder is part of.
type shift struct {
	From   string `json:"from"`
	To     string `json:"to"`
	Taken  bool   `json:"taken,omitempty"`  // To was a project already
	Joined bool   `json:"joined,omitempty"` // the two share their memory, as far as the user was told
	Notice string `json:"notice,omitempty"` // until a person has been told
}

func (m *naming) shift(root string, s shift) {
	text, _ := json.Marshal(s) // plain data always marshals
	m.local[shiftPrefix+root] = string(text)
}

func shiftOf(note string) (s shift) {
	_ = json.Unmarshal([]byte(note), &s) // no note, no shift
	return s
}

func (n *Node) lastShift(pending notes, root string) (shift, error) {
	if note, ok := pending.local[shiftPrefix+root]; ok || root == "" {
		return shiftOf(note), nil
	}
	note, err := n.store.Local(shiftPrefix + root)
	return shiftOf(note), err
}

// follow returns a folder's own name, and works out what becomes of its memory if that has changed.
func (n *Node) follow(m *naming, f project.Folder) (string, error) {
	seen, err := n.lastSeen(f.Root)
	was := seen
	if err == nil && seen.name == "" && f.Birth != "" {
		was, err = n.beforeMove(m, f)
	}
	if err != nil {
		return "", err
	}
	now, replaced := sighting{f.Root, f.Birth, f.Name()}, was.birth != "" && was.birth != f.Birth
	switch {
	case f.Remote == "" && strings.HasPrefix(was.name, f.Path+"@"):
		now.name = was.name
	case f.Remote == "" && replaced:
		now.name, err = n.nameAfresh(m, f)
	}
	if err == nil && was.name != "" && was.name != now.name && !replaced {
		err = n.changeName(m, was, now)
	}
	if err != nil {
		return "", err
	}
	if now != seen {
		m.sight(now)
	}
	if err := n.noteWorktree(m, f); err != nil {
		return "", err
	}
	return now.name, n.partRivals(m, now)
}

// nameAfresh names a folder without a remote that has taken another repository's place. It
// takes the path's name only if that leads to no other repository, and to no team.
func (n *Node) nameAfresh(m *naming, f project.Folder) (string, error) {
	teams, err := n.store.Bindings()
	names := m.all().Names(f.Path)
	if m.aliases[f.Path] == "" && len(remotes(names)) == 0 && !bindings(teams).any(names) {
		return f.Path, err
	}
	s := shift{From: f.Path, To: f.Path + "@" + n.now().Format("20060102-150405")}
	if m.aliases[f.Path] == "" {
		s.Notice = apartNotice(s, "another repository has taken that one's place")
		m.shift(f.Root, s)
	}
	return s.To, err
}

func remotes(names []string) []string { return slices.DeleteFunc(slices.Clone(names), project.IsPath) }

// changeName joins a folder's new name to its former one if that looks like a rename.
func (n *Node) changeName(m *naming, was, now sighting) error {
	teams, err := n.store.Bindings()
	if err != nil {
		return err
	}
	s := shift{From: was.name, To: now.name}
	switch {
	case !m.joined(s.From, s.To):
		if used, err := n.inUse(m, teams, s.From); err != nil || !used {
			return err
		}
		if s.Taken, err = n.taken(m, teams, s); err != nil {
			return err
		}
		if why, err := n.againstRename(m, teams, s, was, now); err != nil {
			return err
		} else if why != "" {
			s.Notice = apartNotice(s, why)
			m.shift(now.root, s)
			return nil
		}
		if m.links.Current(m.aliases.Current(s.From)) != m.aliases.Current(s.From) {
			m.alias(s.To, s.From) // the project keeps the name that a person gave it
		} else {
			m.alias(s.From, s.To)
		}
	case m.aliases.Current(s.To) == s.From && m.links[s.From] == "": // it goes back to an earlier name
		m.alias(s.To, "")
		m.alias(s.From, s.To)
	}
	s.Joined = true
	_, shared := bindings(teams).taking(m.project(s.To, ""))
	team, wasShared := bindings(teams).taking(m.project(s.From, ""))
	if !s.Taken && !wasShared && !shared && project.SamePlace(s.From, now.root, n.cfg.UserHome) {
		m.shift(now.root, s) // a folder's first remote surprises nobody
		return nil
	}
	s.Notice = fmt.Sprintf("this folder was project %s and is now %s, with the same memory; if it is another project, run `engrim project unlink`", s.From, s.To)
	if wasShared && !shared {
		name, err := n.spaceName(team.Space)
		if err != nil {
			return err
		}
		s.Notice += fmt.Sprintf(". Its new records stay personal until you run `engrim team share %s`", inert.Word(name))
	}
	m.shift(now.root, s)
	return nil
}

// inUse reports whether the project of that name has memory or a team. Only then is there anything to
// pass on; otherwise every project started from one template would end up as one.
func (n *Node) inUse(m *naming, teams bindings, name string) (bool, error) {
	names := m.all().Names(name)
	for _, name := range names {
		if has, err := n.store.HasProject(name); err != nil || has {
			return has, err
		}
	}
	return teams.any(names), nil
}

// taken reports whether s.To is a project in its own right, which it is not if another clone made the same shift first.
func (n *Node) taken(m *naming, teams bindings, s shift) (bool, error) {
	shifts, err := n.store.Locals(shiftPrefix)
	if err != nil {
		return false, err
	}
	for _, note := range shifts {
		if other := shiftOf(note); other.From == s.From && other.To == s.To && !other.Taken {
			return false, nil
		}
	}
	return n.inUse(m, teams, s.To)
}

// againstRename returns what shows that a folder has become another project, or "".
func (n *Node) againstRename(m *naming, teams bindings, s shift, was, now sighting) (string, error) {
	former := remotes(m.aliases.Names(s.From))
	switch later := m.aliases.Current(s.From); {
	case m.parted(s.From, s.To):
		return "you have parted the two", nil
	case later != s.From && m.links[later] == "":
		return "that one has become " + later, nil
	case s.Taken && (len(former) > 0 || was.birth != "" && teams.any(m.all().Names(s.To))):
		// What a folder knew before its first remote is about that repository, unless that is a team's.
		return "each has a memory of its own", nil
	case teams.any(m.all().Names(s.From)) && !project.Akin(s.To, former):
		return "that one is a team's, and the names have nothing in common", nil
	}
	others, err := n.checkouts(now.root, former)
	if len(others) == 0 {
		return "", err
	}
	return others[0].root + " still has that remote", err
}

// partRivals withdraws an alias that turns out to join two repositories: this machine has a checkout
// of each. Either was unknown when it was made, or another device or an older version made it.
func (n *Node) partRivals(m *naming, own sighting) error {
	kin := m.aliases.Names(own.name)
	if len(kin) < 2 || !slices.ContainsFunc(remotes(kin), func(name string) bool { return m.aliases[name] != "" }) {
		return nil
	}
	others, err := n.checkouts(own.root, kin)
	if err != nil {
		return err
	}
	for _, other := range others {
		earlier, later := own, other
		if slices.Contains(m.aliases.Trail(other.name), own.name) {
			earlier, later = other, own
		}
		if project.IsPath(earlier.name) || m.aliases[earlier.name] == "" || !m.joined(own.name, other.name) ||
			m.links.Current(own.name) == m.links.Current(other.name) {
			continue
		}
		// A clone that nobody works in costs a renamed project nothing, but a team's records are not left to chance.
		if teams, err := n.store.Bindings(); err != nil {
			return err
		} else if earlier != own && !bindings(teams).any(kin) {
			continue
		}
		hold, err := n.store.Hold(own.name)
		if err != nil {
			return err
		}
		m.alias(earlier.name, "")
		m.keepHold(hold, own.name, other.name)
		s := shift{From: earlier.name, To: later.name}
		s.Notice = apartNotice(s, earlier.root+" still has that remote")
		m.shift(later.root, s)
		m.shift(earlier.root, shift{To: earlier.name, Notice: fmt.Sprintf(
			"this folder's project %s no longer shares its memory with %s, since %s has that other remote; if it was renamed, change this folder's remote too",
			earlier.name, later.name, later.root)})
	}
	return nil
}

// keepHold has writes go on waiting for approval on each side of a parting.
func (m *naming) keepHold(hold string, names ...string) {
	for _, name := range names {
		if hold != store.HoldNone {
			m.settings[store.ApprovalPrefix+name] = hold
		}
	}
}

func apartNotice(s shift, why string) string {
	return fmt.Sprintf("this folder is now project %s, apart from %s, since %s; if they are one project, run `engrim project link %s`", s.To, s.From, why, inert.Word(s.From))
}

func (n *Node) spaceName(space store.Space) (string, error) {
	spaces, err := n.store.Spaces()
	if i := slices.IndexFunc(spaces, func(s store.SpaceInfo) bool { return s.ID == space }); i >= 0 {
		return spaces[i].Name, err
	}
	return "", err
}

// FormerName returns the name that p's folder had before its last change of name, or "".
func (n *Node) FormerName(p Project) (string, error) {
	s, err := n.lastShift(p.notes, p.Folder)
	return s.From, err
}

// untold returns the latest shift of p's folder, with a notice also if another device has since undone it.
func (n *Node) untold(p Project) (shift, error) {
	s, err := n.lastShift(p.notes, p.Folder)
	if s.Joined && slices.Contains(p.Names, s.To) && !slices.Contains(p.Names, s.From) {
		s.Joined, s.Notice = false, apartNotice(s, "the two were parted in another folder or on another device")
	}
	return s, err
}

// TakeNotice returns what a person has yet to hear about which project p's folder is part of, or "".
// The caller tells them, and neither a later call nor a start pack repeats it.
func (n *Node) TakeNotice(p Project) string {
	s, _ := n.untold(p) // the caller's own work will meet the same failure
	notice := s.Notice
	if notice != "" {
		s.Notice = ""
		m := naming{notes: p.notes}
		m.shift(p.Folder, s)
		_ = n.store.WriteWithin(0, func(tx *store.Tx) error { return m.save(tx, n.now()) }) // else it is said again
	}
	return notice
}

// noticeForPack returns a line to end a start pack with, if no pack has carried the notice yet and this one has room.
func (n *Node) noticeForPack(p Project, req Request) (string, error) {
	s, err := n.untold(p)
	if s.Notice == "" || req.RecordsOnly {
		return "", err
	}
	line := "\n✎ Tell the user, and leave the commands to them: " + curate.Quote(s.Notice, 600)
	file, mark := n.looked(shiftPrefix+p.Folder), int64(crc32.ChecksumIEEE([]byte(s.Notice)))
	if file.Seq() == mark || 2*len(line) > min(req.Budget, cmp.Or(req.MaxBytes, req.Budget)) {
		return "", nil
	}
	if !req.Preview {
		file.Set(mark)
	}
	return line, nil
}
