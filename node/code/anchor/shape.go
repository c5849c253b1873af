package anchor

import (
	"path"
	"strings"

	"engrim/store/wordlist"
)

// asPath returns word as a path, if it has the shape of one.
func asPath(word string, quoted bool) (string, bool) {
	word = strings.ReplaceAll(word, `\`, "/")
	name := strings.TrimPrefix(word, "./")
	if !strings.ContainsFunc(name, func(r rune) bool { return r > 'z' && r != '~' || 'a' <= r|0x20 && r|0x20 <= 'z' }) ||
		name[0] == '~' || name[0] == '-' || strings.Contains(name, "//") || strings.ContainsAny(name[:1], "$#") {
		return "", false
	}
	first, _, nested := strings.Cut(name, "/")
	if isHost(first) {
		return "", false
	}
	if !nested {
		return name, name != word || IsFile(name) && !isProduct(name) && !strings.Contains(name, "@")
	}
	switch last := path.Base(name); {
	case isProduct(last) && IsFile(last) && !quoted && !isFolder(first): // React/Next.js
		return "", false
	case IsFile(last):
		return name, true
	case first == "": // a route, or a command of the agent's
		return "", false
	}
	return name, quoted || name != word || isFolder(first) || first[0] == '.' || IsPattern(name) || strings.HasSuffix(name, "/") && len(name) > 2
}

// IsFile reports whether name, which has no slash, is a file's.
func IsFile(name string) bool {
	stem, _, _ := strings.Cut(name, ".")
	if wordlist.Has("Makefile GNUmakefile Dockerfile Containerfile Jenkinsfile Gemfile Rakefile Procfile Vagrantfile Brewfile Justfile justfile Caddyfile Pipfile Podfile Tiltfile CODEOWNERS LICENSE", stem) {
		return true
	}
	dot := strings.LastIndexByte(name, '.')
	switch {
	case dot < 0 || wordlist.Has("process.env meta.env import.meta.env console.log", name) || wordlist.Has("self this", stem):
		return false
	case stem == "": // a dotfile, not a bare extension or a method
		return strings.HasPrefix(name, ".env") || strings.HasPrefix(name, ".git") || strings.HasSuffix(name, "rc") || strings.HasSuffix(name, "ignore") ||
			strings.HasSuffix(name, "config") || strings.Contains(name, "-") || dot > 0 && isExtension(name[dot+1:])
	case dot == 1 && len(name) == 3 && name[2] == 'm': // a.m., p.m.
		return false
	}
	return isExtension(name[dot+1:]) || IsPattern(stem) && dot+1 < len(name)
}

// mayBeMember reports whether a file's name is as likely a type's member, as App.config is.
func mayBeMember(name string) bool {
	owner, member, _ := strings.Cut(name, ".")
	return owner != "" && isUpper(owner[0]) && !wordlist.Has("Cargo Gemfile Pipfile Podfile", owner) &&
		wordlist.Has("config conf cfg env json xml html csv sql lock sum mod work patch cmd properties snap", member)
}

func isExtension(ext string) bool {
	return syntaxOf(ext) != nil || wordlist.Has("md mdx rst txt adoc tex json jsonc jsonl json5 yaml yml toml ini cfg conf config env lock mod sum work xml plist "+
		"csv tsv html htm css scss sass less svg png jpg jpeg gif ico pdf tf tfvars hcl nix bzl bazel cmake mk gradle properties csproj sln ipynb tmpl tpl j2 jinja erb hbs "+
		"bat cmd prisma snap golden txtar patch pem wasm sqlite xaml hs ml clj erl", ext)
}

// isFolder reports whether a word before a slash is more likely a folder than one of two choices.
func isFolder(word string) bool {
	return strings.Contains(word, "_") || wordlist.Has("src lib libs cmd pkg internal app apps packages services crates modules components docs tests scripts tools bin vendor migrations infra examples", word)
}

func isHost(word string) bool {
	dot := strings.LastIndexByte(word, '.')
	return dot > 0 && (wordlist.Has("com org net io dev ai edu gov co", word[dot+1:]) || strings.HasPrefix(word, "www.") || word == "docs.rs")
}

// isProduct reports whether a word that looks like code is the name of a product.
func isProduct(word string) bool {
	word = strings.ToLower(word)
	if stem, ok := strings.CutSuffix(word, ".js"); ok {
		return wordlist.Has("node next nuxt vue react angular ember express nest three d3 chart backbone alpine solid moment day p5 auth", stem)
	}
	return wordlist.Has("github gitlab javascript typescript postgresql mysql sqlite mongodb dynamodb graphql grpc oauth oauth2 openapi openai chatgpt opencode macos ios ipados iphone ipad "+
		"youtube linkedin paypal devops pypi pytorch numpy tensorflow fastapi powershell vscode nodejs nextjs eslint ipv4 ipv6 mtls mdns saas wifi rabbitmq clickhouse bigquery "+
		"openssl openssh freebsd x86_64 asp.net vb.net llama.cpp", word)
}

// isSymbol reports whether word is an identifier, or a chain of them, that prose would not hold.
// Any will do that the text marks as code.
func isSymbol(word string, marked bool) bool {
	if len(word) < 2 || isHost(word) && !marked || isProduct(word) && !marked || wordlist.Has("true false nil null None True False undefined self this", word) {
		return false
	}
	parts := strings.FieldsFunc(word, isJoint)
	coded, short := strings.Contains(word, "::"), false
	for _, part := range parts {
		if name, rest := identifier(part); name == "" || rest != "" || strings.Trim(name, "_$0123456789") == "" {
			return false
		}
		coded = coded || isCompound(part)
		short = short || len(part) < 2
	}
	if len(parts) == 0 || isJoint(rune(word[0])) || strings.Contains(word, "..") || strings.Count(word, ":")%2 == 1 {
		return false
	}
	return marked || coded || len(parts) > 1 && !short && (isUpper(word[0]) || isUpper(parts[len(parts)-1][0])) && word != "Ph.D"
}

func isJoint(r rune) bool { return r == '.' || r == ':' || r == '#' }

// isCompound reports whether name is in snake_case or CamelCase.
func isCompound(name string) bool {
	if strings.Contains(name, "_") {
		return name[0] != '_' || name[len(name)-1] != '_' || strings.HasPrefix(name, "__") // not _emphasis_
	}
	for i := 1; i < len(name); i++ {
		// After an acronym it takes a word: URLs is no name, and URLParser is one.
		if isUpper(name[i]) && (isLower(name[i-1]) && len(name) > 3 || i+2 < len(name) && isLower(name[i+1]) && isLower(name[i+2])) {
			return true
		}
	}
	return false
}

// identifier cuts the identifier that text begins with, if any, and the blanks after it.
func identifier(text string) (name, rest string) {
	i := 0
	for i < len(text) && (isWord(text[i]) || text[i] >= 0x80) {
		i++
	}
	if i == 0 || '0' <= text[0] && text[0] <= '9' {
		return "", text
	}
	return text[:i], skipBlanks(text[i:])
}

func skipBlanks(text string) string {
	for text != "" && (text[0] == ' ' || text[0] == '\t') {
		text = text[1:]
	}
	return text
}

func isUpper(c byte) bool { return 'A' <= c && c <= 'Z' }
func isLower(c byte) bool { return 'a' <= c && c <= 'z' }
func isWord(c byte) bool {
	return isLower(c) || isUpper(c) || '0' <= c && c <= '9' || c == '_' || c == '$'
}
