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
	// Assorted.
	"token: 15minutes", "Password: Dashlane", "password: nullable", "SHA256withRSA is the default token", "docker run -u app:www-data2",
	"redis://cache:6379/0?client=a@b", "http://[::1]:8080/u/a@example.com", "kubectl port-forward svc/auth 8443:443", "chown -R 999:999 /run/secret", "curl -u $(id -u):$(id -g)",
	"docker exec -u root:root db mysql -p", "scp deploy@db.example.com:/etc/passwd .", "npm i @acme/auth@2.1.0", "at 12:30:45@example.com", "uses: acme/token-action@v4",
	"Session token: 24-hour sliding expiry", "Password: 8-64 chars", "token: 1h30m", "API token: read-only", "Secret: rotated quarterly", "The token is 128-bit random", "password: PBKDF2-HMAC-SHA256",
	"I saved the wifi password to Keeper", "migrate each secret to AWS-SM2", "Password manager: 1Password8", "reset the password to default", "The password is single-use", "Root password: see runbook",
	"token=refresh_failed", "error: token=invalid_grant", "auth=client_credentials", "secret=db_primary", "token: TokenKind::Ident", "password: PasswordField", "let token = lexer.next_token()?;",
	"password: Yup.string().required('Required')", "self.password = password or ''", "api_key: Optional[str] = None", "apiKey: process.env.OPENAI_API_KEY!,", "password = bcrypt.hashpw(pw, salt)",
	"const { token } = useAuth();", "token = line[4:].strip()", "PASSWORD_HASHERS = ['django.contrib.auth.hashers.Argon2PasswordHasher']", "existingSecret: postgres-admin", "imagePullSecrets: regcred",
	"id-token: write", "secrets: inherit", "credentials: 'same-origin'", "credentials: 'include',", "autocomplete=\"current-password\" required", "password VARCHAR(255) NOT NULL,", "\"js-tokens\": \"^4.0.0\",",
	"\"next-auth\": \"5.0.0-beta.25\"", "src/auth/token.go:42: undefined: parse", "test_reset_password PASSED [ 42%]", "--- PASS: TestToken/expired_2h (0.00s)", "fix(auth): handle-empty-token-list", "password: [FILTERED]",
	"DB_PASSWORD=<changeme>", "TOKEN=`cat ~/.token`", "Password: (leave blank)", "API_KEY=sk-...", "password: ENC[AES256_GCM,data:abc]", "Enter passphrase for key '/home/me/.ssh/id_ed25519':", "sudo: a password is required",
	"FATAL: password authentication failed for user \"app2\"", "Design token: color.primary.500", "The secret to good-quality-home-made bread", "My boarding pass is AB1234", "secret santa is 2024-themed",
	"\"password\",\n\"rgb2gray\",", "IdPCredentials: idpCreds,", "c.extendedMasterSecret = RequestExtendedMasterSecret", "localPwd = localUfrag", "remotePwd := <-remoteAuthChannel",
	"secret_key     ****************ABCD", "_INIT_PAT = \"__attr_factory_%s\"", "--starting-token Z3M3LMPQ7XW2", "type Secp256k1PrivateKey secp256k1.PrivateKey", "password is {####}",
	// Versions, mounts, rough quantities, and what stands near a name without being its value.
	`"js-tokens": "^3.0.0 || ^4.0.0",`, `"@octokit/auth-token": "^5.0.0-beta.1",`, `"generate-password": "1.7.1",`, "docker build --secret id=npmrc,src=.npmrc .",
	"Access token: ~15-minute TTL", "API key: 1000req/min", "Updated the password to 1Password's generated one.", "item.key: 550e8400-e29b-41d4-a716-446655440000",
	"- name: DB_PASSWORD\n  type: string\n- name: HOST\n  value: db-1.internal2", "Token for step 2: sha256(user_id+nonce)", "fn fill(secret: &mut Key256) {",
	"--from-file=.dockerconfigjson=$HOME/.docker/config.json", "Run aws configure set aws_secret_access_key before the first deploy.",
}

func TestKeepsLookAlikes(t *testing.T) {
	for _, text := range lookAlikes {
		got, _ := redact.Text(text)
		assert.Equal(t, text, got)
	}
}
