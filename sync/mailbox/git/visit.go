package git

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"engrim/sync/mailbox/internal/packs"
)

// maxPushes bounds the pushes of one visit that lose to others'. Each loss is another's success.
const maxPushes = 100

var (
	errTooLarge = errors.New("too large")
	errGone     = fmt.Errorf("%w", fs.ErrNotExist)
)

// A visit is the [packs.Files] of one folder in the ref's tree. It keeps its changes until Commit.
type visit struct {
	*remote
	ctx context.Context
	dir string

	added   map[string]added
	removed map[string]bool
	spool   *os.File // has each file that was added
	end     int64
	reader  *reader
}

type span struct{ offset, size int64 }

type added struct {
	blob
	span span
}

func listed(name string, b blob) packs.File {
	hash, _ := packs.HashIn(name[strings.LastIndex(name, "/")+1:])
	version, _ := strconv.ParseInt(b.id[:15], 16, 64)
	return packs.File{Name: name, Hash: hash, Size: b.size, Modified: version}
}

func (v *visit) List() (found packs.Listing, err error) {
	there, err := v.cache.list(v.ctx, v.dir)
	for name, b := range there {
		if _, again := v.added[name]; !again && !v.removed[name] {
			found.Packs = append(found.Packs, listed(name, b))
		}
	}
	for name, a := range v.added {
		found.Packs = append(found.Packs, listed(name, a.blob))
	}
	return found, err
}

func (v *visit) Read(name string, limit int64) ([]byte, error) {
	data, err := v.read(name, limit)
	if err != nil && !errors.Is(err, errTooLarge) && !errors.Is(err, errGone) {
		return nil, packs.Outage{Err: err}
	}
	return data, err
}

// read never unpacks a blob that is over the limit.
func (v *visit) read(name string, limit int64) ([]byte, error) {
	if a, ok := v.added[name]; ok {
		return packs.ReadAll(io.NewSectionReader(v.spool, a.span.offset, a.size), a.size, limit)
	}
	there, err := v.cache.list(v.ctx, v.dir)
	b, ok := there[name]
	if err != nil {
		return nil, err
	} else if !ok {
		return nil, errGone
	} else if b.size > limit {
		return nil, errTooLarge
	}
	if v.reader == nil {
		if v.reader, err = v.cache.read(v.ctx); err != nil {
			return nil, err
		}
	}
	data, err := v.reader.blob(b)
	if err == nil && v.cache.blobOf(data) != b {
		err = errors.New("an object is damaged")
	}
	if err != nil && v.ctx.Err() == nil {
		err = v.cache.broken(err)
	}
	return data, err
}

// keep appends to the spool, which lies beside the repository and so outlasts a new one.
func (v *visit) keep(data []byte) (at span, err error) {
	if v.spool == nil {
		if err = os.MkdirAll(v.visitor.Cache, 0o700); err == nil {
			v.spool, err = os.OpenFile(v.spoolPath(), os.O_RDWR|os.O_CREATE|os.O_TRUNC, 0o600)
		}
	}
	if err == nil {
		_, err = v.spool.WriteAt(data, v.end)
	}
	if err != nil {
		return span{}, fmt.Errorf("cannot keep a copy of %s: %w; free some space, then run `engrim sync`", v.remote, err)
	}
	at, v.end = span{v.end, int64(len(data))}, v.end+int64(len(data))
	return at, nil
}

func (v *visit) spoolPath() string { return filepath.Join(v.visitor.Cache, "spool") }

func (v *visit) Write(base string, data []byte) (packs.File, error) {
	at, err := v.keep(data)
	if err != nil {
		return packs.File{}, err
	}
	name := v.dir + "/" + base
	v.added[name] = added{v.cache.blobOf(data), at}
	delete(v.removed, name)
	return listed(name, v.added[name].blob), nil
}

func (v *visit) Remove(name string) error {
	delete(v.added, name)
	v.removed[name] = true
	return nil
}

// Commit makes all changes in one push. If another came first, it makes them again on top of that.
func (v *visit) Commit() error {
	if len(v.added)+len(v.removed) == 0 {
		return nil
	}
	v.stopReading()
	var err error
	for try, stuck := 0, 0; try < maxPushes; try++ {
		began, base := time.Now(), v.cache.commit
		changes, needed, failed := v.changes()
		if failed != nil || !needed {
			return failed
		}
		if err := v.mayPush(v.ctx); err != nil {
			return err
		}
		commit, failed := v.cache.build(v.ctx, changes)
		if failed != nil {
			return failed
		}
		if err = v.push(v.ctx, commit); err == nil {
			return v.cache.adopt(v.ctx, commit)
		}
		cause := causeOf(err)
		if cause == otherHash && try == 0 {
			v.cache.sha256 = !v.cache.sha256 // nothing tells an empty repository's hash sooner
			if err := v.cache.drop(); err != nil {
				return err
			}
			continue
		} else if cause != raced && cause != unknown {
			break
		}
		// Hosts word a lost race in many ways. A ref that has moved tells it in any.
		if cause == raced {
			if err := pause(v.ctx, min(time.Since(began)<<min(try+1, 5), 15*time.Second)); err != nil {
				return err
			}
		}
		if err := v.fetch(v.ctx); err != nil {
			return err
		}
		if v.cache.commit == base {
			if stuck++; cause != raced || stuck == maxBusy {
				break
			}
		}
	}
	if v.cache.exists() {
		_ = v.cache.prune(v.ctx) // of what was not taken
	}
	return v.explain(err, true)
}

// changes words for fast-import what the ref's tree lacks of this visit's changes.
func (v *visit) changes() (_ io.Reader, needed bool, err error) {
	there, err := v.cache.list(v.ctx, v.dir)
	var parts []io.Reader
	for name := range v.removed {
		if _, ok := there[name]; ok {
			parts = append(parts, strings.NewReader("D "+name+"\n"))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(v.added)) {
		if a := v.added[name]; there[name] != a.blob {
			parts = append(parts, strings.NewReader(fmt.Sprintf("M 100644 inline %s\ndata %d\n", name, a.size)),
				io.NewSectionReader(v.spool, a.span.offset, a.size), strings.NewReader("\n"))
		}
	}
	return io.MultiReader(parts...), len(parts) > 0, err
}

func (v *visit) stopReading() {
	if v.reader != nil {
		v.reader.stop()
		v.reader = nil
	}
}

func (v *visit) Close() {
	if v.stopReading(); v.spool != nil {
		_ = v.spool.Close()
	}
	_ = os.Remove(v.spoolPath()) // also one that a crash has left
}

// A reader is one process that gives any number of blobs.
type reader struct {
	ask     io.Writer
	answers *bufio.Reader
	stop    func()
}

func (c *cache) read(ctx context.Context) (*reader, error) {
	cmd := command(ctx, c.env(), "cat-file", "--batch")
	in, err1 := cmd.StdinPipe()
	out, err2 := cmd.StdoutPipe()
	if err := errors.Join(err1, err2, cmd.Start()); err != nil {
		return nil, err
	}
	return &reader{in, bufio.NewReader(out), func() { _, _, _ = in.Close(), out.Close(), cmd.Wait() }}, nil
}

func (r *reader) blob(b blob) ([]byte, error) {
	if _, err := fmt.Fprintln(r.ask, b.id); err != nil {
		return nil, err
	}
	if line, _ := r.answers.ReadString('\n'); line != fmt.Sprintf("%s blob %d\n", b.id, b.size) {
		return nil, errors.New("an object is missing")
	}
	data := make([]byte, b.size+1)
	_, err := io.ReadFull(r.answers, data)
	return data[:b.size], err
}
