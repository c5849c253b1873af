// Package s3test is as much of an S3 server as tests of the mailbox need. It checks signatures.
package s3test

import (
	"crypto/md5"
	"encoding/base64"
	"encoding/xml"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
)

// The one bucket, and the keys to it.
const (
	Bucket    = "memory"
	Writer    = "AKIAWRITER"
	Reader    = "AKIAREADER"
	Expired   = "ASIAEXPIRED"
	SecretKey = "the/secret+of/every/key"
)

// A Server listens on loopback. Change its fields with [Server.With].
type Server struct {
	URL string

	mu        sync.Mutex
	Region    string
	PageSize  int
	Skew      time.Duration
	Versioned bool
	Objects   map[string][]byte
	// Versions are the deleted objects that a versioned bucket keeps.
	Versions map[string][]byte
	// Requests are counted by "list", "versions" or the method.
	Requests map[string]int
	// Before may answer in the server's place. It runs without the lock.
	Before func(kind string, w http.ResponseWriter, r *http.Request) (answered bool)
}

// New starts a server, which ends with the test.
func New(t testing.TB) *Server {
	s := &Server{Region: "us-east-1", PageSize: 1000, Objects: map[string][]byte{}, Versions: map[string][]byte{}, Requests: map[string]int{}}
	server := httptest.NewServer(s)
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

// With runs use while no request does.
func (s *Server) With(use func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	use()
}

// Count returns the requests since it was last called.
func (s *Server) Count() (requests map[string]int) {
	s.With(func() { requests, s.Requests = s.Requests, map[string]int{} })
	return requests
}

// Stored returns every key and byte that is kept.
func (s *Server) Stored() string {
	var all strings.Builder
	s.With(func() {
		for _, objects := range []map[string][]byte{s.Objects, s.Versions} {
			for _, key := range slices.Sorted(maps.Keys(objects)) {
				all.WriteString(key)
				all.Write(objects[key])
			}
		}
	})
	return all.String()
}

// Refuse answers with an error that quotes the credentials, as real ones do.
func Refuse(w http.ResponseWriter, r *http.Request, status int, code string) {
	w.WriteHeader(status)
	fmt.Fprintf(w, "<Error><Code>%s</Code><Message>%s %s</Message></Error>", code, r.Header.Get("Authorization"), r.Header.Get("X-Amz-Security-Token"))
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	kind, query := r.Method, r.URL.Query()
	if query.Has("list-type") {
		kind = "list"
	} else if query.Has("versions") {
		kind = "versions"
	}
	s.mu.Lock()
	s.Requests[kind]++
	before := s.Before
	s.mu.Unlock()
	if before != nil && before(kind, w, r) {
		return
	}
	body, _ := io.ReadAll(r.Body) // a part fails the checksum
	s.mu.Lock()
	defer s.mu.Unlock()
	w.Header().Set("Date", time.Now().Add(s.Skew).UTC().Format(http.TimeFormat))
	bucket, key, _ := strings.Cut(r.URL.Path[1:], "/")
	if status, code := s.check(w, r); code != "" {
		Refuse(w, r, status, code)
		return
	}
	data, held := s.Objects[key]
	switch sum := md5.Sum(body); {
	case bucket != Bucket:
		Refuse(w, r, http.StatusNotFound, "NoSuchBucket")
	case kind == "list":
		s.list(w, query.Get("prefix"), query.Get("continuation-token"))
	case kind == "versions":
		type version struct{ Key, VersionId string }
		reply(w, struct {
			XMLName               xml.Name `xml:"ListVersionsResult"`
			Version, DeleteMarker version
		}{Version: version{query.Get("prefix"), "data"}, DeleteMarker: version{query.Get("prefix"), "marker"}})
	case kind == http.MethodGet && !held:
		Refuse(w, r, http.StatusNotFound, "NoSuchKey")
	case kind == http.MethodGet:
		w.Header().Set("Content-Length", fmt.Sprint(len(data)))
		_, _ = w.Write(data)
	case kind == http.MethodPut && r.Header.Get("X-Amz-Trailer")+r.Header.Get("X-Amz-Checksum-Crc32") != "":
		Refuse(w, r, http.StatusNotImplemented, "NotImplemented")
	case kind == http.MethodPut && r.Header.Get("Content-Md5") != base64.StdEncoding.EncodeToString(sum[:]):
		Refuse(w, r, http.StatusBadRequest, "BadDigest")
	case kind == http.MethodPut:
		s.Objects[key] = body
		w.Header().Set("ETag", etag(body))
	case query.Get("versionId") == "data":
		delete(s.Versions, key)
	case !query.Has("versionId"):
		if delete(s.Objects, key); s.Versioned && held {
			s.Versions[key] = data
			w.Header().Set("X-Amz-Delete-Marker", "true")
		}
	}
}

var authorization = regexp.MustCompile(`Credential=(\w+)/\d+/([^/]+)/s3/aws4_request, SignedHeaders=([^,]+),`)

// check signs the request again.
func (s *Server) check(w http.ResponseWriter, r *http.Request) (status int, code string) {
	m := authorization.FindStringSubmatch(r.Header.Get("Authorization"))
	if m == nil || !slices.Contains([]string{Writer, Reader, Expired}, m[1]) {
		return http.StatusForbidden, "InvalidAccessKeyId"
	}
	again := &http.Request{Method: r.Method, URL: new(*r.URL), Host: r.Host, ContentLength: r.ContentLength, Header: http.Header{}}
	for name := range strings.SplitSeq(m[3], ";") {
		again.Header[http.CanonicalHeaderKey(name)] = r.Header.Values(name)
	}
	again.Header.Del("Host")
	at, _ := time.Parse("20060102T150405Z", r.Header.Get("X-Amz-Date"))
	key := aws.Credentials{AccessKeyID: m[1], SecretAccessKey: SecretKey, SessionToken: r.Header.Get("X-Amz-Security-Token")}
	err := v4.NewSigner(func(o *v4.SignerOptions) { o.DisableURIPathEscaping = true }).SignHTTP(r.Context(), key, again, r.Header.Get("X-Amz-Content-Sha256"), "s3", m[2], at)
	switch {
	case m[2] != s.Region:
		w.Header().Set("X-Amz-Bucket-Region", s.Region)
		return http.StatusMovedPermanently, "PermanentRedirect"
	case time.Since(at.Add(-s.Skew)).Abs() > 15*time.Minute:
		return http.StatusForbidden, "RequestTimeTooSkewed"
	case err != nil || again.Header.Get("Authorization") != r.Header.Get("Authorization"):
		return http.StatusForbidden, "SignatureDoesNotMatch"
	case m[1] == Expired:
		return http.StatusBadRequest, "ExpiredToken"
	case m[1] == Reader && r.Method != http.MethodGet:
		return http.StatusForbidden, "AccessDenied"
	}
	return 0, ""
}

func (s *Server) list(w http.ResponseWriter, prefix, after string) {
	type object struct {
		Key, ETag string
		Size      int
	}
	page := struct {
		XMLName               xml.Name `xml:"ListBucketResult"`
		IsTruncated           bool
		NextContinuationToken string `xml:",omitempty"`
		Contents              []object
	}{}
	for _, key := range slices.Sorted(maps.Keys(s.Objects)) {
		if !strings.HasPrefix(key, prefix) || key <= after {
			continue
		} else if len(page.Contents) == s.PageSize {
			page.IsTruncated, page.NextContinuationToken = true, page.Contents[s.PageSize-1].Key
			break
		}
		page.Contents = append(page.Contents, object{key, etag(s.Objects[key]), len(s.Objects[key])})
	}
	reply(w, page)
}

func reply(w http.ResponseWriter, v any) { _ = xml.NewEncoder(w).Encode(v) }

func etag(data []byte) string { return fmt.Sprintf(`"%x"`, md5.Sum(data)) }

// Variables give a client a key, and keep it from the user's files and from any metadata service.
func Variables(key string) map[string]string {
	return map[string]string{
		"AWS_ACCESS_KEY_ID": key, "AWS_SECRET_ACCESS_KEY": SecretKey, "AWS_REGION": "us-east-1",
		"AWS_CONFIG_FILE": os.DevNull, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull, "AWS_EC2_METADATA_DISABLED": "true",
	}
}
