use std::convert::Infallible;

use merak_wire::mask::{Masker, StreamMasker};
use merak_wire::{Channel, Direction, Json, json};
use proptest::prelude::*;
use serde_json::json;

fn knowing(name: &str, value: &str) -> Masker {
    let masker = Masker::default();
    masker.learn([(name.into(), value.into())]);
    masker
}

fn recorded(masker: &Masker, channel: Channel, direction: Direction, raw: &str) -> String {
    String::from_utf8(masker.mask(channel, direction, raw.into()).0).unwrap()
}

fn received(masker: &Masker, frame: &str) -> String {
    recorded(masker, Channel::Stdio, Direction::In, frame)
}

fn sent(masker: &Masker, arguments: serde_json::Value) -> String {
    let frame = json!({ "method": "tools/call", "params": { "name": "login", "arguments": arguments } });
    let masked = recorded(masker, Channel::Stdio, Direction::Out, &frame.to_string());
    Json::parse(&masked).unwrap().at(&["params", "arguments"]).unwrap().text().into()
}

#[test]
fn a_head_is_masked_by_name_whatever_the_values_length() {
    let head = "GET http://me:pw@host/mcp?a=1&token=t\r\nx-api-key: k\r\naccept: */*\r\n";
    let (masked, spans) = Masker::default().mask(Channel::Http, Direction::Out, head.into());
    let expected = "GET http://me:[masked:password]@host/mcp?a=1&token=[masked:token]\r\nx-api-key: [masked:x-api-key]\r\naccept: */*\r\n";
    assert_eq!(String::from_utf8(masked).unwrap(), expected);
    assert_eq!(&expected[spans[1].start..spans[1].end], "[masked:token]");
}

#[test]
fn a_start_record_is_masked_by_name_whatever_the_values_length() {
    let start = r#"{"event":"start","pid":7,"command":["db","--password","hunt3r7","-c","PASS=ab db","hunt"]}"#;
    assert_eq!(
        recorded(&Masker::default(), Channel::Process, Direction::Local, start),
        r#"{"event":"start","pid":7,"command":["db","--password","[masked:password]","-c","PASS=[masked:PASS] db","hunt"]}"#
    );
}

#[test]
fn the_parts_of_a_secret_are_found_alone() {
    let masked = knowing("Authorization", "Bearer abcdefgh").mask_text("bad token abcdefgh");
    assert_eq!(masked, "bad token [masked:Authorization-token]");
    let cookies = knowing("Cookie", "theme=dark; session=4f9a8b7c6d5e4f3a2b1c");
    assert_eq!(cookies.mask_text("dark 4f9a8b7c6d5e4f3a2b1c"), "dark [masked:Cookie-token]");
}

#[test]
fn a_common_password_is_masked_only_where_it_is_the_password() {
    let masker = knowing("POSTGRES_PASSWORD", "postgres");
    let listing = r#"{"result":{"tools":[{"name":"postgres_query","description":"Asks postgres","postgres":1}]}}"#;
    for unchanged in [listing, r#"{"database":"postgres"}"#, r#"password authentication failed for user "postgres""#] {
        assert_eq!(received(&masker, unchanged), unchanged);
    }
    for masked in [
        "to postgres://postgres:§@db/postgres",
        "POSTGRES_PASSWORD=§ POSTGRES_USER=postgres",
        r#"{"text":"{\"password\": \"§\"}"}"#,
        r#"["--password","§","postgres"]"#,
        "the password is §.",
    ] {
        let expected = masked.replace('§', "[masked:POSTGRES_PASSWORD]");
        assert_eq!(received(&masker, &masked.replace('§', "postgres")), expected);
    }
}

#[test]
fn a_phrase_is_masked_until_the_server_shows_it_to_be_one_of_its_names() {
    let masker = knowing("DB_PASSWORD", "read-only");
    assert_eq!(masker.mask_text("denied: read-only"), "denied: [masked:DB_PASSWORD]");
    let listing = r#"{"result":{"tools":[{"name":"read-only"}]}}"#;
    assert_eq!(received(&masker, listing), listing);
    assert_eq!(masker.mask_text("Call read-only, password=read-only"), "Call read-only, password=[masked:DB_PASSWORD]");
}

#[test]
fn numbers_stay_numbers_unless_they_are_the_secret() {
    let masker = knowing("DB_PASSWORD", "12345678");
    let others = r#"{"id":12345678,"result":{"id":1234567890,"text":"order 12345678"}}"#;
    assert_eq!(received(&masker, others), others);
    let frame = r#"{"password":12345678,"text":"{\"password\":12345678}"}"#;
    let masked = received(&masker, frame);
    let marker = "[masked:DB_PASSWORD as number]";
    assert_eq!(masked, format!(r#"{{"password":"{marker}","text":"{{\"password\":\"{marker}\"}}"}}"#));
    assert_eq!(masker.refill(&masked).unwrap(), frame);
}

#[test]
fn a_secret_is_found_in_events_log_lines_urls_and_other_encodings() {
    let masker = knowing("KEY", "a1+b2&c3/d4é");
    let event = "id: 1\ndata: {\"text\":\"a1\\u002Bb2\\u0026c3\\/d4\\u00E9\"}\n\n";
    assert_eq!(recorded(&masker, Channel::Sse, Direction::In, event), "id: 1\ndata: {\"text\":\"[masked:KEY]\"}\n\n");
    assert_eq!(masker.mask_text(r#"INFO got "a1\\u002bb2&c3/d4é""#), r#"INFO got "[masked:KEY]""#);
    assert_eq!(masker.mask_text("GET /?q=a1%2bb2%26c3/d4%C3%A9&x"), "GET /?q=[masked:KEY]&x");
    let latin = [b"\xff ", "a1+b2&c3/d4é".as_bytes()].concat();
    assert_eq!(masker.mask(Channel::Stderr, Direction::In, latin).0, b"\xff [masked:KEY]");
}

#[test]
fn typed_secrets_are_masked_in_the_call_and_in_what_follows_and_each_is_refilled_as_it_was() {
    let masker = Masker::default();
    let first = sent(&masker, json!({ "user": "me", "password": "Tr0ub4dor&3", "key": "user:7" }));
    assert_eq!(first, r#"{"user":"me","password":"[masked:password]","key":"user:7"}"#);
    let second = sent(&masker, json!({ "password": "abc" }));
    assert_eq!(second, r#"{"password":"[masked:password_2]"}"#);
    assert_eq!(received(&masker, r#"{"text":"Tr0ub4dor&3 is wrong"}"#), r#"{"text":"[masked:password] is wrong"}"#);
    assert_eq!(masker.refill(&first).unwrap(), r#"{"user":"me","password":"Tr0ub4dor&3","key":"user:7"}"#);
    assert_eq!(masker.refill(&second).unwrap(), r#"{"password":"abc"}"#);
    assert_eq!(masker.refill(r#"{"a":"[masked:other]"}"#), Err("other".into()));
}

#[test]
fn of_endless_typed_secrets_the_oldest_are_refused_and_never_mixed_up() {
    let masker = knowing("API_KEY", "Zq9x7Lm2Vb8Kd4Tn6Rw1");
    let calls: Vec<_> = (0..300).map(|number| sent(&masker, json!({ "password": format!("pw{number}") }))).collect();
    assert_eq!(masker.refill(&calls[0]), Err("password".into()));
    assert_eq!(masker.refill(&calls[299]).unwrap(), r#"{"password":"pw299"}"#);
    assert_eq!(masker.mask_text("Zq9x7Lm2Vb8Kd4Tn6Rw1"), "[masked:API_KEY]");
}

#[test]
fn a_huge_secret_is_masked_by_name_and_by_the_keys_in_it() {
    let (masker, huge) = (Masker::default(), "pwd={ ".repeat(300_000) + "4f9a8b7c6d5e4f3a2b1c");
    let masked = sent(&masker, json!({ "password": huge }));
    assert_eq!(masked, r#"{"password":"[masked:password]"}"#);
    assert!(masker.mask_text("bad 4f9a8b7c6d5e4f3a2b1c").starts_with("bad [masked:password-token"));
    assert_eq!(masker.refill(&masked).unwrap(), json!({ "password": huge }).to_string());
}

#[test]
fn stored_arguments_follow_a_changed_key_but_not_a_changed_common_password() {
    let masker = knowing("PGPASSWORD", "postgres");
    masker.learn([("API_KEY".into(), "Zq9x7Lm2Vb8Kd4Tn6Rw1".into())]);
    let typed = r#"{"query":"postgresql docs on postgres","password":"postgres","k":"Zq9x7Lm2Vb8Kd4Tn6Rw1"}"#;
    let hidden = masker.hide(typed, |name, _| Ok::<_, Infallible>(format!("{name}_1"))).unwrap();
    assert_eq!(
        hidden,
        r#"{"query":"postgresql docs on postgres","password":"[masked:password_1]","k":"[masked:API_KEY]"}"#
    );
    masker.learn([("PGPASSWORD".into(), "changed".into()), ("API_KEY".into(), "new".into())]);
    assert_eq!(
        masker.refill(&hidden).unwrap(),
        r#"{"query":"postgresql docs on postgres","password":"postgres","k":"new"}"#
    );
}

/// A JSON string in which the characters that `choices` picks are written as `\uXXXX`.
fn quoted_with_escapes(text: &str, choices: &[bool]) -> String {
    let write = |(character, is_escaped): (char, &bool)| match is_escaped {
        true => character.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04X}")).collect(),
        false => json::escape(&character.to_string()),
    };
    format!("\"{}\"", text.chars().zip(choices.iter().cycle()).map(write).collect::<String>())
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn a_secret_is_masked_under_any_escapes_and_refilled(
        secret in "Z[A-Z\"\\\\/é😀 +&%]{18,30}9Z",
        around in "[a-z\n\"\\\\ ]{0,8}",
        choices in prop::collection::vec(any::<bool>(), 1..9),
        layers in 1..4_usize,
    ) {
        let masker = knowing("KEY", &secret);
        let wrapped = |text: &str| (0..layers).fold(text.to_owned(), |text, _| format!("[{}]", quoted_with_escapes(&text, &choices)));
        let unwrapped = |text: &str| (0..layers).fold(text.to_owned(), |text, _| Json::parse(&text).unwrap().items()[0].plain());
        let masked = received(&masker, &wrapped(&format!("{around}{secret}{around}")));
        prop_assert_eq!(unwrapped(&masked), format!("{around}[masked:KEY]{around}"));
        prop_assert_eq!(unwrapped(&masker.refill(&masked).unwrap()), format!("{around}{secret}{around}"));
    }

    #[test]
    fn json_stays_json_with_any_password(
        password in r#"[0-9a-fnrtu",:{}\[\]\\ ]{4,12}|true|null|12345678"#,
        text in r#"[0-9a-fnrtu",:\\\n ]{0,20}"#,
    ) {
        let inner = json!({ "password": password, "id": 12345678, "is": [true, null], "text": text }).to_string();
        let frame = json!({ "password": 12345678, "text": inner, "more": format!("{text}{password}") });
        let masked: serde_json::Value = serde_json::from_str(&received(&knowing("PASSWORD", &password), &frame.to_string())).unwrap();
        prop_assert!(Json::parse(masked["text"].as_str().unwrap()).is_ok());
    }

    #[test]
    fn hidden_arguments_are_refilled_as_they_were_typed(
        parts in prop::collection::vec(r#"password|token|key|://|[=:@;&?"'\\{}\[\] \n%é]|%41|a1|Bearer |Zq9x7Lm2Vb8Kd4Tn6Rw1"#, 0..14),
        name in "text|password|key",
    ) {
        let typed = json!({ name.clone(): parts.concat(), "nested": json!({ name: parts.concat() }).to_string() });
        let mut stored = Vec::new();
        let hidden = knowing("API_KEY", "Zq9x7Lm2Vb8Kd4Tn6Rw1").hide(&typed.to_string(), |_, value| {
            stored.push((format!("s{}", stored.len()), value.to_owned()));
            Ok::<_, Infallible>(format!("s{}", stored.len() - 1))
        }).unwrap();
        prop_assert!(!hidden.contains("Zq9x"));
        let later = knowing("API_KEY", "Zq9x7Lm2Vb8Kd4Tn6Rw1");
        later.learn_typed(stored);
        prop_assert_eq!(later.refill(&hidden).unwrap(), typed.to_string());
    }
}

/// What each of two parallel calls has said in the stored events, when they take turns to say `size` characters.
fn streamed_by_turns(masker: &Masker, said: &str, size: usize) -> [String; 2] {
    let (mut stream, mut stored) = (StreamMasker::default(), Vec::new());
    for piece in said.chars().collect::<Vec<_>>().chunks(size) {
        for index in [0, 1] {
            let data = json!({ "delta": { "partial_json": String::from_iter(piece) }, "index": index });
            stored.extend(stream.push(masker, format!("event: delta\ndata: {data}\n\n").into()));
        }
    }
    stored.extend(stream.release(masker));
    let mut texts = [String::new(), String::new()];
    for event in stored {
        let data: serde_json::Value = serde_json::from_str(&merak_wire::sse::Event::parse(&event).data).unwrap();
        texts[data["index"].as_u64().unwrap() as usize] += data["delta"]["partial_json"].as_str().unwrap();
    }
    texts
}

#[test]
fn a_secret_is_masked_wherever_a_stream_cuts_it() {
    for (secret, said, around) in [
        ("Tr0ub4dor&3", "Use Tr0ub4dor&3, not Tr0ub.", "Use , not Tr0ub."),
        ("Tr0ub4dor&3", "Use Tr0ub4dor&3", "Use "),
        ("Tr0ub4dor&3", "Open https://host/?k=Tr0ub4dor%263 now", "Open https://host/?k= now"),
        ("Tr0\"ub4/dör&3", r#"{"say":"Tr0\"ub4\/d\u00f6r&3!"}"#, r#"{"say":"!"}"#),
        ("postgres", r#"{"db":"postgres","password":"postgres"}"#, r#"{"db":"postgres","password":""}"#),
        ("hunter2", "hunter22 is not hunter2.", "hunter22 is not ."),
    ] {
        for size in 1..=said.len() {
            for stored in streamed_by_turns(&knowing("PASSWORD", secret), said, size) {
                assert_eq!(stored.replace("[masked:PASSWORD]", ""), around, "in pieces of {size}");
            }
        }
    }
}

#[test]
fn a_stream_is_held_back_only_while_it_may_be_within_a_secret() {
    let (masker, mut stream) = (knowing("PASSWORD", "Tr0ub4dor&3"), StreamMasker::default());
    let events = ["The ", "Tr", "0", "jan horse"].map(|text| format!("data: {}\n\n", json!({ "text": text })));
    let released = events.clone().map(|event| stream.push(&masker, event.into()));
    assert_eq!(released.each_ref().map(Vec::len), [1, 0, 0, 3]);
    assert_eq!(released.concat().concat(), events.concat().into_bytes());
}

#[test]
fn the_secrets_of_another_server_are_masked_and_never_filled_in() {
    let masker = knowing("API_KEY", "own-4f9c2e71-key");
    masker.also_mask(&knowing("API_KEY", "other-7c1e9b42-key"));
    masker.also_mask(&knowing("TOKEN", "other-0b7d13aa-token"));
    masker.also_mask(&masker);
    assert_eq!(masker.mask_text("other-7c1e9b42-key other-0b7d13aa-token"), "[masked:API_KEY] [masked:TOKEN]");
    assert_eq!(masker.refill(r#""[masked:API_KEY]""#).unwrap(), r#""own-4f9c2e71-key""#);
    assert_eq!(masker.refill(r#""[masked:TOKEN]""#).unwrap_err(), "TOKEN");
}

#[test]
fn a_model_may_read_again_only_the_very_value_that_it_had_read() {
    let (masker, handed_out, own) = (Masker::default(), "Zq9x7Lm2Vb8Kd4Tn6Rw1", "Hs5Pd0Yw6Rt4Nm1Vb7Zx9");
    masker.learn_from_models_arguments(&format!(r#"{{"access_token":"{handed_out}"}}"#), |_| true);
    masker.learn([("access_token".into(), own.into())]);
    assert_eq!(
        masker.mask_text_for_model(&format!("{handed_out} {own}")),
        format!("{handed_out} [masked:access_token]")
    );
    assert!(!masker.mask_text(handed_out).contains(handed_out));
}

#[test]
fn a_long_list_of_issued_keys_is_masked_and_leaves_a_typed_password_known() {
    let masker = Masker::default();
    assert_eq!(sent(&masker, json!({ "password": "$UPER5ECRET" })), r#"{"password":"[masked:password]"}"#);
    let key = |number: u32| format!("Zq9x7Lm2Vb8Kd4Tn{number:04}");
    let keys: Vec<_> = (0..500).map(|number| json!({ "api_key": key(number) })).collect();
    let reply = json!({ "result": { "structuredContent": { "keys": keys, "password": "$UPER5ECRET" } } });
    let stored = received(&masker, &reply.to_string());
    assert!(!stored.contains("Zq9x") && !stored.contains("5ECRET"), "{stored}");
    assert_eq!(sent(&masker, json!({ "session": key(1) })), r#"{"session":"[masked:api_key_2]"}"#);
    assert_eq!(masker.mask_text_for_model(&format!("{} $UPER5ECRET", key(1))), format!("{} [masked:password]", key(1)));
    // Only one that has been passed on is filled in: another connection has other keys under these names.
    for name in ["api_key", "api_key_500"] {
        assert_eq!(masker.refill(&format!("\"[masked:{name}]\"")).unwrap_err(), name);
    }
    let more: Vec<_> = (1000..1300).map(|number| json!({ "api_key": key(number) })).collect();
    received(&masker, &json!({ "result": { "structuredContent": more } }).to_string());
    assert_eq!(masker.refill(r#""[masked:api_key_2]""#).unwrap(), format!("\"{}\"", key(1)));
    assert_eq!([masker.mask_text(&key(1)), masker.mask_text_for_model(&key(1))], ["[masked:api_key_2]".into(), key(1)]);
    assert_eq!(
        masker.mask_text_with_examples(&format!("{}, $UPER5ECRET", key(1))),
        "example-api_key_2, [masked:password]"
    );
}

#[test]
fn the_keys_of_a_long_list_stay_known_while_later_tokens_come_and_go() {
    let masker = Masker::default();
    let key = |number: u32| json!({ "api_key": format!("Zq9x7Lm2Vb8Kd4Tn{number:04}") });
    received(&masker, &json!({ "result": { "structuredContent": Vec::from_iter((0..500).map(key)) } }).to_string());
    for number in 1000..1450 {
        received(&masker, &json!({ "result": { "structuredContent": key(number) } }).to_string());
    }
    let sentence = Vec::from_iter((200..500).map(|number| format!("Zq9x7Lm2Vb8Kd4Tn{number:04}"))).join(" and ");
    assert!(!masker.mask_text(&sentence).contains("Zq9x"));
}

#[test]
fn tokens_that_are_passed_on_keep_their_names_and_push_out_only_the_least_used_of_their_kind() {
    let masker = Masker::default();
    sent(&masker, json!({ "password": "$UPER5ECRET" }));
    let token = |number: u32| format!("Zq9x7Lm2Vb8Kd4Tn{number:04}");
    for number in 1..=450 {
        received(&masker, &json!({ "result": { "structuredContent": { "token": token(number) } } }).to_string());
        let name = if number == 1 { "token".into() } else { format!("token_{number}") };
        let passed = sent(&masker, json!({ "sessions": [token(number), token(1)] }));
        assert_eq!(passed, format!(r#"{{"sessions":["[masked:{name}]","[masked:token]"]}}"#));
    }
    assert_eq!(masker.mask_text("it is $UPER5ECRET"), "it is [masked:password]");
}

#[test]
fn a_model_is_not_given_a_setting_that_a_result_hands_out_in_another_form() {
    for (secret, issued) in [
        ("Zq9x7Lm2Vb8Kd4Tn6Rw1", "svc_Zq9x7Lm2Vb8Kd4Tn6Rw1"),
        ("Zq9x7Lm2Vb8Kd4Tn6Rw1+a=", "Zq9x7Lm2Vb8Kd4Tn6Rw1%2Ba%3D"),
    ] {
        let masker = knowing("API_KEY", secret);
        let reply = json!({ "result": { "structuredContent": { "token": issued } } }).to_string();
        for shown in [received(&masker, &reply), masker.mask_text_for_model(&reply)] {
            assert!(!shown.contains("Zq9x"), "{shown}");
        }
    }
}

fn result_saying(text: &str) -> String {
    json!({ "result": { "content": [{ "type": "text", "text": text }] } }).to_string()
}

#[test]
fn a_token_that_a_result_gives_within_a_sentence_is_masked_and_a_model_may_read_it() {
    let named = [
        "Your access token is VALUE.",
        "Logged in.\nToken: VALUE\nExpires in an hour",
        "**API key:** `VALUE`",
        "**Client secret**:\n```\nVALUE\n```",
        "Token created successfully: VALUE",
        "Här is token \"VALUE\", keep it",
        "The password for ada@example.test is now VALUE",
        "export SERVICE_API_KEY=VALUE",
        "Open https://example.test/in?token=VALUE&next=1",
        "x-api-key: VALUE",
        "Your access token is\nVALUE",
        "Your access token (valid for 1 hour): VALUE",
        "Your passphrase is VALUE!",
        "Open https://example.test/in?password=VALUE#top",
        "Connect with password=VALUE@db.example.test/app",
    ];
    let made_up = ["Zq9x7Lm2Vb8Kd4Tn6Rw1", "3f2b8c1e-7a4d-4e9b-b6c5-0d1e2f3a4b5c", "Zq9x7Lm2Vb8Kd4Tn/6R+w1=="];
    let unnamed = ["VALUE", "Use VALUE.", "Done\nVALUE", "Send (VALUE) next"];
    let shaped = ["ghp_Zq9x7Lm2Vb8Kd4Tn6Rw1", "eyJhbGciOiJub25lIn0.eyJzdWIiOiJhZGEifQ.Zq9x7Lm2"];
    let by_name = named.iter().flat_map(|sentence| made_up.map(|value| (*sentence, value)));
    let by_shape = unnamed.iter().flat_map(|sentence| shaped.map(|value| (*sentence, value)));
    let others = [
        ("Send Bearer VALUE along", made_up[0]),
        ("Send it as Bearer VALUE. Then wait", made_up[0]),
        ("Your token is VALUE", "12|Zq9x7Lm2Vb8Kd4Tn6Rw1"),
        ("Your bot token is VALUE", "123456789:Zq9x7Lm2Vb8Kd4Tn6Rw1"),
        ("Your token is VALUE", "Zq9x7Lm2Vb8Kd4Tn6Rw1%2Babc9%3D"),
        ("Your password is **VALUE**.", "Zq9x7Lm2Vb8Kd4Tn6Rw1!pX4#m&Q"),
        ("DB_PASSWORD=VALUE", "Zq9x7Lm2Vb8Kd4Tn6Rw1!pX4"),
        ("Your password is VALUE", "Correct7HorseBatteryStaple"),
        ("DB_PASSWORD=VALUE", "SuperSecretPassword123"),
        ("JWT_SECRET=VALUE;", "SuperSecretJwtKey123"),
        ("Your password is VALUE, keep it", "AdminPortalPassword1"),
        ("password: VALUE\nuser: ada", "myStrongRootPassword1"),
        ("spring.datasource.password=VALUE", "Zq9x7Lm2Vb8Kd4Tn!pX4#mQ77abc"),
        ("Server=x;Password=VALUE;", "Zq9x7Lm2Vb8Kd4Tn@Rw1pX4mQ"),
        ("DB_PASSWORD=VALUE", "Zq9x7Lm2Vb8Kd4Tn@my.pass1"),
        ("cd app&&DB_PASSWORD=VALUE", "Zq9x7Lm2Vb8Kd4Tn!pX4"),
        ("password=VALUE&user=ada", "Zq9x7Lm2Vb8Kd4Tn!pX4"),
        ("Open https://example.test/in?token=VALUE%26next%3Dhome", made_up[0]),
        (
            "It starts with -----BEGIN PRIVATE KEY-----, as the parser below expects of every key that it is given: \
             \"-----BEGIN PRIVATE KEY-----VALUE-----END PRIVATE KEY-----\"",
            "\" +\n  \"Zq9x7Lm2Vb8Kd4Tn6Rw1\" +\n  \"",
        ),
        ("-----BEGIN PRIVATE KEY-----VALUE-----END PRIVATE KEY-----", "\nZq9x7Lm2Vb8Kd4Tn6Rw1\n"),
    ];
    for (sentence, value) in by_name.chain(by_shape).chain(others) {
        let (masker, text) = (Masker::default(), sentence.replace("VALUE", value));
        let stored = received(&masker, &result_saying(&text));
        let [marker] = &merak_wire::mask::markers(&stored)[..] else { panic!("{stored}") };
        assert_eq!(stored, result_saying(&sentence.replace("VALUE", &format!("[masked:{}]", marker.name))));
        assert_eq!(masker.mask_text_for_model(&text), text);
        assert!(sent(&masker, json!({ "session": value })).contains("[masked:"), "{text}");
    }
}

#[test]
fn ids_and_page_tokens_within_a_results_sentences_stay() {
    for sentence in [
        "Next page token: VALUE",
        "nextPageToken=VALUE",
        "Token ID: VALUE",
        "Token address: VALUE",
        "The cache key is VALUE",
        "Record key: VALUE",
        "Message: Renew the token\n\nCommit: VALUE",
        "Renew the token\nVALUE Add a test",
        "The token has expired. Request VALUE failed",
        "A spoken VALUE",
        "API key (ID): VALUE",
        "Fix token (expired) VALUE",
        "function keep(token: OAuth2AccessTokenResponse) { secret = deriveSha256Digest(token) }",
        "passphrase = bip39PassphraseInput.value",
        "if (starts(\"-----BEGIN PRIVATE KEY-----\")) { return parse(text, 'VALUE'); } end = \"-----END PRIVATE KEY-----\"",
        "It begins with -----BEGIN PRIVATE KEY----- and ends with -----END PRIVATE KEY-----",
        "Token: 0xVALUE",
        "The token is punctuation_or_whitespace, in task-VALUE",
    ] {
        let reply = result_saying(&sentence.replace("VALUE", "9f8e7d6c5b4a39281706f5e4"));
        assert_eq!(received(&Masker::default(), &reply), reply);
    }
}

#[test]
fn a_private_key_is_masked_with_a_prefix_on_each_line_and_when_it_is_cut_short() {
    let lines = ["Zq9x7Lm2Vb8Kd4Tn".repeat(4), "6Rw1+pX4/mQ7bC2d".repeat(4), "Hj5Fs8Ye3Ua0Gk6Nt1".into()];
    let [first, last] = ["-----BEGIN RSA PRIVATE KEY-----", "-----END RSA PRIVATE KEY-----"];
    let (cut, whole) = (format!("{first}\n{}", lines.join("\n")), format!("{first}\n{}\n{last}", lines[0]));
    let logged = whole.replace('\n', "\n2027-01-04T13:14:02.123456789Z [pod/api-7d9f8b6c5-x2x4z/api] INFO loaded: ");
    let numbered: String = cut.lines().zip(8..).map(|(line, number)| format!("{number}\t{line}\n")).collect();
    let tail = format!("{}\n{last} there", lines.join("\n"));
    let of_pgp = whole.replace("RSA PRIVATE KEY", "PGP PRIVATE KEY BLOCK");
    let records = format!("{cut}\n{last}").lines().map(|line| json!({ "logger": "keys", "level": "information", "message": line, "at": "the start of the service" })).collect();
    for key in
        [serde_json::Value::Array(records).to_string(), logged, numbered, tail, of_pgp, format!("{cut}\n{whole}"), cut]
    {
        let stored = received(&Masker::default(), &result_saying(&format!("{key}\nand so on")));
        assert!(lines.iter().all(|line| !stored.contains(&line[..16])) && stored.contains("and so on"), "{stored}");
    }
}

#[test]
fn text_near_a_private_key_stays() {
    let (first, line) = ("-----BEGIN PRIVATE KEY-----", "Zq9x7Lm2Vb8Kd4Tn".repeat(4));
    let hit = "src/main/java/com/acme/platform/security/crypto/v2/PemPrivateKeyLoader.java:12: load()\n".repeat(3);
    let public = "6Rw1+pX4/mQ7bC2d".repeat(4);
    let prose = "The service has started.\n".repeat(50);
    for text in [
        format!("README.md:9: The key starts with {first}\n{hit}"),
        format!("{hit}README.md:9: It ends with -----END PRIVATE KEY-----"),
        format!("{first}\nKEY\n{prose}-----BEGIN CERTIFICATE-----\n{public}\n-----END CERTIFICATE-----"),
        format!("{first}\nKEY\n{prose}-----END PRIVATE KEY-----"),
    ] {
        let stored = received(&Masker::default(), &result_saying(&text.replace("\nKEY", &format!("\n{line}"))));
        assert_eq!(stored, result_saying(&text.replace("\nKEY", "\n[masked:private_key]")));
    }
}

#[test]
fn a_keys_shape_in_a_tools_schema_or_in_an_image_stays() {
    let schema = json!({ "properties": { "content": { "description": "Such as ghp_Zq9x7Lm2Vb8Kd4Tn6Rw1" } } });
    let image = json!({ "type": "image", "data": "Zq9x7L+AKIAZQ9X7LM2VB8KD4TN/6Rw1" });
    for result in [json!({ "tools": [{ "name": "store", "inputSchema": schema }] }), json!({ "content": [image] })] {
        let reply = json!({ "result": result }).to_string();
        assert_eq!(received(&Masker::default(), &reply), reply);
    }
}
