package redact

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// A pattern finds a secret as the first group of its expression. The expression
// is compiled, and run, only for text that holds one of the lower-case hints.
type pattern struct {
	hints []string
	expr  string

	once sync.Once
	re   *regexp.Regexp
}

var patterns = [...]pattern{
	{hints: []string{"private key"}, expr: `(-----BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----(?:(?s:.*?)-----END [A-Z0-9 ]*-----|(?:(?:\s|\\[nr])+[A-Za-z0-9+/=]{16,})+))`},
	{hints: []string{"eyj"}, expr: `\b(eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)`},
	{hints: []string{"akia", "asia"}, expr: `\b((?:AKIA|ASIA)[A-Z0-9]{12,})\b`},
	{hints: []string{"@"}, expr: `://[^\s:/@]*:([^\s/"'<>]+)@[\w\[]`},
	{hints: []string{"@"}, expr: `://([0-9A-Za-z]{32,})@\w`},
	{hints: []string{"authorization"}, expr: `(?i)authorization\\?["']?\s*[:=]\s*\\?["']?(?:bearer|basic|token|bot|apikey) +([\w.~+/=-]{6,})`},
	{hints: []string{"bearer "}, expr: `(?i)\bbearer +([\w.~+/-]{8,}\d[\w.~+/=-]{3,}|[\w.~+/-]*\d[\w.~+/=-]{11,})`},
	{hints: []string{"hooks.slack.com"}, expr: `hooks\.slack\.com/(?:services|workflows|triggers)/([\w/]{16,})`},
	{hints: []string{"/api/webhooks/"}, expr: `/api/webhooks/\d+/([\w-]{20,})`},
	{hints: []string{":aa"}, expr: `(\d{8,10}:AA[\w-]{30,})`},
	{hints: []string{"-us"}, expr: `\b([0-9a-f]{32}-us\d{1,2})\b`},
	{hints: []string{".atlasv1."}, expr: `\b(\w{14}\.atlasv1\.[\w=-]{20,})`},
	{hints: []string{"sig=", "signature="}, expr: `(?i)[?&](?:sig|x-amz-signature|x-goog-signature)=([\w%+/=-]{20,})`},
	{hints: []string{"curl "}, expr: `\bcurl [^\n]*?(?:-u|--user) *["']?[^\s:]+:([^\s"']+)`},
	{hints: []string{"mysql", "mariadb"}, expr: `\b(?:mysql|mariadb)\w* (?:\S+ )?(?:-\S+ (?:\S+ ){0,2})*?-p["']?([^\s"']{4,})`},
	{hints: []string{"sshpass ", "docker login "}, expr: `\b(?:sshpass|docker login) (?:[^\n]*? )?-p +["']?([^\s"']{4,})`},
	{hints: []string{"identified by", " password '"}, expr: `(?i)\b(?:identified by|(?:with|login|encrypted|(?:user|role) \S+) password) '([^']+)'`},
	{hints: []string{"</password>"}, expr: `(?i)<password>([^<\s]+)</password>`},
	{hints: []string{"key>", "token>", "secret>"}, expr: `(?i)<\w*(?:api_?key|access_?key|token|secret)>([^<\s]{8,})</`},
	{hints: []string{"cookie"}, expr: `(?i)\bcookie["']?: [^\n]*?(?:sess|sid|auth|jwt)[\w.-]*=([\w%.+/=-]{16,})`},
	{hints: []string{"@tcp(", "@unix("}, expr: `\w:([^\s:"'/]+)@(?:tcp|unix)\(`},
	{hints: []string{"@"}, expr: `\b(?:postgres|mysql|mongodb|redis|amqp)[\w+]*://[\w.-]*:(\d*[^\s\d/"'<>@][^\s"'<>@]*)@\w`},
	{hints: []string{"redis-cli "}, expr: `\bredis-cli (?:-\S+ (?:\S+ )?)*?-a +["']?([^\s"']{4,})`},
	{hints: []string{"requirepass ", "masterauth "}, expr: `(?m)(?:^|--)(?:requirepass|masterauth) +["']?([^\s"']{4,})`},
	{hints: []string{"sqlcmd "}, expr: `\bsqlcmd (?:[^\n]*? )?-P *["']?([^\s"']{4,})`},
	{hints: []string{"storepass ", "-keypass ", " pass:"}, expr: `-(?:\w*storepass +|keypass +|pass\w* pass:)["']?([^\s"']{4,})`},
	{hints: []string{"--password-stdin", "--with-token"}, expr: `\becho (?:-n )?["']?([^\s"']{6,})["']? *\|[^\n|]*--(?:password-stdin|with-token)`},
	{hints: []string{"auth=(", "basicauth("}, expr: `(?i)(?:auth=|basicauth)\([^,()\n]+, *["']([^"'\n]{4,})["']\)`},
	{hints: []string{"jwt.sign(", "jwt.verify(", "jwt.encode(", "jwt.decode("}, expr: `\bjwt\.\w+\((?:\w+|\{[^}\n]*\}), *["']([^"'\n]{6,})["']`},
	{hints: []string{"/incomingwebhook/"}, expr: `/IncomingWebhook/([0-9a-f]{32}[\w/-]*)`},
	{hints: []string{"q~"}, expr: `([\w~.-]{3}\dQ~[\w~.-]{30,33}[\w~-])`},
	{hints: []string{"discord", "bot "}, expr: `\b([MNO][\w-]{23,27}\.[\w-]{6}\.[\w-]{27,})`},
	{hints: []string{"airtable"}, expr: `\b(pat\w{14}\.[0-9a-f]{64})\b`},
}

func patterned(text, lower string) (found []span) {
	for i := range patterns {
		p := &patterns[i]
		if !slices.ContainsFunc(p.hints, func(hint string) bool { return strings.Contains(lower, hint) }) {
			continue
		}
		p.once.Do(func() { p.re = regexp.MustCompile(p.expr) })
		for _, m := range p.re.FindAllStringSubmatchIndex(text, -1) {
			if !placeholder(text[m[2]:m[3]]) {
				found = append(found, span{m[2], m[3]})
			}
		}
	}
	return found
}
