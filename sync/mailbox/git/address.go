package git

import (
	"errors"
	"net/url"
	"path"
	"path/filepath"
	"strings"
	"unicode"

	"engrim/sync/mailbox"
)

const (
	prefix     = "git+"
	fileScheme = "file://"
	maxAddress = 2048
)

// No error quotes the text, which may hold a password.
var (
	errAddress   = errors.New("that is no address of a Git remote; write git+ and a URL, as in git+https://HOST/PATH, git+USER@HOST:PATH or git+file:///PATH")
	errTransport = errors.New("a Git mailbox takes https, http, ssh, git and file URLs, and no remote helper; for another, map one of those to it with Git's url.<base>.insteadOf")
	errEscape    = errors.New("that URL has a query, a fragment or a stray @; write such characters of a password or path with %, or leave the password to a credential helper")
	errPassword  = errors.New("only an http or https URL takes a password; leave it out")
	errRelative  = errors.New("the path of a Git remote must be absolute")
)

func (Kind) Claims(text string) bool {
	text = trim(text)
	return len(text) >= len(prefix) && strings.EqualFold(text[:len(prefix)], prefix)
}

func trim(text string) string { return strings.Trim(text, "\uFEFF\"'`<> \t\r\n") }

// Parse lets nothing through that git or ssh would take for an option, or that names a program.
// The user and password of an HTTP URL are the secret, since either may be a token.
func (k Kind) Parse(text string) (mailbox.Address, error) {
	if !k.Claims(text) || len(text) > maxAddress {
		return mailbox.Address{}, errAddress
	}
	l, err := locate(trim(text)[len(prefix):])
	if err != nil {
		return mailbox.Address{}, err
	}
	return mailbox.Address{Kind: k, Place: l.url, Secret: l.secret}, nil
}

func (Kind) Spell(a mailbox.Address) string {
	if a.Secret == "" {
		return prefix + a.Place
	}
	return prefix + strings.Replace(a.Place, "://", "://"+a.Secret+"@", 1)
}

// Typed is [Kind.Parse] for the user's own text, in which a path may be relative or start with "~/".
func Typed(text, userHome string) (mailbox.Address, error) {
	a, err := Kind{}.Parse(text)
	if !errors.Is(err, errRelative) {
		return a, err
	}
	where := trim(text)[len(prefix):]
	if rest, ok := strings.CutPrefix(filepath.ToSlash(where), "~/"); ok {
		where = filepath.Join(userHome, rest)
	}
	if where, err = filepath.Abs(where); err != nil {
		return a, err
	}
	return Kind{}.Parse(prefix + where)
}

// Unmarked reports a text that lacks only the "git+" of a remote on a server.
func Unmarked(text string) bool {
	l, err := locate(trim(text))
	return strings.HasPrefix(text, fileScheme) || errors.Is(err, errEscape) ||
		err == nil && l.scheme != "file" && (strings.Contains(l.url, "://") || strings.Contains(l.url, "@") && strings.HasSuffix(l.url, ".git"))
}

// A location is a URL of Git's, taken apart.
type location struct {
	url, secret              string // url is without the secret
	scheme, host, port, path string
}

func locate(text string) (l location, err error) {
	if text == "" || strings.HasPrefix(text, "-") || strings.ContainsFunc(text, unprintable) {
		return l, errAddress
	}
	before, after, hasColon := strings.Cut(text, ":")
	switch {
	case text[0] == '/' || strings.HasPrefix(text, `\\`) || onDrive(text):
		if text[0] != '/' {
			text = strings.ReplaceAll(text, `\`, "/")
		}
		if onDrive(text) {
			text = "/" + text
		}
		return locateURL(fileScheme + strings.ReplaceAll(text, "%", "%25"))
	case !hasColon || strings.Contains(before, "/"):
		return l, errRelative
	case strings.HasPrefix(after, ":") && !strings.Contains(before, "["):
		return l, errTransport
	case strings.HasPrefix(after, "//"):
		return locateURL(text)
	}
	// [USER@]HOST:PATH, where HOST may be an IPv6 address in brackets.
	if end := strings.Index(text, "]:"); end >= 0 && strings.Contains(before, "[") {
		before, after = text[:end+1], text[end+2:]
	}
	if at, colon := strings.Index(after, "@"), strings.Index(after, ":"); at >= 0 && colon > at {
		return l, errPassword
	}
	l = location{url: text, scheme: "ssh", host: before[strings.LastIndex(before, "@")+1:], path: after}
	if !plain(before, "@[]:") || !plain(l.host, "[]:") || after == "" || after[0] == '-' {
		return location{}, errAddress
	}
	return l, nil
}

func locateURL(text string) (l location, err error) {
	scheme, rest, _ := strings.Cut(text, "://")
	l.scheme = strings.ToLower(scheme)
	if l.scheme == "git+ssh" || l.scheme == "ssh+git" {
		l.scheme = "ssh"
	}
	authority, _, _ := strings.Cut(rest, "/")
	where := strings.TrimRight(rest[len(authority):], "/")
	at := strings.LastIndex(authority, "@")
	user, hostPort := authority[:max(at, 0)], authority[at+1:]
	switch l.scheme {
	case "file":
		if l.path, err = url.PathUnescape(where); err != nil || l.path == "" || strings.ContainsFunc(l.path, unprintable) || authority != "" && authority != "localhost" {
			return location{}, errAddress
		}
		l.url = fileScheme + where
		return l, nil
	case "http", "https":
		if strings.ContainsAny(rest, "?#") || strings.Contains(where, "@") && (at >= 0 || strings.Contains(authority, ":")) {
			return location{}, errEscape
		}
		l.secret, authority = user, hostPort
	case "ssh", "git":
		if strings.Contains(user, ":") {
			return location{}, errPassword
		} else if where == "" || at >= 0 && !plain(user, "@") {
			return location{}, errAddress
		}
	default:
		return location{}, errTransport
	}
	u, err := url.Parse("//" + hostPort)
	if err != nil || !plain(hostPort, "[]:") {
		return location{}, errAddress
	}
	l.url, l.host, l.port, l.path = l.scheme+"://"+authority+where, u.Hostname(), u.Port(), where
	return l, nil
}

func unprintable(r rune) bool { return !unicode.IsPrint(r) || r == unicode.ReplacementChar }

// plain reports whether text can be the name of a host or user, which a shell may get to see.
func plain(text, others string) bool {
	return text != "" && !strings.HasPrefix(strings.TrimLeft(text, "["), "-") && !strings.ContainsFunc(text, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("._-+"+others, r)
	})
}

// onDrive reports a path of Windows, such as C:\repos.
func onDrive(text string) bool {
	return len(text) > 2 && text[1] == ':' && (text[2] == '/' || text[2] == '\\') && unicode.IsLetter(rune(text[0])) && !strings.HasPrefix(text[2:], "//")
}

// repository returns what the spellings of one repository on a host have in common.
func (l location) repository() string {
	return strings.TrimSuffix(path.Clean("/"+strings.ToLower(l.path)), ".git")
}
