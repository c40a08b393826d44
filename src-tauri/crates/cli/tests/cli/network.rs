//! TLS trust, client certificates and proxies, for MCP and OAuth requests alike.

use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::{HttpServer, Merak, Run, eventually};

const CALL: [&str; 7] = ["call", "read", "--client-credentials", "--client-id", "robot", "--client-secret", "robot"];
const PROXY_VARIABLES: [&str; 4] = ["ALL_PROXY", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY"];

/// A test CA in `ca.pem`, and what it has issued.
struct Certificates(TempDir);

impl Certificates {
    fn new() -> Self {
        let made = Self(TempDir::new().unwrap());
        made.request("ca", "-x509 -out ca.pem");
        made.issue("server", "IP:127.0.0.1", 1);
        made
    }

    fn openssl(&self, line: &str) {
        Run::from(Command::new("openssl").args(line.split(' ')).current_dir(&self.0).output().unwrap()).ok();
    }

    fn request(&self, name: &str, rest: &str) {
        self.openssl(&format!(
            "req -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout {name}.key -subj /CN={name} {rest}"
        ));
    }

    fn issue(&self, name: &str, host: &str, days: u32) {
        self.request(name, "-out request.csr");
        std::fs::write(self.path("extensions"), format!("subjectAltName={host}")).unwrap();
        self.openssl(&format!(
            "x509 -req -in request.csr -CA ca.pem -CAkey ca.key -set_serial 1 -extfile extensions -days {days} -out {name}.pem"
        ));
    }

    fn path(&self, file: &str) -> String {
        self.0.path().join(file).display().to_string()
    }

    fn tls(&self, name: &str) -> Value {
        json!({ "cert": self.path(&format!("{name}.pem")), "key": self.path(&format!("{name}.key")) })
    }
}

fn start(tls: Value) -> HttpServer {
    let clients = json!({ "robot": { "client_secret": "robot" } });
    crate::sign_in::start(json!({ "tls": tls, "methods": ["client_secret_basic"], "clients": clients }))
}

/// Signs in and calls, so both the server and its authorization server are reached.
fn call_in(merak: &Merak, server: &HttpServer, options: &[&str], variables: &[(&str, &str)]) -> Run {
    let mut command = merak.command(&[&CALL, options].concat(), &server.target());
    for name in PROXY_VARIABLES {
        command.env_remove(name).env_remove(name.to_lowercase());
    }
    command.envs(variables.iter().copied()).output().unwrap().into()
}

fn call(server: &HttpServer, options: &[&str]) -> Run {
    call_in(&Merak::new(), server, options, &[])
}

#[test]
fn a_test_ca_is_trusted_through_the_profile_or_the_systems_store() {
    let files = Certificates::new();
    let (server, ca) = (start(files.tls("server")), files.path("ca.pem"));
    call(&server, &[]).exits(4).says("an authority that is not trusted").says("--ca-file");
    call(&server, &["--ca-file", &ca]).ok().prints("read it");
    if cfg!(target_os = "linux") {
        call_in(&Merak::new(), &server, &[], &[("SSL_CERT_FILE", &ca)]).ok();
    }
    let as_pasted = format!("\u{feff}{}", std::fs::read_to_string(&ca).unwrap().replace('\n', " \r\n  "));
    std::fs::write(&ca, as_pasted).unwrap();
    call(&server, &["--ca-file", &ca]).ok();
}

#[test]
fn the_certificates_problem_is_named() {
    let files = Certificates::new();
    files.issue("expired", "IP:127.0.0.1", 0);
    files.issue("misnamed", "DNS:other.test", 1);
    let trusting = ["--ca-file", &files.path("ca.pem")];
    let misnamed = call(&start(files.tls("misnamed")), &trusting).exits(4).says("subjectAltName");
    // The other systems' own verifiers tell less.
    if cfg!(target_os = "linux") {
        misnamed.says("only valid for").says("other.test");
        call(&start(files.tls("ca")), &trusting).exits(4).says("CA:FALSE");
    }
    let expired = start(files.tls("expired"));
    eventually("the certificate's one second is over", || call(&expired, &trusting).stderr.contains("has expired"));
    let mut plain = start(Value::Null);
    plain.url = plain.url.replace("http:", "https:");
    call(&plain, &trusting).exits(4).says("does not speak TLS");
}

#[test]
fn a_client_certificate_is_shown_and_a_file_that_cannot_serve_is_explained() {
    let files = Certificates::new();
    files.issue("client", "DNS:client.test", 1);
    files.openssl("pkey -in client.key -aes256 -passout pass:open -out locked.key");
    files.openssl("x509 -in client.pem -outform der -out client.der");
    let mut tls = files.tls("server");
    tls["ca"] = files.path("ca.pem").into();
    let (server, ca) = (start(tls), files.path("ca.pem"));
    let showing = |cert: &str, key: &str| {
        call(&server, &["--ca-file", &ca, "--client-cert", &files.path(cert), "--client-key", &files.path(key)])
    };
    call(&server, &["--ca-file", &ca]).exits(4).says("requires a client certificate");
    showing("client.pem", "client.key").ok().prints("read it");
    let both = ["client.key", "client.pem"].map(|file| std::fs::read_to_string(files.path(file)).unwrap());
    std::fs::write(files.path("both.pem"), both.concat()).unwrap();
    call(&server, &["--ca-file", &ca, "--client-cert", &files.path("both.pem")]).ok();

    showing("client.pem", "server.key").exits(1).says("does not fit the certificate");
    showing("client.pem", "locked.key").exits(1).says("has a passphrase");
    showing("client.der", "client.key").exits(1).says("not PEM");
    showing("client.key", "client.pem").exits(1).says("no -----BEGIN CERTIFICATE-----");
    showing("absent.pem", "client.key").exits(1).says("absent.pem");
}

#[test]
fn a_private_key_stands_in_for_a_client_secret() {
    let files = Certificates::new();
    files.openssl("genrsa -out rsa.key 2048");
    let [elliptic, rsa] = ["server.key", "rsa.key"].map(|file| files.path(file));
    let clients = json!({ "elliptic": { "keyFile": elliptic }, "rsa": { "keyFile": rsa } });
    let server = crate::sign_in::start(json!({ "methods": ["private_key_jwt"], "clients": clients }));
    let (bundle, read) = (files.path("bundle.pem"), |file| std::fs::read_to_string(files.path(file)).unwrap());
    std::fs::write(&bundle, read("ca.pem") + &read("rsa.key") + &read("ca.pem")).unwrap();
    let from_windows = files.path("windows.key");
    std::fs::write(&from_windows, read("server.key").lines().collect::<Vec<_>>().join("\r\n")).unwrap();
    for (client, key, code) in [
        ("elliptic", &elliptic, 0),
        ("elliptic", &from_windows, 0),
        ("rsa", &rsa, 0),
        ("rsa", &bundle, 0),
        ("rsa", &elliptic, 3),
    ] {
        let (merak, args) = (Merak::new(), ["--client-credentials", "--client-id", client, "--private-key", key]);
        merak.run(&[&["call", "read"], &args[..]].concat(), &server.target()).exits(code);
        assert!(merak.raw("").contains("client_assertion=[masked:client_assertion]"));
    }
}

#[test]
fn the_proxy_variables_and_the_profiles_proxy_choose_a_route_that_is_shown() {
    let files = Certificates::new();
    let (server, ca) = (start(files.tls("server")), files.path("ca.pem"));
    let (proxy, other) = (HttpServer::start("proxy.mjs", &[]), HttpServer::start("proxy.mjs", &[]));
    let route = |options: &[&str], no_proxy: &str, shown: &str| {
        let (merak, variables) = (Merak::new(), [("HTTPS_PROXY", proxy.url.as_str()), ("NO_PROXY", no_proxy)]);
        call_in(&merak, &server, &[&["--ca-file", &ca], options].concat(), &variables).ok();
        assert!(merak.raw("").contains(shown), "{shown}");
        let origins = |proxy: &HttpServer| proxy.seen().into_iter().collect::<std::collections::HashSet<_>>().len();
        (origins(&proxy), origins(&other))
    };
    assert_eq!(route(&[], "", &format!("through the environment's proxy {}", proxy.url)), (2, 0));
    assert_eq!(route(&[], "127.0.0.1", "direct, as NO_PROXY says"), (0, 0));
    assert_eq!(route(&[], "example.test, *", "tools/call"), (0, 0));
    assert_eq!(route(&["--proxy", "none"], "", "direct, as the profile says"), (0, 0));
    assert_eq!(route(&["--proxy", &other.url], "127.0.0.1", &format!("the profile's proxy {}", other.url)), (0, 2));
}

#[test]
fn a_proxys_password_is_a_secret_and_its_failure_names_the_route() {
    let (merak, server) = (Merak::new(), start(Value::Null));
    let proxy = HttpServer::start("proxy.mjs", &["me:sesame-proxy"]);
    let (bare, with_password) = (proxy.url.clone(), proxy.url.replace("//", "//me:sesame-proxy@"));
    call(&server, &["--proxy", &bare]).exits(1).says("The proxy wants credentials");
    merak.run(&["profile", "add", "far", "--proxy", &with_password], &server.target()).ok();
    merak.run(&[&CALL[..], &["--server", "far"]].concat(), &[]).ok().prints("read it");
    assert_eq!(merak.files_holding("sesame-proxy"), ["secrets.json"]);
    drop(proxy);
    call(&server, &["--proxy", &bare])
        .exits(4)
        .says("The proxy is down")
        .says(&format!("through the profile's proxy {bare}"));
    call(&server, &["--proxy", "127.0.0.1:8080"]).exits(1).says("http://host:port");
}
