package lab

import (
	"bytes"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/cgi"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// login is the account on a server. It is nobody's name, since a server sees who logs in.
const login = "account7"

// gitBackend is a bare repository behind `git http-backend`, with basic authentication.
type gitBackend struct {
	http.Handler
	lab            *Lab
	program        string
	repo, endpoint string
	env            []string
}

// gitServer starts a Git server at an IP address. Its repository has one commit, on the branch main.
func (l *Lab) gitServer(ip string) *Server {
	l.t.Helper()
	program, err := exec.LookPath("git")
	l.check(err)
	root := l.t.TempDir()
	g := &gitBackend{lab: l, program: program, repo: filepath.Join(root, "repo.git"), endpoint: ip + ":8080", env: []string{
		"PATH=" + filepath.Dir(program), "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=operator", "GIT_AUTHOR_EMAIL=operator@example.com", "GIT_COMMITTER_NAME=operator", "GIT_COMMITTER_EMAIL=operator@example.com",
	}}
	g.Handler = GitHandler(program, root, login, Password)
	g.git("init", "--bare", "--template=", "--initial-branch=main")
	g.git("config", "receive.fsckObjects", "true") // as the large hosts have it
	g.git("config", "receive.autogc", "false")     // so that every object that was ever pushed can be searched
	g.git("update-ref", "refs/heads/main", g.git("commit-tree", "-m", "Start", g.git("mktree")))
	return l.server("git", "git+http://"+g.endpoint+"/repo.git", g.endpoint, g)
}

func (g *gitBackend) try(stdin []byte, env []string, args ...string) ([]byte, error) {
	var stderr strings.Builder
	cmd := exec.Command(g.program, append([]string{"--git-dir", g.repo}, args...)...)
	cmd.Env, cmd.Stdin, cmd.Stderr = append(env, g.env...), bytes.NewReader(stdin), &stderr
	out, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("git %s: %w\n%s", strings.Join(args, " "), err, &stderr)
	}
	return out, err
}

func (g *gitBackend) pipe(stdin []byte, env []string, args ...string) []byte {
	out, err := g.try(stdin, env, args...)
	g.lab.check(err)
	return out
}

func (g *gitBackend) git(args ...string) string {
	return strings.TrimSpace(string(g.pipe(nil, nil, args...)))
}

// GitHandler serves the bare repositories under root, through the git at program, to one user with a password.
func GitHandler(program, root, user, password string) http.Handler {
	backend := cgi.Handler{Path: program, Args: []string{"http-backend"}, Stderr: io.Discard, Logger: log.New(io.Discard, "", 0), Env: []string{
		"PATH=" + filepath.Dir(program), "GIT_CONFIG_NOSYSTEM=1", "GIT_PROJECT_ROOT=" + root, "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=" + user,
	}}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if who, given, _ := r.BasicAuth(); who != user || given != password {
			w.Header().Set("WWW-Authenticate", `Basic realm="git"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		// http-backend spins for ever on a body that is shorter than announced, so it is told what has arrived.
		body, _ := io.ReadAll(r.Body)
		r.Body, r.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
		backend.ServeHTTP(w, r)
	})
}

// LogIn also puts git on the machine's PATH, and gives its user a name as an author.
func (g *gitBackend) LogIn(m *Machine, password string) {
	m.Env = append(m.Env, "PATH="+g.lab.bin+string(filepath.ListSeparator)+filepath.Dir(g.program), "GIT_CONFIG_NOSYSTEM=1")
	config := fmt.Sprintf("[credential]\n\thelper = store\n[user]\n\tname = %s\n\temail = %[1]s@example.com\n", GitAuthor)
	g.lab.check(os.WriteFile(filepath.Join(m.Home, ".gitconfig"), []byte(config), 0o600))
	g.lab.check(os.WriteFile(filepath.Join(m.Home, ".git-credentials"), fmt.Appendf(nil, "http://%s:%s@%s\n", login, password, g.endpoint), 0o600))
}

// GitAuthor is the name in the Git settings of a machine that has logged in to a Git server.
const GitAuthor = "scribbler"

// refs returns where each ref points, but for the branch.
func (g *gitBackend) refs() map[string]string {
	refs := map[string]string{}
	for line := range strings.Lines(g.git("for-each-ref", "--format=%(refname) %(objectname)")) {
		if ref, id, _ := strings.Cut(strings.TrimSpace(line), " "); ref != "refs/heads/main" {
			refs[ref] = id
		}
	}
	return refs
}

// Files names each as REF:PATH, and takes in the history of each ref.
func (g *gitBackend) Files() map[string][]byte {
	files := map[string][]byte{}
	for ref, tip := range g.refs() {
		listing := g.pipe(nil, nil, "rev-list", "--objects", tip)
		rest := g.pipe(listing, nil, "cat-file", "--batch=%(objecttype) %(objectsize) %(rest)")
		for len(rest) > 0 {
			header, body, _ := bytes.Cut(rest, []byte("\n"))
			var kind, path string
			var size int
			if _, _ = fmt.Sscan(string(header), &kind, &size, &path); kind == "blob" { // a commit has no path
				files[ref+":"+path] = append(files[ref+":"+path], body[:size]...)
			}
			rest = body[size+1:]
		}
	}
	return files
}

// Put loses a push that lands meanwhile, as a forced push would.
func (g *gitBackend) Put(name string, data []byte) {
	ref, path, _ := strings.Cut(name, ":")
	index := []string{"GIT_INDEX_FILE=" + filepath.Join(g.lab.t.TempDir(), "index")}
	change := "0 " + strings.Repeat("0", 40)
	if data != nil {
		change = "100644 " + string(bytes.TrimSpace(g.pipe(data, nil, "hash-object", "-w", "--stdin")))
	}
	if tip := g.refs()[ref]; tip != "" {
		g.pipe(nil, index, "read-tree", tip)
	}
	g.pipe([]byte(change+"\t"+path+"\n"), index, "update-index", "--index-info")
	g.move(ref, g.git("commit-tree", "-m", "Change", string(bytes.TrimSpace(g.pipe(nil, index, "write-tree")))))
}

// move points a ref elsewhere, or with no id deletes it. A push may hold its lock.
func (g *gitBackend) move(ref, id string) {
	args := []string{"update-ref", ref, id}
	if id == "" {
		args = []string{"update-ref", "-d", ref}
	}
	g.git(append([]string{"-c", "core.filesRefLockTimeout=60000"}, args...)...)
}

func (g *gitBackend) Backup() (rewind func()) {
	refs := g.refs()
	return func() {
		for ref, id := range refs {
			g.move(ref, id)
		}
	}
}

func (g *gitBackend) Wipe() {
	for ref := range g.refs() {
		g.move(ref, "")
	}
}

func (g *gitBackend) RefuseWrites(on bool) {
	hooks := filepath.Join(g.repo, "hooks")
	if !on {
		g.lab.check(os.RemoveAll(hooks))
		return
	}
	// A script that this process has open for writing might not start, and a link is never half there.
	refuse, err := exec.LookPath("false")
	g.lab.check(err)
	g.lab.check(os.Mkdir(hooks, 0o700))
	g.lab.check(os.Symlink(refuse, filepath.Join(hooks, "pre-receive")))
}

func (g *gitBackend) Objects() []byte {
	return g.pipe(nil, nil, "cat-file", "--batch-all-objects", "--batch")
}

func (g *gitBackend) Folder() string { return g.repo }

func (*gitBackend) isWrite(r *http.Request) bool {
	_, _, loggedIn := r.BasicAuth()
	const probe = int64(len("0000")) // git sends that ahead of a large push
	return loggedIn && strings.HasSuffix(r.URL.Path, "/git-receive-pack") && r.ContentLength > probe
}

func (*gitBackend) throttle(w http.ResponseWriter) {
	http.Error(w, "Too Many Requests", http.StatusTooManyRequests)
}

func (*gitBackend) crash() (restart func()) { return func() {} }
