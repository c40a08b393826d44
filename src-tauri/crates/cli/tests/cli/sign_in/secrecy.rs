//! No token, code, verifier or client secret reaches a capture, an export or the steps.

use serde_json::json;

use super::{at, set, start, with_browser};
use crate::support::Merak;

#[test]
fn no_capture_or_export_holds_a_secret() {
    for method in ["client_secret_basic", "client_secret_post"] {
        let (merak, server) = (Merak::new(), start(json!({ "methods": [method] })));
        let mut told = String::new();
        for (index, args) in [&["login"][..], &["call", "leak"], &["call", "write"], &["logout"]].iter().enumerate() {
            told += &with_browser(&merak, args, &server).ok().stderr;
            told += &merak.raw("");
            let export = merak.home.path().join(format!("export-{index}.jsonl"));
            merak.run(&["export", "last", export.to_str().unwrap()], &[]).ok();
            let holders = if args[0] == "logout" { &[][..] } else { &["secrets.json"] };
            assert_eq!(merak.files_holding("sesame"), holders);
            set(&server, json!({ "forget": ["tokens"] }));
        }
        for name in ["access_token", "refresh_token", "id_token", "client_secret", "code", "code_verifier"] {
            assert!(told.contains(&format!("[masked:{name}]")), "{name} never travelled");
        }
        assert!(told.contains("you are [masked:access_token]") && !told.contains("sesame"));
        for request in at(&server.seen(), "/token") {
            let secrets = [&request["form"]["code_verifier"], &request["headers"]["authorization"]];
            for secret in secrets.into_iter().filter_map(|secret| secret.as_str()) {
                assert_eq!(merak.files_holding(secret), [""; 0]);
            }
        }
    }
}

#[test]
fn short_secrets_and_those_in_a_broken_answer_are_masked_too() {
    let (merak, server) = (Merak::new(), start(json!({ "shortSecrets": true, "methods": ["client_secret_post"] })));
    with_browser(&merak, &["login"], &server).ok();
    let recorded = merak.raw("");
    for secret in ["\"zqa0", " zqa0", "\"zqr1", "\"zqi1", "\"zqc0", "=zqc0"] {
        assert!(!recorded.contains(secret), "{secret}");
    }
    set(&server, json!({ "shortSecrets": false, "tokenAsForm": true }));
    assert!(!with_browser(&merak, &["login"], &server).exits(3).says("no JSON object").stderr.contains("sesame"));
    assert_eq!(merak.files_holding("sesame"), [""; 0]);
}

#[test]
fn a_key_in_the_path_leaves_a_stored_sign_in_which_still_counts() {
    const KEY: &str = "Zq9x7Lm2Vb8Kd4Tn6Rw1abcd";
    let (merak, server) = super::signed_in(json!({}));
    let (file, url) = (merak.home.path().join("sign-ins.json"), server.url.replace("/mcp", &format!("/s/{KEY}/mcp")));
    std::fs::write(&file, std::fs::read_to_string(&file).unwrap().replace(&server.url, &url)).unwrap();
    merak.run(&["list", "tools", "--url", &url], &[]).exits(1);
    assert!(server.seen().last().unwrap()["headers"]["authorization"].is_string());
    assert_eq!(merak.files_holding(KEY), [""; 0]);
    merak.run(&["logout", "--url", &url], &[]).ok();
    assert_eq!(merak.files_holding("sesame"), [""; 0]);
}
