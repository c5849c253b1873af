package redact_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"engrim/node/redact"
)

// made returns made-up key material. The keys are put together at run time so
// that no scanner takes this file for a leak.
func made(alphabet string, n int) string {
	r := rand.New(rand.NewPCG(uint64(n), uint64(len(alphabet))))
	b := make([]byte, n)
	for i := range b {
		b[i] = alphabet[r.IntN(len(alphabet))]
	}
	return string(b)
}

const (
	hexDigits = "0123456789abcdef"
	capitals  = "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567"
	mixed     = capitals + "abcdefghijklmnopqrstuvwxyz0189"
)

func TestMasksSecretsAndKeepsTheirSurroundings(t *testing.T) {
	type secret struct{ around, value string } // around holds § where value stands
	cases := []secret{
		{"export API_TOKEN=§ && make", "made-up-value-123456"},
		{"postgres://app:§@db/x", "madeup"},
		{"redis://:§@cache:6379", "p@ss!w0rd"},
		{"https://§@example.com/r.git", made(hexDigits, 40)},
		{"password: §", "swordfish"},
		{"db:\n  password: §\n  port: 5432", "hunter22"},
		{`{"client_secret": "§", "x": 1}`, made(mixed, 24)},
		{`"{\"password\": \"§\"}"`, "made up words"},
		{"DB_PASSWORD='§' ./run", "two words"},
		{"PGPASSWORD=§ psql", "madeup"},
		{"DB_PASS=§", "madeup"},
		{`apiKey := "§"`, made(hexDigits, 32)},
		{"aws_secret_access_key = §", made(mixed+"/+", 40)},
		{"STRIPE_KEY=§", made(mixed, 32)},
		{"Server=db;Pwd=§;Port=1", "Made#up1"},
		{"AccountKey=§;EndpointSuffix=x", made(mixed+"/+", 86) + "=="},
		{"//registry.example/:_authToken=§", made(hexDigits+"-", 36)},
		{"X-Api-Key: §", made(mixed, 30)},
		{"GET /x?access_token=§&page=2", made(mixed, 20)},
		{"the staging password is §.", "Tr0ub4dor&3"},
		{"our API key is §, keep it safe", made(mixed, 32)},
		{"login --password § --user x", "s3cretive"},
		{"Authorization: Bearer §", made(mixed, 30)},
		{"-H 'Authorization: Basic §'", made(mixed, 22) + "=="},
		{"curl -s -u admin:§ localhost", "madeup"},
		{"mysql -u root -p§ shop", "madeup"},
		{"CREATE USER a IDENTIFIED BY '§';", "madeup"},
		{"<password>§</password>", "madeup"},
		{"https://hooks.slack.com/services/§", "T000/B000/" + made(mixed, 24)},
		{"https://discord.com/api/webhooks/123/§", made(mixed, 60)},
		{"blob?sv=1&sig=§", made(mixed, 44)},
		{"key:\n§\ndone", "-----BEGIN OPENSSH PRIVATE" + " KEY-----\n" + made(mixed, 70) + "\n-----END OPENSSH PRIVATE KEY-----"},
		{"§ (cut off)", "-----BEGIN RSA PRIVATE" + " KEY-----\n" + made(mixed, 64)},
		{"jwt § ok", "eyJ" + made(mixed, 20) + ".eyJ" + made(mixed, 40) + "." + made(mixed, 43)},
		{"id §.", "AKIA" + made(capitals, 16)},
		{"bot §", "123456789:AA" + made(mixed, 33)},
		{"mail §", made(hexDigits, 32) + "-us6"},
		{"mail §.", "SG." + made(mixed, 22) + "." + made(mixed, 43)},
		{"staging key is §...", "sk_live_" + "FAKE"},
		{`line\n§`, "ghp_" + made(mixed, 36)},
		{"鍵は§です", "sk-" + made(mixed, 48)},
		{"use §", "dapi" + made(hexDigits, 32)},
		{"Cookie: sessionid=§; theme=dark", made(mixed, 32)},
		{"root:§@tcp(localhost:3306)/shop", "Made1upPw"},
		{"redis-cli -h db -a § ping", "Made1upPw"},
		{"requirepass §", made(mixed, 20)},
		{"AUTH_SALT=§", made(mixed, 40)},
		{"os.Setenv(\"API_TOKEN\", \"§\")", made(mixed, 24)},
		{"- name: DB_PASSWORD\n  value: §", "Made1upPw"},
		{"{\"name\": \"DB_PASSWORD\", \"value\": \"§\"}", "Made1upPw"},
		{"<add key=\"ApiKey\" value=\"§\" />", made(mixed, 24)},
		{"define('DB_PASSWORD', '§');", "Made1upPw"},
		{"client-key-data: §", made(mixed, 120)},
		{"https://example.com/api?key=§&q=1", made(mixed, 32)},
		{"GITHUB_PAT=§", made(mixed, 36)},
		{"OPENAI_API_KEY_2=§", made(mixed, 36)},
		{"DB_PASSWORD_PROD=§", "Made1upPw"},
		{"PresharedKey = §", made(mixed, 43)},
		{"psk=\"§\"", "Made1upPw"},
		{"my api key for the weather: §", made(mixed, 32)},
		{"the password for the staging db is §", "Made1upPw"},
		{"パスワードは§です", "Made1upPw"},
		{"senha: §", "Made1upPw"},
		{"密码：§", "Made1upPw"},
		{"pw: §", "Made1upPw"},
		{"get(u, auth=('bob', '§'))", "Made1upPw"},
		{"openssl rsa -passin pass:§", "Made1upPw"},
		{"sqlcmd -U sa -P §", "Made1upPw"},
		{"keytool -storepass § -list", "Made1upPw"},
		{"echo § | docker login --password-stdin", made(mixed, 30)},
		{"gh secret set DEPLOY_TOKEN --body §", made(mixed, 30)},
		{"ALTER USER app PASSWORD '§';", "Made1upPw"},
		{"<apiKey>§</apiKey>", made(mixed, 30)},
		{"const apiKey: string = '§';", made(mixed, 30)},
		{"| API key | § |", made(mixed, 32)},
		{"my api key is\n§", made(mixed, 32)},
		{"the token:\n```\n§\n```", made(mixed, 32)},
		{"mongodb+srv://u:§@db/d", "ab/cd+12X"},
		{"DB_PASSWORD=§ make", "pa55;wo,rd9"},
		{"DB_PASSWORD=§;DB_USER=app", "Made1upPw"},
		{"password=§", "mañana123"},
		{"jwt.sign(claims, '§')", made(mixed, 30)},
		{"https://aws:§@example.com/pypi", made(mixed, 900)},
		{"DB_PASSWORD=§\nA=1", "Xk39a Zq7rT2xL!p"},
		{"DB_PASSWORD=§\nA=1", "Xk39a\\\nZq7rT2xL"},
		{"DB_PASSWORD=§", "$AB3XK9QZ7M"},
		{"password: §", "correct horse battery staple"},
		{"password: !!binary §", "Zq7rT2xL9kPw"},
		{"password: >-\n  §\nuser: a", "Zq7: rT2xL\n\n  9kPwAb3d"},
		{"  -u x:§ \\", "Zq7rT2xL9!k"},
		{"§ is the staging password", "Zq7rT2xL9k"},
		{"+§\n done", "-----BEGIN RSA PRIVATE" + " KEY-----\n+" + made(mixed, 64) + "\n+Ab3d==\n+-----END RSA PRIVATE KEY-----"},
		{"§\n(the start is cut off)", made(mixed, 64) + "\nAb3d==\n-----END RSA PRIVATE KEY-----"},
		{"azure §", "abc8Q~" + made(mixed, 34)},
		{"discord §", "MTA" + made(mixed, 23) + ".Gabcde." + made(mixed, 38)},
		{"airtable §", "pat" + made(mixed, 14) + "." + made(hexDigits, 64)},
		{"https://example.com/webhookb2/a/IncomingWebhook/§", made(hexDigits, 32)},
	}
	for _, prefix := range []string{
		"github_pat_", "glpat-", "sk-ant-api03-", "sk-proj-", "whsec_", "xoxb-123-", "AIza", "ya29.", "GOCSPX-", "npm_", "pypi-AgE", "hf_",
		"shpat_", "dop_v1_", "dckr_pat_", "hvs.", "lin_api_", "sq0atp-", "AGE-SECRET-KEY-1", "tskey-auth-", "sntrys_", "gsk_", "rubygems_", "pscale_tkn_",
	} {
		cases = append(cases, secret{"Let's use § for the deploy.", prefix + made(mixed, 36)})
	}
	for _, c := range cases {
		want := strings.Replace(c.around, "§", redact.Mask, 1)
		got, n := redact.Text(strings.Replace(c.around, "§", c.value, 1))
		if got != want || n != 1 {
			t.Errorf("%q: got %q with %d masked", c.value, got, n)
		}
		if again, n := redact.Text(want); n != 0 {
			t.Errorf("masked twice: %q", again)
		}
	}
}

func TestKeepsWhatIsNoSecret(t *testing.T) {
	for _, text := range []string{
		"author=alice max_tokens=4096 token_url=https://example.com/t",
		"fixed in " + made(hexDigits, 40) + ", image sha256:" + made(hexDigits, 64),
		"id 123e4567-e89b-12d3-a456-426614174000",
		"Passwords are hashed with argon2id. The password is stored in the vault.",
		"Use bearer tokens for authentication; the token is refreshed hourly",
		"password: string\ntoken: Optional[str]\nsecret: true",
		"API_TOKEN=$CI_TOKEN PASSWORD=${DB_PASSWORD} secret=<your secret> key=value",
		`token = os.getenv("TOKEN"); password = config.password; login(token=access_token)`,
		"if password == other { bypass=enabled }",
		"postgres://app:${PASSWORD}@db/x git@example.com:acme/shop.git https://example.com:8080/a@b",
		"npm_config_registry sk-learn-compatible-estimators hf_hub_download_timeout task-1234567890abcdefgh",
		"Primary key: order_id_2024, cache key: user:12345:profile",
		"private_key: ~/.ssh/id_ed25519, secret: /run/secrets/db1",
		"Keys start with sk_live_ or ghp_xxxxxxxx",
		"Auth: OAuth2 with PKCE. Tests pass: 120/120. PWD=/srv/app1",
		"First pass 2026-01-15T10:00:00Z; password reset flow",
		"The password is bcrypt-hashed\nthe password is incorrect\nmy password is missing",
		"next_page_token=abcdef123456",
		"--- PASS: TestLogin2 (0.01s)\nPASS: test_login_v2",
		"use mysql and run find . -print0",
		"require_password: always\nreset_password: ResetPasswordForm",
		"const password = req.body.password2;",
		"private_key=server1.pem",
		"[\"API_TOKEN\", \"DB_URL\"] and [\"password\", \"address2\"]",
		"secret:\n  secretName: db1\nEnter password:\nWelcome1",
		"pat = 'abc123def456' compat=version1234 salt=generated",
		"The password for staging is in the vault",
		"postgres://db:5432/shop?user=a@b",
		"redis-cli is faster than ls -a there",
	} {
		if got, _ := redact.Text(text); got != text {
			t.Errorf("changed to %q", got)
		}
	}
}

func BenchmarkText(b *testing.B) {
	text := strings.Repeat("The path to the key-value parser passes the tests; see main.go:42 and ask the author about tokens.\n", 25)
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		redact.Text(text)
	}
}

// BenchmarkRepeatedCues shows that the cost of a byte does not grow with the text, however often a cue repeats in it.
func BenchmarkRepeatedCues(b *testing.B) {
	for _, cue := range []string{"token=", "password,x", `password="Zq7rT2xL `, "password:\"", "a://b:", "a:b@c.com", "curl '", "curl -u ", "-----BEGIN PRIVATE KEY-----", "password: |\n", "<password>", "cookie:a=", "sk-", "eyJ", "\\", "kind: Secret\ndata: {"} {
		for _, size := range []int{64 << 10, 512 << 10} {
			text := strings.Repeat(cue, size/len(cue))
			b.Run(fmt.Sprintf("%q/%d", cue, size), func(b *testing.B) {
				b.SetBytes(int64(len(text)))
				for b.Loop() {
					redact.Text(text)
				}
			})
		}
	}
}

func TestJSONReadsAStringInTheLightOfItsNeighbours(t *testing.T) {
	got, n := redact.JSON([]byte(`{"args":["curl","-u","me:Made1upPw"],"env":[{"name":"DB_PASSWORD","value":"Made2upPw"}]}`))
	require.JSONEq(t, `{"args":["curl","-u","me:[redacted]"],"env":[{"name":"DB_PASSWORD","value":"[redacted]"}]}`, string(got))
	require.Equal(t, 2, n)
}

func TestJSONMasksASecretThatIsANumber(t *testing.T) {
	got, n := redact.JSON([]byte(`{"args":["curl","-u","me:Made1upPw"],"max_tokens":4096,"password":48151623421089}`))
	require.JSONEq(t, `{"args":["curl","-u","me:[redacted]"],"max_tokens":4096,"password":"[redacted]"}`, string(got))
	require.Equal(t, 2, n)

	got, n = redact.JSON([]byte(`{"args":["db","--port",5432,"--password",48151623421089],"env":[{"name":"DB_PASSWORD","value":90817263544536},{"name":"RETRIES","value":-1.5e3}]}`))
	require.JSONEq(t, `{"args":["db","--port",5432,"--password","[redacted]"],"env":[{"name":"DB_PASSWORD","value":"[redacted]"},{"name":"RETRIES","value":-1.5e3}]}`, string(got))
	require.Equal(t, 2, n)
}

func TestAValueIsMaskedWhateverStandsBetweenItAndItsName(t *testing.T) {
	for _, between := range []string{`"project_id":42`, `"type":1,"uid":12`, `"order":"a"`, `"protected":true,"scope":null,"ttl":3600`,
		`"scopes":["prod","test"]`, `"meta":{"owner":"ops"}`, `"note":"the \"main\" one"`} {
		in, want := `{"key":"DB_PASSWORD",`+between+`,"value":"Made3upPw"}`, `{"key":"DB_PASSWORD",`+between+`,"value":"[redacted]"}`
		got, _ := redact.JSON([]byte(in))
		require.Equal(t, want, string(got))
		require.Equal(t, want, redact.Masked(in))
	}
	const others = `[{"name":"DB_PASSWORD","version":3},{"name":"REGION","value":"Frankfurt7"}]`
	got, _ := redact.JSON([]byte(others))
	require.Contains(t, string(got), `"version":3}`)
	require.Contains(t, string(got), "Frankfurt7")
}

func TestJSONKeepsNumbersThatOnlyStandNearASecretsName(t *testing.T) {
	const counts = `{"auth":2,"input_tokens":123456789,"key":1700000000000,"password_min_length":12,"secret_id":987654321,"token":4096,"token_expires":1700000000,"tokens":[15496,11,995]}`
	got, n := redact.JSON([]byte(counts))
	require.Equal(t, []any{counts, 0}, []any{string(got), n})
}

func TestJSONMasksASecretBesideAMatchThatRunsOverItsPunctuation(t *testing.T) {
	got, n := redact.JSON([]byte(`{"args":["curl","-u","me:Made1upPw"],"flags":{"mode":"--password","quoted":"a\"b"}}`))
	require.True(t, json.Valid(got), "%s", got)
	require.NotContains(t, string(got), "Made1upPw")
	require.Positive(t, n)
	again, n := redact.JSON(got)
	require.Equal(t, []any{string(got), 0}, []any{string(again), n})
}

func TestAfterFindsASecretWhoseNameCameBefore(t *testing.T) {
	got, n := redact.After("API_TOKEN="+made(mixed, 20)+", and the password is", made(mixed, 24)+"\nAsk the admin.")
	require.Equal(t, redact.Mask+"\nAsk the admin.", got)
	require.Equal(t, 1, n)
}

func TestHeadLeavesNoHalfOfASecret(t *testing.T) {
	secret := "ghp_" + strings.Repeat("a1B2", 9)
	for _, filler := range []string{"word ", `"key",`, "a.b/c"} {
		for before := 1; before < len(secret); before++ {
			text := "/" + secret + "/" + strings.Repeat(filler, 4000)
			head, _ := redact.Head(text, 1+before)
			require.NotContains(t, head, "ghp_", filler)
		}
	}
}
