package lab

import (
	"bytes"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing/iotest"
)

// A Server is a real Git or S3 server, behind a proxy that can make trouble.
// It is in reach only in the namespaces that it is told to [Server.Serve]. It needs root.
type Server struct {
	Backend
	// Kind is the kind of mailbox, and Address what `mailbox add` takes.
	Kind, Address string

	lab      *Lab
	endpoint string // HOST:PORT, the same in every namespace

	mu       sync.Mutex
	served   []*Namespace
	running  *http.Server
	trouble  http.HandlerFunc
	requests strings.Builder
}

// A Backend is the program behind a [Server], as its operator sees it.
type Backend interface {
	// LogIn gives a machine a password for it, in the usual place. [Password] is the right one.
	LogIn(m *Machine, password string)
	// Files returns what a reader of the mailbox can fetch, by name.
	Files() map[string][]byte
	// Put writes a file of the mailbox, or with nil removes it.
	Put(name string, data []byte)
	// Backup returns what puts the mailbox back as it is now.
	Backup() (rewind func())
	// Wipe deletes the mailbox's refs or objects.
	Wipe()
	// RefuseWrites has the program itself turn writes down, or ends that.
	RefuseWrites(on bool)
	// Objects returns all that it stores, decompressed, be it in use or not.
	Objects() []byte
	// Folder is where it keeps its data.
	Folder() string

	http.Handler
	isWrite(r *http.Request) bool
	throttle(w http.ResponseWriter)
	// crash ends what runs between requests, until restart is called.
	crash() (restart func())
}

// Servers has what starts each kind of server at an IP address.
var Servers = map[string]func(l *Lab, ip string) *Server{"git": (*Lab).gitServer, "s3": (*Lab).s3Server}

// Password is what every [Server] accepts.
const Password = "correct7horse7battery"

func (l *Lab) server(kind, address, endpoint string, b Backend) *Server {
	s := &Server{Backend: b, Kind: kind, Address: address, lab: l, endpoint: endpoint}
	s.open()
	l.t.Cleanup(s.close)
	return s
}

// Serve has the server answer in a namespace, which must have the server's IP address.
func (s *Server) Serve(n *Namespace) {
	s.mu.Lock()
	s.served = append(s.served, n)
	running := s.running
	s.mu.Unlock()
	s.listen(running, n)
}

func (s *Server) listen(running *http.Server, n *Namespace) {
	s.lab.check(n.enter(func() error {
		listener, err := net.Listen("tcp4", s.endpoint)
		if err == nil {
			go func() { _ = running.Serve(listener) }() // it ends by being closed
		}
		return err
	}))
}

func (s *Server) open() {
	running := &http.Server{Handler: http.HandlerFunc(s.answer), ErrorLog: log.New(io.Discard, "", 0)}
	s.mu.Lock()
	s.running = running
	served := s.served
	s.mu.Unlock()
	for _, n := range served {
		s.listen(running, n)
	}
}

func (s *Server) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	_ = s.running.Close()
}

func (s *Server) answer(w http.ResponseWriter, r *http.Request) {
	// A body in chunks has no length, and trouble needs to know where the middle is.
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	r.Body, r.ContentLength, r.TransferEncoding = io.NopCloser(bytes.NewReader(body)), int64(len(body)), nil
	s.mu.Lock()
	fmt.Fprintln(&s.requests, r.Method, r.URL, r.Header)
	answer := s.trouble
	s.mu.Unlock()
	if answer == nil {
		answer = s.ServeHTTP
	}
	answer(w, r)
}

// Requests returns the method, URL and headers of each request so far, one a line.
func (s *Server) Requests() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.requests.String()
}

// A Trouble is a way in which a server fails, until it is ended. A server has one at a time.
type Trouble struct {
	hits atomic.Int64
	end  func()
}

// Met reports whether a request has run into it.
func (t *Trouble) Met() bool { return t.hits.Load() > 0 }

// End has the server work again.
func (t *Trouble) End() { t.end() }

// disturb has fail answer the writes, or all requests.
func (s *Server) disturb(onlyWrites bool, fail http.HandlerFunc) *Trouble {
	set := func(trouble http.HandlerFunc) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.trouble = trouble
	}
	t := &Trouble{end: func() { set(nil) }}
	set(func(w http.ResponseWriter, r *http.Request) {
		if onlyWrites && !s.isWrite(r) {
			s.ServeHTTP(w, r)
			return
		}
		t.hits.Add(1)
		fail(w, r)
	})
	return t
}

// Throttle answers every request as a host does whose rate limit is reached.
func (s *Server) Throttle() *Trouble {
	return s.disturb(false, func(w http.ResponseWriter, _ *http.Request) { s.throttle(w) })
}

// CutUploads breaks the connection of every write once the program has had half of it.
func (s *Server) CutUploads() *Trouble {
	return s.disturb(true, func(_ http.ResponseWriter, r *http.Request) {
		r.Body = io.NopCloser(io.MultiReader(io.LimitReader(r.Body, r.ContentLength/2), iotest.ErrReader(io.ErrUnexpectedEOF)))
		s.ServeHTTP(httptest.NewRecorder(), r)
		panic(http.ErrAbortHandler)
	})
}

// Crash kills the server once it has stored the next write, and before it has said so.
// Every connection breaks, and its port is closed.
func (s *Server) Crash() *Trouble {
	var once sync.Once
	var restart func()
	t := s.disturb(true, func(_ http.ResponseWriter, r *http.Request) {
		s.ServeHTTP(httptest.NewRecorder(), r)
		once.Do(func() {
			s.close()
			restart = s.crash()
		})
		panic(http.ErrAbortHandler)
	})
	calm := t.end
	t.end = func() {
		calm()
		if once.Do(func() {}); restart != nil {
			restart()
			s.open()
		}
	}
	return t
}
