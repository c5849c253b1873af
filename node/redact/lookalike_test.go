package redact_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"engrim/node/redact"
)

var lookAlikes = []string{
	// Ports, users and addresses.
	"curl http://auth-ui:3000/login", "curl http://token-service:8080/v1/health", "docker run -u 1000:1000 app", "curl -s localhost && docker run -u 1000:1000 app",
	"docker run --user www-data:www-data curlimages/curl -s example.com", "localhost:3000?email=x@example.com", "http://localhost:3000?email=x@example.com",
	"http://localhost:${PORT}/u/x@example.com", "https://example.com:8443/@scope/pkg", "ssh://git@example.com:2222/acme/shop.git", "git+ssh://git@example.com:acme/shop.git@v1.2",
	"mongodb://db1:27017,db2:27017/?appName=x@y", "mailto:john.doe1987@example.com", "image: redis:7.2@sha256:0f3a9c", "auth:3000", "secret-store:8200", "ports:\n  - auth:8080",
	"docker login example.com && docker run -p 8080:8080 app", "mysql -h db -P 3306 -u root -p shop", "zip -r out.zip src; mkdir -p build/tmp", "ssh -p 2222 db",
	// Quantities and products.
	"Access token: 15-minute lifetime", "Refresh token: 30d", "token: 3600s", "Password: 12 characters minimum", "password: 90-day rotation", "API key: 256-bit",
	"moved the password to 1Password", "We moved the database password to 1Password.", "The password is in 1Password", "Password: 1Password", "password: argon2id",
	"send the password to Auth0", "Token: RS256-signed JWT", "secret: AES-256-GCM", "The password is base64-encoded.", "password is case-sensitive", "the password is temporary",
	"Password: must be at least twelve characters", "Password: stored in the team vault", "token: 2026-01-15T10:00:00Z", "auth: oauth2-proxy", "Secrets: HashiCorp Vault",
	// Identifiers and code.
	"token=expired_at", "sort by token=created_at", "secret: prod-db-credentials", "password=new_password", "connect(user=user, password=password)", "login(password=userInput)",
	"password = request.form['password']", "password = getpass.getpass(\"Password: \")", "token = r.json()[\"access_token\"]", "const token = await getToken(user, 2);",
	"password: z.string().min(8),", "token: Option<String>,", "password: &str", "password = self._password", "$password = $_POST['password'];", "token := os.Getenv(\"API_TOKEN\")",
	"password = models.CharField(max_length=128)", "SECRET_KEY = env(\"SECRET_KEY\")", "SECRET_KEY = os.environ.get('SECRET_KEY', '')", "token = uuid4().hex", "token = tokens[i+1]",
	"print(\"password: \", value, \"done\")", "url = base + \"?token=\" + token + \"&page=1\"", "password = var.db_password", "master_password = random_password.db.result",
	"CSRF_TOKEN = \"csrf_token\"", "STORAGE_KEY = \"user_settings_v2\"", "if password != confirm {", "password, err := readPassword()", "func check(password string) error {",
	"\"password\": \"Enter your password\"", "\"password\": \"Must be at least 8 characters\"", "<input type=\"password\" name=\"password\" value=\"\">", "<label for=\"password\">Password</label>",
	"password: !Ref DatabasePassword", "password: *db_password", "secretKeyRef:\n  name: db\n  key: password", "password:\n  type: string", "token_type: Bearer", "SECRET_KEY_ID=8f14e45fceea167a5a36",
	// Placeholders and places.
	"password: \"{{ vault_db_password }}\"", "token: ${{ secrets.NPM_TOKEN }}", "DB_PASSWORD=$(cat /run/secrets/db)", "DB_PASSWORD=%DB_PASSWORD%", "API_KEY=<your-api-key>",
	"API_KEY=your_api_key_here", "PWD={password};", "password=%s", "password: ********", "DB_PASSWORD=\nDB_USER=app", "curl -u \"$USER:$TOKEN\" example.com", "curl -u user:password example.com",
	"curl -b cookies.txt example.com", "Authorization: Bearer $TOKEN", "Authorization: Bearer <token>", "Cookie: theme=dark; lang=en-GB", "PWD=/Users/Dev/Code/shop", "tls.key: /etc/tls/tls.key",
	"password: op://dev/db/password", "--password-file /run/secrets/db", "--password-stdin registry.example.com", "It starts with -----BEGIN PRIVATE KEY----- and ends with -----END PRIVATE KEY-----",
	"kind: ConfigMap\ndata:\n  build: 8f14e45fceea167a5a36dedd4bea2543", "Use --token to sign in", "the --password flag is deprecated",
}

func TestKeepsLookAlikes(t *testing.T) {
	for _, text := range lookAlikes {
		got, _ := redact.Text(text)
		assert.Equal(t, text, got)
	}
}
