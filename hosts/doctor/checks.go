package doctor

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"engrim/hosts/hook"
	"engrim/node"
	"engrim/node/config"
	"engrim/node/control"
	"engrim/node/redact"
	"engrim/node/service"
	"engrim/store/durable"
)

// checkStore returns the node, if its store is sound.
func (d *visit) checkStore() *node.Node {
	db := &d.Database
	db.Path, db.ByType, db.Queued = d.Config.StorePath(), map[string]int{}, d.hooks.Queued()
	n, err := d.Open()
	if err == nil {
		err = n.Transfer.CatchUp()
	}
	if err == nil {
		db.Integrity, db.JournalMode, err = n.Integrity()
	}
	if err == nil && db.Integrity == "ok" {
		c, problem := n.Census()
		db.Total, db.Active, db.ByType, db.Turns, err = c.Records, c.Active, c.ActiveTypes, c.Turns, problem
	}
	switch {
	case err != nil:
		db.Integrity = err.Error()
		addf(&d.Issues, "%v", err)
		return nil
	case db.Integrity != "ok":
		addf(&d.Issues, "the store %s is damaged (%s); save what `engrim export --all` still gives, move the file aside, then restore a backup or sync from another machine",
			db.Path, db.Integrity)
		return nil
	}
	addf(&d.Fine, "Store: %s (%d active) and %s, in %s", english.Plural(db.Total, "record", ""), db.Active, english.Plural(db.Turns, "logged turn", ""), db.Path)
	if db.CaptureOff, _ = n.Journal.NotCapturing(); len(db.CaptureOff) > 0 { // the store has just been read whole
		addf(&d.Fine, "Capture is off, as you asked, for %s", strings.Join(db.CaptureOff, ", "))
	}
	if _, err := redact.ReadList(d.Config.Home); err != nil {
		addf(&d.Issues, "nothing is stored while your masked words cannot be read: %v; mend that, or set them again with `engrim config mask.words`", err)
	} else if err := n.Journal.CheckSettings(); err != nil {
		addf(&d.Issues, "%v", err)
	}
	if err := redact.PassedOver(d.Config.Home); err != nil {
		addf(&d.Warnings, "passed over in %s: %v", redact.ListPath(d.Config.Home), err)
	}
	if keys := n.Journal.StraySettings(); len(keys) > 0 {
		addf(&d.Warnings, "%s has %s that nothing reads there: %s; `engrim config` lists the settings and sets them",
			config.Path(d.Config.Home), english.Plural(len(keys), "key", ""), strings.Join(keys, ", "))
	}
	if info, err := os.Stat(db.Path); err == nil && info.Mode().Perm()&0o077 != 0 && runtime.GOOS != "windows" {
		addf(&d.Warnings, "other users can read the store; run `chmod 600 %s`", db.Path)
	}
	if durable.Full(filepath.Dir(db.Path)) {
		addf(&d.Issues, "the disk that holds %s is full, so nothing new is remembered; free some space", db.Path)
	}
	if db.Queued > 0 {
		addf(&d.Warnings, "%s to be logged; the next hook does that, or `engrim doctor --fix`", english.Plural(db.Queued, "capture waits", "captures wait"))
	}

	return n
}

func (d *visit) checkModel(n *node.Node) {
	models, err := n.Models()
	static, encoder := models.Static, models.Encoder
	d.Semantic, d.Encoder = modelReport{static.Name, static.Ready, static.Embedded, static.Lacking}, modelReport{encoder.Name, encoder.Ready, encoder.Embedded, encoder.Lacking}
	switch {
	case err != nil:
		addf(&d.Issues, "Model: %v", err)
		return
	case static.Off:
		addf(&d.Fine, "Model: off by ENGRIM_EMBED, so search goes by keyword")
		return
	case !static.Ready && encoder.Ready:
		addf(&d.Warnings, "turns are searched by keyword alone: %s", static.Problem)
	case !static.Ready:
		addf(&d.Warnings, "search goes by keyword alone: %s", static.Problem)
	case static.Lacking > 0:
		addf(&d.Warnings, "%s no vector of the static model; run `engrim doctor --fix`", english.Plural(static.Lacking, "record or turn has", "records and turns have"))
	default:
		addf(&d.Fine, "Model: %s, %s embedded", static.Name, english.Plural(static.Embedded, "record", ""))
	}
	switch {
	case encoder.Off:
		addf(&d.Fine, "Encoder: off by ENGRIM_ENCODER")
	case !encoder.Ready:
		addf(&d.Warnings, "the encoder %s is not in use, so fewer prompts get their records: %s", encoder.Name, encoder.Problem)
	case models.Slow:
		addf(&d.Warnings, "this processor has neither AVX2 nor NEON, so hooks do without the encoder; `recall` uses it")
	case encoder.Lacking > 0:
		n.NoteBacklog()
		addf(&d.Fine, "Encoder: %s, %s encoded, and %d more in the background; `engrim embed` waits for those", encoder.Name, english.Plural(encoder.Embedded, "record", ""), encoder.Lacking)
	default:
		addf(&d.Fine, "Encoder: %s, %s encoded", encoder.Name, english.Plural(encoder.Embedded, "record", ""))
	}
}

// checkToken reports whether the home is a job's, which needs no node.
func (d *visit) checkToken(n *node.Node) bool {
	if d.Config.Token == "" {
		return false
	}
	if err := n.BadToken(); err != nil {
		addf(&d.Issues, "%v", err)
		return false
	}
	r, _ := n.Replica() // BadToken has opened it
	if v, err := r.Visiting(); cmp.Or(err, v.Trouble) != nil {
		addf(&d.Issues, "Token: %v", cmp.Or(err, v.Trouble))
	} else {
		addf(&d.Fine, "Token: gives the memory of %s", v.Team)
	}
	return true
}

func (d *visit) checkNode(home string) {
	state, err := control.View(home)
	d.Node.Wanted, d.Node.Running, d.Node.Peers = service.Wanted(home), state.Node != nil, len(state.Peers)
	_, missing := control.Executable()
	switch {
	case err != nil:
		addf(&d.Issues, "Node: %v", err)
	case state.Node != nil:
		addf(&d.Fine, "Node: running, knows %s", english.Plural(len(state.Peers), "other machine or mailbox", "other machines and mailboxes"))
		for _, problem := range state.Node.Problems {
			addf(&d.Warnings, "Node: %s", problem)
		}
	case d.Node.Wanted && missing != nil:
		addf(&d.Issues, "Node: %v", missing)
	case missing != nil:
		addf(&d.Warnings, "%v", missing)
	case d.Node.Wanted && !service.Disabled():
		addf(&d.Issues, "the node is not running, so nothing syncs; run `engrim node start`")
	case len(state.Peers) > 0:
		addf(&d.Warnings, "no node runs in the background, so only `engrim sync` syncs; `engrim node install` changes that")
	default:
		addf(&d.Fine, "Node (syncs in the background): not needed until you run `engrim pair`")
	}
	if state.Node != nil && needsLocalNetwork(runtime.GOOS, service.AtLogin(home), state.Peers) {
		addf(&d.Warnings, "no machine is reached directly. If one is on this network, macOS may be keeping the node from it, whatever a terminal may do: "+
			"allow engrimd in System Settings > Privacy & Security > Local Network, then run `engrim node stop` and `engrim node start`")
	}
	for _, peer := range state.Peers {
		problem := peer.Error
		for _, standing := range peer.Spaces {
			problem = cmp.Or(problem, standing.Error)
		}
		if problem != "" && peer.Name != "" { // one without a name has never been ours
			addf(&d.Warnings, "%s: %s", peer.Name, problem)
		}
	}
}

// needsLocalNetwork reports whether a launch agent may lack macOS's permission, which no program can look up.
func needsLocalNetwork(system string, atLogin bool, peers []control.Peer) bool {
	return system == "darwin" && atLogin && slices.ContainsFunc(peers, func(p control.Peer) bool { return !p.Mailbox() }) &&
		!slices.ContainsFunc(peers, func(p control.Peer) bool { return !p.Mailbox() && p.Route == "direct" })
}

func (d *visit) checkFailures(home string) {
	const shown = 5
	failures := hook.Failures(home, time.Now().AddDate(0, 0, -7))
	d.Failures = append([]hook.Failure{}, failures[max(len(failures)-shown, 0):]...)
	if len(failures) > 0 {
		addf(&d.Warnings, "hooks failed %s this week and let the agent carry on; the latest causes follow, and all are in %s",
			english.Plural(len(failures), "time", ""), hook.FailureLog(home))
	}
}

// checkNotes names what hooks pass over in an agent's own notes, since they have nobody to tell.
func (d *visit) checkNotes(n *node.Node) {
	const shown = 5
	reasons, _ := n.Transfer.Unfollowed() // the store has just been read whole
	var files []string
	for _, path := range slices.Sorted(maps.Keys(reasons))[:min(len(reasons), shown)] {
		files = append(files, path+" ("+reasons[path]+")")
	}
	if len(reasons) > shown {
		files = append(files, fmt.Sprint("and ", len(reasons)-shown, " more"))
	}
	if files != nil {
		addf(&d.Warnings, "other agents are not told these of Claude Code's notes: %s; mend or move the files, or record what matters with `engrim add`", strings.Join(files, ", "))
	}
}

// checkSecrets looks for secrets that a Python store brought along. With Fix it offers to mask them.
func (d *visit) checkSecrets(n *node.Node) {
	found, err := n.Transfer.FindSecrets()
	if err != nil {
		addf(&d.Warnings, "cannot look for secrets: %v", err)
	}
	if err != nil || !found.Found() {
		return
	}
	var places []string
	for _, id := range found.Records[:min(len(found.Records), 10)] {
		places = append(places, fmt.Sprint("record #", id))
	}
	if more := len(found.Records) - len(places); more > 0 {
		places = append(places, fmt.Sprint(more, " more records"))
	}
	for _, path := range slices.Sorted(maps.Keys(found.Files)) {
		places = append(places, fmt.Sprintf("%s in the Python tables of %s", english.Plural(found.Files[path], "place", ""), path))
	}
	where := strings.Join(places, ", ")
	if !d.Fix || d.Confirm("There are secrets in "+where+". Mask them for good?") != nil {
		addf(&d.Warnings, "there are secrets in %s; `engrim doctor --fix` offers to scrub them (with --yes it does not ask)", where)
	} else if err := n.Transfer.ScrubSecrets(found); err != nil {
		addf(&d.Issues, "cannot scrub the secrets: %v; run `engrim doctor --fix` again", err)
	} else {
		addf(&d.Fixes, "masked the secrets in %s; change them too, since other copies may hold them", where)
	}
}
