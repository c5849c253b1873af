// Package tools is a gateway to other MCP servers. Every call is logged, and one
// that is not known to be read-only waits at the approval gate.
//
// [Open] returns the [Gateway], which keeps the user's servers, and lists and calls their tools.
package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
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
	Dir     string   `json:"dir,omitempty"` // where the command runs; see [Gateway.Add]
	URL     string   `json:"url,omitempty"`
	// The URL and the values of these two may name variables, as ${NAME}.
	Env     map[string]string `json:"env,omitempty"`
	Headers map[string]string `json:"headers,omitempty"`

	ReadOnly         []string `json:"read_only,omitempty"`         // the tools that the user says only read
	TrustAnnotations bool     `json:"trust_annotations,omitempty"` // so do those that the server says
	Offer            bool     `json:"offer,omitempty"`             // engrim's MCP server offers its tools
	Wait             bool     `json:"wait,omitempty"`              // an offered tool waits for the inbox
}

// Locate says where the server is: at a URL, or else behind a command.
func (s *Server) Locate(words []string) {
	if s.Command = words; len(words) == 1 && (strings.HasPrefix(words[0], "http://") || strings.HasPrefix(words[0], "https://")) {
		s.Command, s.URL = nil, words[0]
	}
}

// Lacks returns the names in ReadOnly that are none of the server's tools.
func (s Server) Lacks(tools []Tool) []string {
	return slices.DeleteFunc(slices.Clone(s.ReadOnly), func(name string) bool {
		return slices.ContainsFunc(tools, func(t Tool) bool { return t.Name == name })
	})
}

// anchor ties a command that names a relative path to the working directory. From
// another folder it would fail, or give the user's trust to whatever has that name there.
func (s *Server) anchor() (err error) {
	if slices.ContainsFunc(s.Command, func(word string) bool {
		_, err := os.Stat(word)
		return err == nil && !filepath.IsAbs(word)
	}) {
		s.Dir, err = os.Getwd()
	}
	return err
}

const section = "tools"

// Open returns the gateway to the servers in a home's settings. version is what engrim calls itself to them.
func Open(home, version string) (*Gateway, error) {
	g := &Gateway{Timeout: DefaultTimeout, home: home, version: version, links: map[string]*link{}}
	err := config.Read(home, section, &g.servers)
	if g.servers == nil {
		g.servers = map[string]Server{}
	}
	return g, err
}

// Names returns the servers' names in order.
func (g *Gateway) Names() []string { return slices.Sorted(maps.Keys(g.servers)) }

// Add adds or replaces a server, once it has answered, and returns its tools.
// A command that names a relative path is tied to the working directory.
func (g *Gateway) Add(ctx context.Context, name string, s Server) ([]Tool, error) {
	if err := cmp.Or(checkName(name), s.anchor()); err != nil {
		return nil, err
	}
	before := maps.Clone(g.servers)
	g.servers[name] = s
	g.disconnect(name)
	tools, err := g.list(ctx, name)
	if err != nil {
		g.servers = before
		return nil, fmt.Errorf("%w; it was not added", err)
	}
	return tools, g.save()
}

// Remove forgets a server and its tools.
func (g *Gateway) Remove(name string) error {
	if _, known := g.servers[name]; !known {
		return errNoServer(name)
	}
	g.disconnect(name)
	delete(g.servers, name)
	if checkName(name) == nil {
		_ = os.Remove(g.catalogue(name)) // one left behind is never read
	}
	return g.save()
}

func errNoServer(name string) error {
	return fmt.Errorf("there is no server %q; `engrim tools list` shows them, and `engrim tools add` adds one", name)
}

// save keeps the file the user's alone, since it may hold keys.
func (g *Gateway) save() error {
	return cmp.Or(config.Write(g.home, section, g.servers), os.Chmod(config.Path(g.home), 0o600))
}

// checkName refuses a name that could not start a tool's name or be a file's.
func checkName(name string) error {
	if name == "" || len(name) > 24 || name == "engrim" || strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789-") != "" {
		return errors.New("a server's name is up to 24 lower-case letters, digits and hyphens, and not engrim")
	}
	return nil
}

// reads reports whether a tool only reads. Its name has no say in that.
func (s Server) reads(t *sdk.Tool) bool {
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
func (s Server) mask(text string) string { return redact.Masked(s.maskKeys(text)) }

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
