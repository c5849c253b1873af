package redact

import (
	"regexp"
	"strings"
	"sync"
)

// A pattern finds a secret as the first group of its expression. The expression
// is compiled, and run, only for text that holds one of the lower-case hints.
type pattern struct {
	hints []string
	expr  string
	least look // if set, the group only marks where a value starts, which must have this look

	once sync.Once
	re   *regexp.Regexp
}

var patterns = [...]pattern{
	{hints: []string{"eyj"}, expr: `\b(eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)`},
	{hints: []string{"akia", "asia"}, expr: `\b((?:AKIA|ASIA)[A-Z0-9]{12,})\b`},
	{hints: []string{"hooks.slack.com"}, expr: `hooks\.slack\.com/(?:services|workflows|triggers)/([\w/]{16,})`},
	{hints: []string{"/api/webhooks/"}, expr: `/api/webhooks/\d+/([\w-]{20,})`},
	{hints: []string{":aa"}, expr: `(\d{8,10}:AA[\w-]{30,})`},
	{hints: []string{"-us"}, expr: `\b([0-9a-f]{32}-us\d{1,2})\b`},
	{hints: []string{".atlasv1."}, expr: `\b(\w{14}\.atlasv1\.[\w=-]{20,})`},
	{hints: []string{"sig=", "signature="}, expr: `(?i)[?&](?:sig|x-amz-signature|x-goog-signature)=([\w%+/=-]{20,})`},
	{hints: []string{"/incomingwebhook/"}, expr: `/IncomingWebhook/([0-9a-f]{32}[\w/-]*)`},
	{hints: []string{"q~"}, expr: `([\w~.-]{3}\dQ~[\w~.-]{30,33}[\w~-])`},
	{hints: []string{"discord", "bot "}, expr: `\b([MNO][\w-]{23,27}\.[\w-]{6}\.[\w-]{27,})`},
	{hints: []string{"airtable"}, expr: `\b(pat\w{14}\.[0-9a-f]{64})\b`},
	{hints: []string{"identified ", " password '", " password \""}, least: talk,
		expr: `(?i)\b(?:identified (?:with \w+ )?by|(?:with|login|encrypted|superuser|createdb|(?:user|role) \S+) password) (\\?['"])`},
	{hints: []string{"--password-stdin", "--with-token", "sudo -s", "--passphrase-fd"}, least: plain,
		expr: `\b(?:echo|printf) (?:-n |['"]%s['"] )?(\S)[^\n]{0,250}\| *[^\n|]{0,200}(?:--password-stdin|--with-token|sudo -S|--passphrase-fd)`},
	{hints: []string{"chpasswd"}, least: plain, expr: `\becho ['"]?[\w.-]+:(\S)[^\n]{0,250}\| *(?:sudo )?chpasswd`},
	{hints: []string{"htpasswd "}, least: plain, expr: `\bhtpasswd (?:-\w+ )*-(?:\w*(?:n\w*b|b\w*n)\w* |\w*b\w* (?:-\w+ )*\S+ )[\w.@-]+ (\S)`},
	{hints: []string{"vault login ", "operator unseal "}, least: random, expr: `\bvault (?:login|operator unseal) (\S)`},
	{hints: []string{"net use "}, least: phrase, expr: `(?i)\bnet use [^\n]{0,200}?/user:\S+ ([^\s/]|/\S{12})`},
	{hints: []string{"rabbitmqctl "}, least: plain, expr: `\brabbitmqctl (?:add_user|change_password) \S+ (\S)`},
	{hints: []string{"convertto-securestring "}, least: plain, expr: `(?i)convertto-securestring (['"])`},
	{hints: []string{"sqlplus ", "jdbc:oracle:"}, expr: `\b(?:sqlplus (?:-\w+ )*|jdbc:oracle:\w+:)\w+/(\S{4,200})@[\w/(]`},
	{hints: []string{":5432:"}, least: plain, expr: `(?m)^[\w.*-]+:5432:[\w*-]+:[\w.*-]+:(\S)`},
	{hints: []string{"auth=(", "basicauth(", "credential(", "credentials(", ".login("}, least: plain, expr: `(?i)(?:auth=|basicauth|credentials?|\.login)\([^,()\n]{1,100}, *(\\?["'])`},
	{hints: []string{"getconnection("}, least: plain, expr: `getConnection\([^,\n]{1,200},[^,()\n]{1,100}, *(\\?")`},
	{hints: []string{"jwt.sign(", "jwt.verify(", "jwt.encode(", "jwt.decode("}, least: plain, expr: `\bjwt\.\w+\((?:\w+|\{[^}\n]{0,200}\}), *(\\?["'])`},
}

func patternCues() (all []cue) {
	for i := range patterns {
		for _, hint := range patterns[i].hints {
			all = append(all, cue{hint, patterns[i].find})
		}
	}
	return all
}

// find runs the expression over the line that holds a hint.
func (p *pattern) find(s *scan, at int) int {
	p.once.Do(func() { p.re = regexp.MustCompile(p.expr) })
	from, to := back(s.text, at, inLine), skip(s.text, at, inLine)
	if from == at-reach {
		from = back(s.text, from, inLine)
	}
	for _, m := range p.re.FindAllStringSubmatchIndex(s.text[from:to], -1) {
		v := span{from + m[2], from + m[3]}
		if text := s.at(v); p.least != none {
			s.maskIf(v.from, p.least, 4)
		} else if !placeholder(text, text) && !strings.Contains(text, Mask) {
			s.mask(v)
		}
	}
	return to
}
