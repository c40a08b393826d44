use merak_wire::mask::{Masker, is_secret_name};
use merak_wire::{Channel, json};
use proptest::prelude::*;

fn knowing(name: &str, value: &str) -> Masker {
    let mut masker = Masker::default();
    masker.learn([(name.into(), value.into())]);
    masker
}

#[test]
fn names_are_judged_by_their_words() {
    for name in ["Authorization", "X-Api-Key", "apiKey", "GITHUB_TOKEN", "client_secret", "Set-Cookie", "PGPASSWORD"] {
        assert!(is_secret_name(name), "{name}");
    }
    for name in ["PATH", "MAX_TOKENS", "SSH_AUTH_SOCK", "TOKEN_FILE", "Mcp-Session-Id", "WWW-Authenticate", "MONKEY"] {
        assert!(!is_secret_name(name), "{name}");
    }
}

#[test]
fn a_head_is_masked_by_name_whatever_the_values_length() {
    let head = "GET http://me:pw@host/mcp?a=1&token=t\r\nx-api-key: k\r\naccept: */*\r\n";
    let (masked, spans) = Masker::default().mask(Channel::Http, head.into());
    let expected = "GET http://me:[masked:password]@host/mcp?a=1&token=[masked:token]\r\nx-api-key: [masked:x-api-key]\r\naccept: */*\r\n";
    assert_eq!(String::from_utf8(masked).unwrap(), expected);
    assert_eq!(&expected[spans[1].start..spans[1].end], "[masked:token]");
}

#[test]
fn a_short_value_is_left_alone_and_a_bearer_token_is_found_without_its_scheme() {
    assert_eq!(knowing("KEY", "content").mask_text("content"), "content");
    let masked = knowing("Authorization", "Bearer abcdefgh").mask_text("bad token abcdefgh");
    assert_eq!(masked, "bad token [masked:Authorization-token]");
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn a_secret_in_a_frame_is_masked_and_refilled(secret in "Z[A-Z\"\\\\/é +]{7,20}Z", around in "[a-z ]{0,8}") {
        let masker = knowing("KEY", &secret);
        let frame = json::quote(&format!("{around}{secret}{around}"));
        let masked = masker.mask_text(&frame);
        prop_assert_eq!(&masked, &format!("\"{around}[masked:KEY]{around}\""));
        prop_assert_eq!(&masker.refill(&masked).unwrap(), &frame);
        for spelling in [json::quote(&frame), json::ascii_only(&frame)] {
            prop_assert!(!masker.mask_text(&spelling).contains('Z'));
        }
    }
}
