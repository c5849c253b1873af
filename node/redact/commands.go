package redact

import "strings"

// A program takes a secret after a short flag, which means something else to others. Long flags
// such as --password need no entry. Each list has a blank before and after each flag.
type program struct {
	names    string
	verb     string // a word that must come first, such as login
	secret   string // -a SECRET
	attached string // -pSECRET
	login    string // -u USER:SECRET
	cookies  string
}

var programs = []program{
	{names: "curl", login: " -u -U --user --proxy-user ", cookies: " -b --cookie ", secret: " --oauth2-bearer --pass "},
	{names: "http https xh", login: " -a --auth "},
	{names: "mysql mariadb mysqldump mysqladmin mysqlimport mysqlsh mysqlcheck mariadb-dump 7z 7za unrar", attached: "-p"},
	{names: "mongo mongosh mongodump mongorestore mongoexport mongoimport cqlsh cypher-shell", secret: " -p "},
	{names: "sshpass", secret: " -p ", attached: "-p"},
	{names: "docker podman buildah nerdctl skopeo oras helm az oc cf", verb: "login", secret: " -p "},
	{names: "redis-cli valkey-cli", secret: " -a --pass "},
	{names: "sqlcmd bcp osql zip unzip mosquitto_pub mosquitto_sub ipmitool", secret: " -P ", attached: "-P"},
	{names: "ldapsearch ldapadd ldapmodify ldapdelete ldapwhoami ldappasswd", secret: " -w "},
	{names: "security", verb: "add-generic-password", secret: " -w "},
	{names: "keytool jarsigner", secret: " -storepass -keypass -srcstorepass -deststorepass -new "},
	{names: "openssl", secret: " -k -K ", login: " -pass -passin -passout -password "},
	{names: "ssh-keygen", secret: " -N -P "},
	{names: "influx", secret: " -password -t "},
	{names: "twine", secret: " -p "},
	{names: "lftp smbclient rpcclient etcdctl", login: " -u -U --user "},
	{names: "convertto-securestring", secret: " -String "},
}

func commandCues() []cue {
	// Whatever the program, what follows a user's name and a colon is no group if it is random.
	login := func(s *scan, at int) int {
		i := s.pastGap(near(s.text, at, isInk))
		v := s.valueAt(i, 0)
		if _, password, _ := strings.Cut(s.at(v.span), ":"); isWord(byteAt(s.text, at-1)) || len(password) < 8 || lookOf(password) != random || !has(password, isLetter) {
			return at
		}
		return s.loginArgument(i)
	}
	all := []cue{{"-u ", login}, {"--user ", login}}
	for i := range programs {
		for name := range strings.FieldsSeq(programs[i].names) {
			all = append(all, cue{name, func(s *scan, at int) int {
				end := at + len(name) + prefixOf(s.lower[at+len(name):], ".exe")
				if next := byteAt(s.text, end); isWord(byteAt(s.text, at-1)) || !isBlank(next) && !isQuote(next) && next != '\\' {
					return at
				}
				return s.command(&programs[i], end)
			}})
		}
	}
	return all
}

// command reads the arguments of p from i on, and returns where they end.
func (s *scan) command(p *program, i int) int {
	armed, strays := p.verb == "", 0
	if isQuote(s.text[i]) || strings.HasPrefix(s.text[i:], `\"`) {
		i = near(s.text, i, oneOf(`\`)) + 1
		i += prefixOf(s.text[i:], ",")
	}
	for strays < 4 {
		if i = s.nextArgument(i); i < 0 {
			return -i
		}
		end := i + 1
		for end < len(s.text) && isInk(s.text[end]) && !strings.HasPrefix(s.text[end-1:], `,"`) { // a program may give them as a list of strings
			end++
		}
		start := near(s.text[:end], i, oneOf(`\"'`))
		flag := s.text[start:near(s.text[:end], start, isWord)]
		next := start + len(flag) + prefixOf(s.text[start+len(flag):], "=") // where its value starts
		if only(s.text[start+len(flag):end], oneOf(`\"',`)) {
			next = max(end, s.nextArgument(end))
		}
		if len(flag) > 2 && flag[0] == '-' && len(flag) < 7 && only(flag[1:], isLetter) && listed(p.login, "-"+flag[len(flag)-1:]) && !listed(p.login, flag) {
			flag = "-" + flag[len(flag)-1:] // -su
		}
		switch strays++; {
		case listed(" | || && ; & ", s.text[i:end]):
			return end
		case !armed:
			armed = flag == p.verb
		case listed(p.secret, flag) && (p.attached == "" || next >= end):
			end = max(end, s.argument(next))
		case p.attached != "" && strings.HasPrefix(s.text[start:end], p.attached) && start+2 < end:
			end = max(end, s.argument(start+2))
		case listed(p.login, flag):
			end = max(end, s.loginArgument(next))
		case len(flag) > 2 && listed(p.login, flag[:2]):
			end = max(end, s.loginArgument(start+2))
		case listed(p.cookies, flag):
			end = max(end, s.cookies(near(s.text, next, oneOf(`\"'$`))))
		case start > i && s.text[start-1] != '\\' && !strings.Contains(s.text[start:end], s.text[start-1:start]):
			// A quoted argument, such as a request's body, may hold blanks and lines.
			if n := strings.IndexByte(s.text[end:min(len(s.text), end+longest)], s.text[start-1]); n >= 0 {
				end = skip(s.text, end+n, isInk)
			}
		case strings.HasSuffix(s.text[i:end], ";"):
			return end
		}
		// Several plain words in a row are a sentence, and a flag after them is some other program's.
		if strings.HasPrefix(flag, "-") || start > i || !only(s.text[i:end], isLetter) && p.attached == "" {
			strays = 0
		}
		i = end
	}
	return i
}

// nextArgument returns where the next argument starts, or the negative of where the command ends.
// A command goes on after a line that says so, or where the next one starts with a flag.
func (s *scan) nextArgument(i int) int {
	i = skip(s.text, i, isBlank)
	end := near(s.text, near(s.text, i, oneOf("\\^`")), isBlank)
	if end >= len(s.text) {
		return -len(s.text)
	} else if !isBreak(s.text[end]) {
		return i
	}
	next := near(s.text, end, isSpace)
	if next < len(s.text) && isInk(s.text[next]) && (end > i || strings.IndexByte(`\,`, byteAt(s.text, i-1)) >= 0 || s.text[next] == '-' && isInk(byteAt(s.text, next+1))) {
		return next
	}
	return -end
}

func (s *scan) argument(i int) int {
	if rest := s.text[i:near(s.text, i, isInk)]; len(rest) < 4 || rest[0] == '-' && only(rest, isWord) && wordy(rest) || only(rest, oneOf("0123456789:")) && strings.Contains(rest, ":") {
		return i
	}
	return s.maskIf(i, talk, 4)
}

// loginArgument masks what follows the user's name in the argument at i.
func (s *scan) loginArgument(i int) int {
	v := s.valueAt(i, 0)
	text := s.at(v.span)
	user := strings.IndexAny(text, ":%,")
	if colon := strings.IndexByte(text, ':'); colon >= 0 && only(text[:colon], func(c byte) bool { return isDotted(c) || c == '@' || c == '\\' || c == '%' }) && !strings.Contains(text[:colon], "%") {
		user = colon
	}
	if user < 0 || only(text, oneOf("0123456789:")) || listed(" env file fd ", text[:user]) || strings.HasPrefix(text[user:], "://") {
		return i
	}
	if user == len(text)-1 && user >= 16 && lookOf(text[:user]) == random { // a key in the user's place
		return s.mask(span{v.from, v.from + user})
	}
	if !v.quoted {
		return s.maskIf(v.from+user+1, talk, 3)
	}
	if v.from += user + 1; s.look(v) == none {
		return i
	}
	return s.mask(v.span)
}
