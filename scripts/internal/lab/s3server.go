package lab

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"time"
)

const bucket = "bucket7"

// s3Backend is SeaweedFS, on the loopback of a namespace that leads nowhere. Its S3 gateway is a process
// apart, since the rest takes 15 s to recover from a kill. The operator goes past the gateway, to the filer.
type s3Backend struct {
	*httputil.ReverseProxy
	lab       *Lab
	namespace *Namespace
	client    *http.Client
	program   string
	endpoint  string
	data, run string // folders
	ports     int    // the first of four
	gateway   *Process
	readOnly  bool
}

// The servers that make up SeaweedFS, in the order of their ports.
const (
	weedMaster = iota
	weedVolume
	weedFiler
	weedGateway
)

// s3Server starts SeaweedFS with one bucket, at an IP address. ENGRIM_TEST_WEED must name its program.
func (l *Lab) s3Server(ip string) *Server {
	l.t.Helper()
	b := &s3Backend{lab: l, namespace: l.Namespace(), program: os.Getenv("ENGRIM_TEST_WEED"), endpoint: ip + ":9000", data: l.t.TempDir(), run: l.t.TempDir()}
	if b.program == "" {
		l.t.Fatalf("this needs SeaweedFS: export ENGRIM_TEST_WEED=$(.ci/seaweed)")
	}
	// Whatever its namespace, it makes sockets in /tmp that are named by its ports.
	for b.ports == 0 || len(b.sockets()) > 0 {
		b.ports = 10000 + 10*rand.N(1000)
	}
	l.t.Cleanup(func() {
		for _, socket := range b.sockets() {
			_ = os.Remove(socket)
		}
	})
	b.client = &http.Client{Timeout: Patience, Transport: &http.Transport{DisableKeepAlives: true, DialContext: b.dial}}
	b.ReverseProxy = httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: b.at(weedGateway)})
	b.Transport = b.client.Transport
	b.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }

	b.weed(weedFiler, "server", "-dir="+b.data, "-ip=127.0.0.1", "-master.telemetry=false", "-master.volumeSizeLimitMB=64", "-volume.max=100",
		"-volume.minFreeSpace=0", "-filer", b.port("master.", weedMaster), b.port("volume.", weedVolume), b.port("filer.", weedFiler))
	b.filer(http.MethodPost, "/", nil)
	// The first write makes the bucket's volumes.
	b.Put("first", []byte("first"))
	b.Put("first", nil)
	b.startGateway()
	return l.server("s3", "s3://"+bucket+"/memory", b.endpoint, b)
}

func (b *s3Backend) sockets() []string {
	found, _ := filepath.Glob(fmt.Sprintf("/tmp/seaweedfs-*-[12]%03d?.sock", b.ports/10%1000)) // the pattern is sound
	return found
}

func (b *s3Backend) at(server int) string { return fmt.Sprint("127.0.0.1:", b.ports+server) }

func (b *s3Backend) port(prefix string, server int) string {
	return fmt.Sprint("-", prefix, "port=", b.ports+server)
}

func (b *s3Backend) dial(_ context.Context, _, address string) (conn net.Conn, err error) {
	err = b.namespace.enter(func() (err error) {
		conn, err = net.DialTimeout("tcp4", address, Patience)
		return err
	})
	return conn, err
}

// weed starts the program, and waits until one of its servers answers.
func (b *s3Backend) weed(server int, args ...string) *Process {
	argv := slices.Concat(b.namespace.prefix(), []string{b.program}, args, []string{"-ip.bind=127.0.0.1"})
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Env, cmd.Dir = []string{"HOME=" + b.run, "TMPDIR=" + b.run}, b.run
	p := b.lab.start(cmd)
	b.lab.t.Cleanup(p.Kill) // it takes its time over an interrupt
	b.lab.Await("SeaweedFS answers", func() bool {
		if p.Exited() {
			b.lab.t.Fatalf("SeaweedFS has ended: %v", p.Wait())
		}
		response, err := b.client.Get("http://" + b.at(server) + "/healthz")
		return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
	})
	return p
}

func (b *s3Backend) startGateway() {
	actions := `"Read", "List", "Write"`
	if b.readOnly {
		actions = `"Read", "List"`
	}
	config := filepath.Join(b.run, "identities.json")
	b.lab.check(os.WriteFile(config, fmt.Appendf(nil,
		`{"identities": [{"name": %q, "credentials": [{"accessKey": %[1]q, "secretKey": %q}], "actions": [%s]}]}`, login, Password, actions), 0o600))
	b.gateway = b.weed(weedGateway, "s3", "-config="+config, "-filer="+b.at(weedFiler), b.port("", weedGateway), "-port.iceberg=0")
}

// filer asks the filer about a path in the bucket. It returns nil for one that is not there.
func (b *s3Backend) filer(method, path string, body []byte) []byte {
	for started := time.Now(); ; time.Sleep(100 * time.Millisecond) {
		request, err := http.NewRequest(method, "http://"+b.at(weedFiler)+"/buckets/"+bucket+path, bytes.NewReader(body))
		b.lab.check(err)
		request.Header.Set("Accept", "application/json")
		response, err := b.client.Do(request)
		b.lab.check(err)
		answer, err := io.ReadAll(response.Body)
		_ = response.Body.Close()
		switch {
		case response.StatusCode == http.StatusNotFound:
			return nil
		case err == nil && response.StatusCode < 300:
			return answer
		case time.Since(started) > Patience: // it fails while it starts, and on a file that is being deleted
			b.lab.t.Fatalf("%s %s: %s %s (%v)", method, request.URL, response.Status, answer, err)
		}
	}
}

// names lists the objects under a folder of the bucket.
func (b *s3Backend) names(folder string) (names []string) {
	var listing struct {
		Entries []struct {
			FullPath string
			Mode     fs.FileMode
		}
	}
	if answer := b.filer(http.MethodGet, "/"+folder+"?limit=1000000", nil); answer != nil {
		b.lab.check(json.Unmarshal(answer, &listing))
	}
	for _, e := range listing.Entries {
		if name := folder + path.Base(e.FullPath); e.Mode.IsDir() {
			names = append(names, b.names(name+"/")...)
		} else {
			names = append(names, name)
		}
	}
	return names
}

// LogIn names the region and the endpoint too, so that the client looks for nothing elsewhere.
func (b *s3Backend) LogIn(m *Machine, password string) {
	m.Env = append(m.Env, "AWS_ACCESS_KEY_ID="+login, "AWS_SECRET_ACCESS_KEY="+password,
		"AWS_REGION=us-east-1", "AWS_ENDPOINT_URL=http://"+b.endpoint, "AWS_EC2_METADATA_DISABLED=true")
}

func (b *s3Backend) Files() map[string][]byte {
	files := map[string][]byte{}
	for _, name := range b.names("") {
		if data := b.filer(http.MethodGet, "/"+name, nil); data != nil {
			files[name] = data
		}
	}
	return files
}

func (b *s3Backend) Put(name string, data []byte) {
	if data == nil {
		b.filer(http.MethodDelete, "/"+name, nil)
	} else {
		b.filer(http.MethodPut, "/"+name, data)
	}
}

func (b *s3Backend) Backup() (rewind func()) {
	files := b.Files()
	return func() {
		b.Wipe()
		for name, data := range files {
			b.Put(name, data)
		}
	}
}

func (b *s3Backend) Wipe() {
	for _, name := range b.names("") {
		b.Put(name, nil)
	}
}

func (b *s3Backend) RefuseWrites(on bool) {
	b.readOnly = on
	b.crash()()
}

// Objects has only those in use: what was deleted lingers in the volumes of [s3Backend.Folder].
func (b *s3Backend) Objects() (all []byte) {
	for name, data := range b.Files() {
		all = append(append(all, name...), data...)
	}
	return all
}

func (b *s3Backend) Folder() string { return b.data }

func (*s3Backend) isWrite(r *http.Request) bool { return r.Method == http.MethodPut }

func (*s3Backend) throttle(w http.ResponseWriter) {
	w.Header().Set("Content-Type", "application/xml")
	w.WriteHeader(http.StatusServiceUnavailable)
	_, _ = io.WriteString(w, "<Error><Code>SlowDown</Code><Message>Please reduce your request rate.</Message></Error>")
}

func (b *s3Backend) crash() (restart func()) {
	b.gateway.Kill()
	return b.startGateway
}
