package project

import (
	"cmp"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"
	"unicode"
)

// gitDir returns the folder that holds root's Git configuration, or "". linked
// reports that root is a worktree of a repository elsewhere.
func gitDir(root string) (dir string, linked bool) {
	dir = filepath.Join(root, ".git")
	info, err := os.Stat(dir)
	if err != nil {
		return "", false
	}
	if !info.IsDir() {
		dir = pointer(root, ".git", "gitdir:")
	}
	if common := pointer(dir, "commondir", ""); dir != "" && common != "" {
		return common, true
	}
	return dir, false
}

// pointer reads a file that holds a path, which may be relative to its folder.
func pointer(dir, name, prefix string) string {
	b, err := os.ReadFile(filepath.Join(dir, name))
	if err != nil {
		return ""
	}
	target := strings.TrimSpace(strings.TrimPrefix(string(b), prefix))
	if filepath.IsAbs(target) {
		return target
	}
	return filepath.Join(dir, target)
}

// remote returns the normalised URL of origin, or else of the first remote.
func remote(gitDir string) string {
	config, err := os.ReadFile(filepath.Join(gitDir, "config"))
	if err != nil {
		return ""
	}
	var first, section string
	for line := range strings.Lines(strings.TrimPrefix(string(config), "\ufeff")) {
		line = strings.TrimSpace(line)
		if strings.HasPrefix(line, "[") {
			section, line, _ = strings.Cut(strings.ToLower(line[1:]), "]")
		}
		key, value, _ := strings.Cut(line, "=")
		if !strings.HasPrefix(section, "remote ") || !strings.EqualFold(strings.TrimSpace(key), "url") {
			continue
		}
		name := normalise(configValue(value), filepath.Dir(gitDir))
		if strings.HasSuffix(section, `"origin"`) && name != "" {
			return name
		}
		first = cmp.Or(first, name)
	}
	return first
}

// configValue strips Git's quoting, escapes and trailing comment from a value.
func configValue(raw string) string {
	var value strings.Builder
	quoted, escaped := false, false
	for _, r := range raw {
		switch {
		case escaped:
			value.WriteRune(r)
			escaped = false
		case r == '\\':
			escaped = true
		case r == '"':
			quoted = !quoted
		case !quoted && (r == '#' || r == ';'):
			return strings.TrimSpace(value.String())
		default:
			value.WriteRune(r)
		}
	}
	return strings.TrimSpace(value.String())
}

// normalise reduces a remote to "host/path" in lower case, so that its SSH and
// HTTPS forms agree and no credential is kept. A remote on this machine's disk
// becomes "file:" and its path, taken from base if relative.
func normalise(remote, base string) string {
	var host, repo string
	before, after, hasColon := strings.Cut(remote, ":")
	switch {
	case remote == "":
		return ""
	case strings.HasPrefix(after, "//"):
		// The password may hold characters that a URL parser refuses.
		u, err := url.Parse("//" + after[max(2, strings.LastIndex(after, "@")+1):])
		if err != nil {
			return ""
		}
		host, repo = u.Hostname(), u.Path
	case hasColon && len(before) > 1 && !strings.ContainsAny(before, `/\`): // user@host:path
		host, repo = before[strings.LastIndex(before, "@")+1:], after
	case filepath.IsAbs(remote):
		repo = filepath.ToSlash(remote)
	default:
		repo = filepath.ToSlash(filepath.Join(base, remote))
	}
	repo = strings.TrimSuffix(strings.TrimSuffix(path.Clean("/"+repo), ".git"), "/")
	if strings.ContainsFunc(host+repo, unicode.IsControl) {
		return "" // a name goes into packs and terminals
	} else if host == "" {
		return "file:" + repo
	}

	host, repo = strings.ToLower(host), strings.ToLower(repo)
	switch host { // forges that serve SSH under another name or path
	case "ssh.github.com", "www.github.com", "altssh.gitlab.com", "altssh.bitbucket.org":
		_, host, _ = strings.Cut(host, ".")
	case "ssh.dev.azure.com":
		host, repo = "dev.azure.com", strings.TrimPrefix(repo, "/v3")
	case "dev.azure.com":
		repo = strings.Replace(repo, "/_git/", "/", 1)
	}
	return host + repo
}
