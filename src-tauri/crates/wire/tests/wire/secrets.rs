use merak_wire::secrets::{Found, in_argument, in_command_word, in_setting, is_secret_name};

const KEY: &str = "Zq9x7Lm2Vb8Kd4Tn6Rw1";

/// `text` with each find between angle brackets, and `§` for the key.
fn marked(text: &str, find: impl Fn(&str) -> Vec<Found>) -> String {
    let mut text = text.replace(['‹', '›'], "").replace('§', KEY);
    for found in find(&text).into_iter().rev() {
        text.insert(found.range.end, '›');
        text.insert(found.range.start, '‹');
    }
    text.replace(KEY, "§")
}

#[test]
fn names_are_judged_by_their_words() {
    let secret = "Authorization X-Api-Key apiKey GITHUB_TOKEN client_secret Set-Cookie PGPASSWORD MYSQL_PWD DB_PASS \
        accessToken SECRET_KEY_BASE API_KEY_2 API_KEYS password_confirmation Ocp-Apim-Subscription-Key VAULT_SECRET_ID";
    for name in secret.split(' ') {
        assert!(is_secret_name(name), "{name}");
    }
    let open = "PATH MAX_TOKENS SSH_AUTH_SOCK TOKEN_FILE Mcp-Session-Id WWW-Authenticate MONKEY no-auth pageToken \
        progressToken GIT_CONFIG_KEY_0 GIT_AUTHOR_NAME GIT_ASKPASS XAUTHORITY JIRA_PROJECT_KEY TOKEN_TTL token_type";
    for name in open.split(' ') {
        assert!(!is_secret_name(name), "{name}");
    }
}

#[test]
fn secrets_are_found_in_the_words_of_a_command() {
    for (previous, word) in [
        ("--token", "‹§›"),
        ("--token", "‹-§›"),
        ("--password", "‹hunt3r7›"),
        ("-k", "‹§›"),
        ("-u", "me:‹§›"),
        ("--user", "1000:1000"),
        ("", "--password=‹two words›"),
        ("", "redis://u:‹§›@host:6379/0"),
        ("", "redis://:‹p@ss›@host"),
        ("", "--dsn=postgres://u:‹a/b#c›@h"),
        ("", "--url=https://h/x?a=1&api_key=‹§›&page=2"),
        ("", "--env=API_KEY=‹§›"),
        ("-e", "GITHUB_TOKEN=‹§›"),
        ("", "--header=Authorization: ‹Bearer §›"),
        ("--header", "X-Api-Key:‹§›"),
        ("--config", r#"{"apiKey":"‹§›","depth":3}"#),
        ("", r#"--config={"db": {"password": ‹12345678›, "port": 1}}"#),
        ("-c", "API_KEY=‹§› cmd --verbose"),
        ("-c", r#"export TOKEN='‹a b›'; cmd --api-key ‹§› -H "Cookie: ‹a=b; c=d›" "{\"secret\":\"‹x\\\"y›\"}""#),
        ("", "host=db password=‹§› user=me"),
        ("", "me:‹§›@tcp(db:3306)/shop"),
        ("", "‹ghp_§›"),
        ("start", "‹napi_§›"),
        ("", "‹pplx-§›"),
        ("--token", "${TOKEN:-}"),
        ("", "https://‹§›@git.test/repo"),
        ("", "https://mcp.test/s/‹§abcd›/sse"),
        ("--no-auth", "/srv/data"),
        ("--token", "--verbose"),
        ("--key", "./client.pem"),
        ("--auth", "oauth"),
        ("-e", "GITHUB_TOKEN"),
        ("-c", "cmd --token $TOKEN"),
        ("--header", "Authorization:${AUTH_HEADER}"),
        ("", "ghcr.io/acme/auth:latest"),
        ("", "http://auth:8080/@me?page_token=7f3a"),
        ("", "postgres://${env:USER}:${secret:0a1b}@h"),
    ] {
        assert_eq!(marked(word, |word| in_command_word(previous, word)), word);
    }
}

#[test]
fn secrets_are_found_in_variables_and_headers() {
    for (name, value) in [
        ("MYSQL_PWD", "‹§›"),
        ("AWS_SECRET_ACCESS_KEY", "‹/x9§/+b›"),
        ("HEADERS", r#"{"Authorization":"‹Bearer §›","Accept":"*/*"}"#),
        ("CONN", "Server=x;Password=‹two words›;Database=y"),
        ("CONN", "Driver=x;PWD=‹{a;b}›;UID=me"),
        ("STORAGE", "AccountName=a;AccountKey=‹§==›;EndpointSuffix=b"),
        ("JAVA_OPTS", "-Xmx1g -Ddb.password=‹§› -ea"),
        ("AUTH_HEADER", "Bearer ‹§+/=›"),
        ("SIGNER", "-----BEGIN PRIVATE KEY-----‹\nabc\n›-----END PRIVATE KEY-----\nrest"),
        ("PWD", "/Users/Me/my work"),
        ("GOOGLE_APPLICATION_CREDENTIALS", "/home/me/key.json"),
        ("AUTH_ISSUER", "https://login.test/?sig=‹§›"),
        ("USE_AUTH", "true"),
        ("Authorization", "Bearer ${env:TOKEN}"),
        ("DATABASE_URL", "postgres://me@db:5432/shop"),
    ] {
        assert_eq!(marked(value, |value| in_setting(name, value)), value);
    }
}

#[test]
fn among_arguments_a_key_or_a_piece_of_code_is_no_secret() {
    for (name, value) in [
        ("password", "‹postgres›"),
        ("apiKey", "‹abc›"),
        ("key", "‹§›"),
        ("dsn", "postgres://me:‹postgres›@db"),
        ("connection", "Server=x;Password=‹abcd›"),
        ("text", "use ‹sk-§›."),
        ("key", "reports/2026/q1.pdf"),
        ("key", "123e4567-e89b-12d3-a456-426614174000"),
        ("signature", "fn main()"),
        ("pageToken", "§"),
        ("token", "USDC"),
        ("token", "‹482913›"),
        ("token", "Bearer {{session}}"),
        ("subject", "Reset your password: click the link"),
        ("source", "def f(password):\n    return login(password=password)\n"),
        ("password", "[masked:password_3f9a2c]"),
    ] {
        assert_eq!(marked(value, |value| in_argument(name, value)), value);
    }
}
