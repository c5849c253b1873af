package redact_test

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"html"
	"math/rand/v2"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"engrim/node/redact"
)

const (
	alphanumeric = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	punctuation  = "!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~"
)

var diceWords = strings.Fields(`abacus anchor badger blanket cactus canyon dolphin dwindling ember falcon fjord gadget glacier harbor hazelnut igloo jasmine
	kayak lantern lumber marble nutmeg oxygen pelican quartz rhythm saddle scrambled tundra umbrella velvet walnut yogurt zephyr copper meadow pickle tiger`)

type generator func(*rand.Rand) string

func drawn(alphabet string, shortest, longest int) generator {
	return func(r *rand.Rand) string {
		b := make([]byte, shortest+r.IntN(longest-shortest+1))
		for i := range b {
			b[i] = alphabet[r.IntN(len(alphabet))]
		}
		return string(b)
	}
}

func encoded(encode func([]byte) string, shortest, longest int) generator {
	return func(r *rand.Rand) string {
		b := make([]byte, shortest+r.IntN(longest-shortest+1))
		for i := range b {
			b[i] = byte(r.Uint32())
		}
		return encode(b)
	}
}

func dice(r *rand.Rand) string {
	words := make([]string, 4+r.IntN(3))
	for i := range words {
		words[i] = diceWords[r.IntN(len(diceWords))]
	}
	return strings.Join(words, []string{"-", "-", "_", "."}[r.IntN(4)])
}

func memorable(r *rand.Rand) string {
	word := diceWords[r.IntN(len(diceWords))]
	return fmt.Sprintf("%s%s%d%c", strings.ToUpper(word[:1]), word[1:], 100+r.IntN(2000), "!@#$%&*?"[r.IntN(8)])
}

var (
	// keys are what programs generate, and passwords also what people and password managers do.
	keys = []generator{
		drawn(alphanumeric, 20, 48), encoded(hex.EncodeToString, 16, 32), encoded(base64.StdEncoding.EncodeToString, 18, 48), encoded(base64.RawURLEncoding.EncodeToString, 18, 48),
	}
	strong    = append([]generator{drawn(alphanumeric+punctuation, 20, 40), drawn("abcdefghijklmnopqrstuvwxyz0123456789!@#$%^&*(-_=+)", 50, 50)}, keys...)
	passwords = append([]generator{drawn(alphanumeric+punctuation, 12, 20), drawn(alphanumeric+"!@#$%^&*", 10, 24), dice, memorable}, strong...)
)

func jsonText(s string) string {
	b, _ := json.Marshal(s)
	return string(b[1 : len(b)-1])
}

// spellings say how a secret is written where a form has their mark.
var spellings = map[string]func(string) string{
	"§":  func(s string) string { return s },
	"§j": jsonText,
	"§J": func(s string) string { return jsonText(jsonText(s)) },
	"§s": strings.NewReplacer("'", `'\''`).Replace,
	"§d": strings.NewReplacer(`"`, `\"`, `\`, `\\`, "$", `\$`, "`", "\\`").Replace,
	"§q": strings.NewReplacer("'", "''").Replace,
	"§x": html.EscapeString,
	"§u": url.QueryEscape,
	"§o": strings.NewReplacer("}", "}}").Replace,
	"§b": func(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) },
	"§f": func(s string) string { return base64.StdEncoding.EncodeToString([]byte(s + s)) },
	"§k": func(s string) string {
		return base64.StdEncoding.EncodeToString([]byte("-----BEGIN PRIVATE" + " KEY-----\n" + s + s + "\n-----END PRIVATE KEY-----\n"))
	},
}

// A group is forms that take the same kinds of secret.
type group struct {
	secrets []generator
	forms   []string
}

var groups = []group{{passwords, []string{
	"DB_HOST=db\nDB_PASSWORD=§\nDB_PORT=5432",
	"DB_PASSWORD=§\r\nDEBUG=1\r\n",
	"DB_PASSWORD=\"§\"",
	"SECRET_KEY=§",
	"SECRET_KEY = '§'\nDEBUG = False",
	"SECRET_KEY = 'django-insecure-§'",
	"export PGPASSWORD='§s' && psql -h db",
	"export SMTP_PASS=\"§d\"",
	"docker run -e MYSQL_ROOT_PASSWORD=§ -p 3306:3306 mysql",
	"docker run -e \"POSTGRES_PASSWORD=§d\" postgres",
	"ENV ADMIN_PASSWORD §\nEXPOSE 80",
	"$env:DB_PASSWORD = '§q'",
	`{"user": "app", "password": "§j", "port": 5432}`,
	`{"user":"app","password":"§j","port":5432}`,
	`{"password": "§"}`,
	`{"body":"{\"password\":\"§J\",\"user\":\"app\"}"}`,
	`{"content":"HOST=db\nDB_PASSWORD=§j\nPORT=1\n"}`,
	"db:\n  password: §\n  port: 5432",
	"db:\n  password: '§q' # rotate",
	"db:\n  password: >-\n    §\n  port: 5432",
	"12:  password: |\n13-    §\n14-  port: 5432",
	"    environment:\n      - REDIS_PASSWORD=§\n      - TZ=UTC",
	"- name: DB_PASSWORD\n  value: \"§j\"\n- name: TZ",
	"[database]\npassword = \"§j\"\nport = 5432",
	"password = \"\"\"\n§j\n\"\"\"",
	"[client]\npassword = §\nuser = app",
	"spring.datasource.password=§",
	"<server><password>§x</password></server>",
	"<add key=\"SmtpPassword\" value=\"§x\" />",
	"<property><name>db.password</name><value>§x</value></property>",
	"Driver={ODBC Driver 18};Server=db;UID=app;PWD=§;Encrypt=yes",
	"Server=db;UID=app;PWD={§o};Encrypt=yes",
	"\"Server=db;User Id=sa;Password=§j;Trusted_Connection=False;\"",
	"host=db user=app password=§ dbname=shop",
	"jdbc:mysql://db/shop?user=app&password=§u&ssl=true",
	"postgres://app:§@db.example.com:5432/shop",
	"DATABASE_URL=\"mysql://app:§u@db/shop\"",
	"smtps://x@example.com:§@smtp.example.com:465",
	"redis://:§@cache:6379/0",
	"app:§@tcp(db:3306)/shop",
	"curl -X POST https://example.com/api \\\n  -u x:§ \\\n  -d a=1",
	"curl -s --user 'admin:§s' https://example.com",
	"mysql -h db -u root -p'§s' shop",
	"sshpass -p '§s' ssh db",
	"redis-cli -h cache -a § ping",
	"az login -u me -p \"§d\"",
	"deploy --password \\\n  '§s' --force",
	"helm install db --set auth.password=§ ./chart",
	`["mysqldump", "--password=§j", "shop"]`,
	"echo '§s' | docker login -u me --password-stdin",
	"CREATE USER app WITH PASSWORD '§q';",
	"\x1b[35m.env\x1b[m\x1b[K\x1b[36m:\x1b[m\x1b[K\x1b[32m3\x1b[m:DB_\x1b[01;31m\x1b[KPASSWORD\x1b[m\x1b[K=§\n",
	`"\u001b[34mpassword\u001b[0m: \u001b[32m§j\u001b[0m\n"`,
	"@@ -1 +1 @@\n+DB_PASSWORD=§\n PORT=1",
	"config/prod.env:12:MAIL_PASSWORD=§",
	"conn = connect(host='db', password=\"§j\", port=5432)",
	"define('DB_PASSWORD', '§');",
	"- **Password:** `§`",
	"Put `DB_PASSWORD=§` in the file.",
	"The staging password is § and the user is app.",
	"I changed the password to § yesterday",
	"kind: Secret\nmetadata:\n  name: db\ndata:\n  conn: §b\ntype: Opaque",
	"set DB_PASSWORD=§\r\nset DB_USER=app\r\n",
	"Environment=\"APP_DB_PASSWORD=§d\"",
	"DB_PASSWORD ?= §\nall: build",
	"java -Dspring.datasource.password='§s' -jar app.jar",
	"wget --user=me --password='§s' https://example.com/f",
	"kubectl create secret generic db --from-literal=password='§s'",
	"terraform apply -var 'db_password=§s' -auto-approve",
	"variable \"db_password\" {\n  type    = string\n  default = \"§j\"\n}",
	"  ~ password = \"§j\" -> null",
	"{'user': 'app', 'password': '§', 'db': 0}",
	":password => \"§j\",",
	"db: {user: app, password: \"§j\"}",
	"password:\n  §\nuser: app",
	"   9\tdb:\n  10\t  password: |-\n  11\t    §\n  12\t  port: 1",
	"+  password: >\n+    §\n+  user: app",
	"# password: §",
	"<key>Password</key>\n<string>§x</string>",
	"<wsse:Password Type=\"PasswordText\">§x</wsse:Password>",
	"<Resource username=\"app\" password=\"§x\" maxTotal=\"8\"/>",
	"Pwd=§;Uid=app;Server=db",
	"amqps://app:§@mq1.example.com/vhost",
	"git clone https://me:§@git.example.com/acme/shop.git && cd shop",
	"{\"url\":\"mongodb://app:§j@db/x\",\"owner\":\"a@example.com\"}",
	"HTTPS_PROXY=http://CORP\\me:§@proxy:3128",
	"curl.exe https://example.com `\n  -u \"me:§d\"",
	"{\"command\":\"curl https://example.com \\\\\\n  -u me:§j\"}",
	"curl -d 'username=me&password=§u' https://example.com/login",
	"mongosh --host db -u app -p '§s'",
	"ldapsearch -x -D cn=admin -w '§s' -b dc=example",
	"openssl pkcs12 -export -passout 'pass:§s' -out a.p12",
	"net use Z: \\\\files\\share /user:me §",
	"ALTER USER 'app'@'%' IDENTIFIED WITH caching_sha2_password BY '§q';",
	"db:5432:shop:app:§",
	"private static final String DB_PASSWORD = \"§j\";",
	"props.put(\"password\", \"§j\");",
	"os.environ.get(\"DB_PASSWORD\", \"§j\")",
	"DB_PASSWORD: ${DB_PASSWORD:-§u}",
	"level=info msg=\"connecting\" password=\"§j\" host=db",
	"Username: admin\nPassword: §\n",
	"Generated admin password: § (shown once)",
	"log in with admin / password \"§\"",
	"creds are admin:§ for staging",
	"| Service | User | Password |\n|---|---|---|\n| db | app | § |",
	"user,password\napp,§",
	`{"Name": "/prod/db/password", "Type": "SecureString", "Value": "§j"}`,
	"aws ssm put-parameter --name /prod/db/password --type SecureString --value '§s'",
	"  name        = \"/prod/db/password\"\n  description = \"For the shop\"\n  value       = \"§j\"",
	"password: &db_password \"§j\"",
}}, {strong, []string{
	"JWT_SECRET=§",
	"client_secret: §",
	`{"api_key": "§j"}`,
	"machine example.com login me password §",
	"| password | § |",
	"our API key is §, keep it safe",
	"Here's the API key for staging: §",
	"npm config set //registry.example.com/:_authToken '§s'",
}}, {keys, []string{
	"curl -b 'session=§; theme=dark' https://example.com",
	"curl -H \"Authorization: Bearer §\" https://example.com",
	"> X-Api-Key: §\r\n> Accept: */*",
	"Set-Cookie: _shop=§; Path=/; HttpOnly",
	"https://example.com/cb?access_token=§u&state=1",
	"aws configure set aws_secret_access_key §",
	"STRIPE_API_KEY_EU=§",
	"data:\n  tls.crt: abc\n  tls.key: §k",
	"echo §k | base64 -d",
	"PRIVATE-TOKEN: §",
	"headers = {\"Authorization\": \"Token §\"}",
	"curl --cookie \"connect.sid=§u\" localhost:3000",
	"vault login §",
	"secret_key_base: §",
	"    \"SecretAccessKey\": \"§\",",
	"Unseal Key 1: §",
	"ssl_key: |\n  §k",
	"here's the token, it's §",
	"apiVersion: v1\ndata:\n  dsn: §b\nkind: Secret\n",
	"  ca.key: §f",
	"  .dockerconfigjson: §f",
	"FCM server key: §",
}}}

// fill writes secret into form, and also returns how it is spelled there.
func fill(form, secret string) (text, spelled, masked string) {
	at := strings.Index(form, "§")
	mark := form[at:min(len(form), at+len("§")+1)]
	if spellings[mark] == nil {
		mark = "§"
	}
	spelled = spellings[mark](secret)
	return strings.Replace(form, mark, spelled, 1), spelled, strings.Replace(form, mark, redact.Mask, 1)
}

// survives reports whether six characters in a row of secret are in text, and not just in the form.
func survives(secret, text, form string) bool {
	for i := 0; i+6 <= len(secret); i++ {
		if strings.Contains(text, secret[i:i+6]) && !strings.Contains(form, secret[i:i+6]) {
			return true
		}
	}
	return false
}

// TestGeneratedSecrets gives the figures of docs/reference/benchmarks.md when run with -v.
func TestGeneratedSecrets(t *testing.T) {
	const each = 200
	var forms, stored, worst, exact int
	for _, g := range groups {
		for _, form := range g.forms {
			r := rand.New(rand.NewPCG(1, uint64(len(form))))
			var leaks []string
			for i := range each {
				text, spelled, want := fill(form, g.secrets[i%len(g.secrets)](r))
				got, _ := redact.Text(text)
				if survives(spelled, got, want) {
					leaks = append(leaks, got)
				}
				if got == want {
					exact++
				}
			}
			assert.LessOrEqual(t, len(leaks), each/100, "%q: %q", form, leaks[:min(len(leaks), 4)])
			forms, stored, worst = forms+1, stored+len(leaks), max(worst, len(leaks))
		}
	}
	t.Logf("%d forms, %d values: %d stored, at most %d in one form; %d masked to the byte", forms, forms*each, stored, worst, exact)
}

// TestSplicedFormsNeverPanic joins pieces of the forms at random, as a cut or a bad paste would.
func TestSplicedFormsNeverPanic(t *testing.T) {
	r, forms := rand.New(rand.NewPCG(2, 2)), slices.Clone(lookAlikes)
	for _, g := range groups {
		for _, form := range g.forms {
			text, _, _ := fill(form, g.secrets[r.IntN(len(g.secrets))](r))
			forms = append(forms, text)
		}
	}
	for range 30_000 {
		var text string
		for range 1 + r.IntN(4) {
			form := forms[r.IntN(len(forms))]
			from := r.IntN(len(form)) * r.IntN(2)
			text += form[from:from+r.IntN(len(form)-from+1)] + strings.Repeat(string(punctuation[r.IntN(32)]), r.IntN(2)*r.IntN(2)*r.IntN(2)*r.IntN(300))
		}
		assert.NotPanics(t, func() { redact.Text(text) }, "%q", text)
		if t.Failed() {
			return
		}
	}
}
