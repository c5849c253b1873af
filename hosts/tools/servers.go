// Package tools is a gateway to other MCP servers. Every call is logged, and one
// that is not known to be read-only waits at the approval gate.
//
// [Load] and [Servers.Save] keep the user's servers. A [Gateway] lists and calls their tools.
package tools

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"engrim/node/config"
	"engrim/node/redact"
)

// A Server is how to reach one MCP server, and how far to trust it.
type Server struct {
	Command []string `json:"command,omitempty"`
	Dir     string   `json:"dir,omitempty"` // where the command runs; see [Server.Anchor]
	URL     string   `json:"url,omitempty"`
	// The URL and the values of these two may name variables, as ${NAME}.
	Env     map[string]string `json:"env,omitempty"`
	Headers map[string]string `json:"headers,omitempty"`

	ReadOnly         []string `json:"read_only,omitempty"`         // the tools that the user says only read
	TrustAnnotations bool     `json:"trust_annotations,omitempty"` // so do those that the server says
	Offer            bool     `json:"offer,omitempty"`             // engrim's MCP server offers its tools
	Wait             bool     `json:"wait,omitempty"`              // an offered tool waits for the inbox
}

// Anchor ties a command that names a relative path to the working directory. From
// another folder it would fail, or give the user's trust to whatever has that name there.
func (s *Server) Anchor() (err error) {
	if slices.ContainsFunc(s.Command, func(word string) bool {
		_, err := os.Stat(word)
		return err == nil && !filepath.IsAbs(word)
	}) {
		s.Dir, err = os.Getwd()
	}
	return err
}

// Servers holds the user's servers by name.
type Servers map[string]Server

const section = "tools"

// Load reads the servers from a home's settings.
func Load(home string) (Servers, error) {
	servers := Servers{}
	err := config.Read(home, section, &servers)
	return servers, err
}

// Save writes them back. The file is the user's alone, since it may hold keys.
func (s Servers) Save(home string) error {
	return cmp.Or(config.Write(home, section, s), os.Chmod(config.Path(home), 0o600))
}

// Names returns the servers' names in order.
func (s Servers) Names() []string { return slices.Sorted(maps.Keys(s)) }

// CheckName refuses a name that could not start a tool's name or be a file's.
func CheckName(name string) error {
	if name == "" || len(name) > 24 || name == "engrim" || strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789-") != "" {
		return errors.New("a server's name is up to 24 lower-case letters, digits and hyphens, and not engrim")
	}
	return nil
}

// Reads reports whether a tool only reads. Its name has no say in that.
func (s Server) Reads(t *sdk.Tool) bool {
	return slices.Contains(s.ReadOnly, t.Name) || s.TrustAnnotations && t.Annotations != nil && t.Annotations.ReadOnlyHint
}

// expand replaces each ${NAME}. A bare dollar sign may be part of a key.
func expand(text string) (string, error) {
	before, rest, found := strings.Cut(text, "${")
	name, after, closed := strings.Cut(rest, "}")
	if !found || !closed {
		return text, nil
	}
	value, set := os.LookupEnv(name)
	if !set {
		return "", fmt.Errorf("the variable %s is not set", name)
	}
	after, err := expand(after)
	return before + value + after, err
}

// mask takes the server's own keys out of text, and then any other secret.
func (s Server) mask(text string) string {
	text, _ = redact.Text(s.maskKeys(text))
	return text
}

// maskKeys takes the server's own keys out of text, whatever their shape.
func (s Server) maskKeys(text string) string {
	address, query, _ := strings.Cut(s.URL, "?")
	inURL := []string{query}
	for _, part := range strings.Split(address, "${")[1:] { // some services put the key in the path
		name, _, _ := strings.Cut(part, "}")
		inURL = append(inURL, os.Getenv(name))
	}
	for _, value := range slices.Concat(slices.Collect(maps.Values(s.Env)), slices.Collect(maps.Values(s.Headers)), inURL) {
		value, _ = expand(value)
		for word := range strings.FieldsFuncSeq(value, func(r rune) bool { return r == ' ' || r == '&' || r == '=' }) {
			if len(word) >= 8 && !strings.HasPrefix(word, "/") {
				text = strings.ReplaceAll(text, word, redact.Mask)
			}
		}
	}
	return text
}

// withHeaders adds a server's headers to each request.
type withHeaders map[string]string

func (h withHeaders) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	for name, value := range h {
		r.Header.Set(name, value)
	}
	return http.DefaultTransport.RoundTrip(r)
}
