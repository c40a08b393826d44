//! The pattern language, and the trees that it matches.

use std::process::Command;

use serde_json::json;

use super::{Project, column};
use crate::support::{Run, in_tests};

const SOURCE: &str = r##"
user.save
user&.save(1)
puts "hi", ""
total = total + -1
count = total + 2.5
list[0] = :first
ready = nil
big = 123_456_789_012_345_678_901_234_567_890
def test_one(a) = !a
puts 'a#{b}'
"##;

#[test]
fn each_form_of_pattern_matches_what_it_should() {
    let cases: &[(&str, &[&str])] = &[
        ("(send _ :save)", &["user.save"]),
        ("({send csend} _ save)", &["user.save", "user&.save(1)"]),
        ("({send csend} _ :save nil)", &["user.save"]),
        ("({send csend} _ :save _)", &["user&.save(1)"]),
        ("({send csend} _ :save ...)", &["user.save", "user&.save(1)"]),
        ("({send csend} _ :save ?(int 2))", &["user.save"]),
        ("(send ... :save)", &["user.save"]),
        ("(send nil :save)", &[]),
        ("(send nil puts (str 'hi'))", &[r#"puts "hi", """#]),
        (r#"(str "")"#, &[r#""""#]),
        (r##"(str "a#{b}")"##, &["'a#{b}'"]),
        ("(int -1)", &["-1"]),
        ("(float 2.50)", &["2.5"]),
        ("(int 123456789012345678901234567890)", &["123_456_789_012_345_678_901_234_567_890"]),
        ("(int 123456789012345678901234567891)", &[]),
        ("(int .negative?)", &["-1"]),
        ("(int [.odd? .positive?])", &["1"]),
        ("(send _ + .float_type?)", &["total + 2.5"]),
        ("(send _ + !float)", &["total + -1"]),
        ("(send _ + !{float int})", &[]),
        ("(send _ []= _ sym)", &["list[0] = :first"]),
        ("(send _ !)", &["!a"]),
        ("(def /^TEST_/i (args (arg a)))", &["def test_one(a) = !a"]),
        ("(def /[a-s]+_two/)", &[]),
        ("/^cs/", &["user&.save(1)"]),
        ("(lvasgn _ (nil))", &["ready = nil"]),
        ("^float", &["total + 2.5"]),
        ("[lvasgn ^^float]", &["count = total + 2.5"]),
        (r"(lvasgn $_ (send (lvar \1)))", &["total = total + -1"]),
        (r"(lvasgn $_ (send (lvar !\1)))", &["count = total + 2.5"]),
        ("(lvasgn :count $(send $_ $...))", &["count = total + 2.5"]),
        ("(send ?_ {:save :user})", &["user.save", "user"]),
        ("sym", &[":first"]),
    ];
    let calls = cases.iter().map(|(pattern, _)| json!({ "pattern": pattern, "paths": ["."] }));
    let replies = Project::with(&[("a.rb", SOURCE)]).call_each("search_ruby_ast", calls);
    for ((pattern, expected), reply) in cases.iter().zip(replies) {
        assert!(reply.is_object(), "{pattern}: {reply}");
        assert_eq!(column(&reply["matches"], "code"), json!(expected), "{pattern}");
    }
}

#[test]
fn a_bad_pattern_is_named_with_its_position() {
    let deep = "!".repeat(5000);
    let cases = [
        ("", 1, "ends where a term should stand"),
        ("(send nil (int 1)", 1, "this ( is never closed"),
        ("(send nil))", 11, "closes nothing"),
        ("(send {a b)", 11, "expected }"),
        ("(send ())", 8, "a term should stand"),
        ("(str \"é\" (sedn))", 11, "sedn is not a node type"),
        ("(lvasign _)", 2, "Did you mean lvasgn?"),
        ("user.save", 1, "not a node type"),
        ("(def a) (def b)", 9, "second pattern"),
        ("(str \"open)", 6, "never closed"),
        ("(def /a(/)", 6, "bad regular expression"),
        (r"(send $_ \2)", 10, "no earlier capture"),
        ("(send _ %1)", 9, "cannot be supplied"),
        ("(send #check)", 7, "never evaluates"),
        ("(int .prime?)", 6, "not a known predicate"),
        ("(const nil A::B)", 12, "(const (const nil :A) :B)"),
        ("(send nil, :a)", 7, "not commas"),
        (&deep, 129, "nested over 128"),
    ];
    let project = Project::with(&[]);
    let replies = project.call_each("validate_fast_pattern", cases.iter().map(|case| json!({ "pattern": case.0 })));
    for ((pattern, position, cause), reply) in cases.iter().zip(replies) {
        assert_eq!((&reply["valid"], &reply["position"]), (&json!(false), &json!(position)), "{pattern}: {reply}");
        assert!(reply["error"].as_str().unwrap().contains(cause), "{pattern}: {reply}");
    }
    let valid = project.call("validate_fast_pattern", json!({ "pattern": "(op-asgn $_ + {$int $float})" }));
    assert_eq!(valid, json!({ "valid": true, "captures": 2 }));
    project.refuses("search_ruby_ast", json!({ "pattern": "(send nil))", "paths": ["."] }), "position 11");
}

#[test]
#[cfg_attr(windows, ignore = "needs Ruby with the parser gem")]
fn trees_and_ranges_are_those_of_the_parser_gem_with_either_line_ending() {
    let syntax = std::fs::read_to_string(in_tests("fixtures/ruby/syntax.rb")).unwrap();
    let project = Project::with(&[("lf.rb", &syntax), ("crlf.rb", &syntax.replace('\n', "\r\n"))]);
    let mut script = Command::new("ruby");
    script.arg(in_tests("ruby/compare_trees.rb")).arg(env!("CARGO_BIN_EXE_merak")).arg(project.root.path());
    let output = script.env("MERAK_HOME", project.merak.home.path()).output().unwrap();
    Run::from(output).ok().prints("Same tree and ranges: 2 of 2 files");
}

#[test]
fn a_printed_tree_is_a_pattern_for_its_code() {
    let project = Project::with(&[("a.rb", &std::fs::read_to_string(in_tests("fixtures/ruby/syntax.rb")).unwrap())]);
    let whole = project.call("search_ruby_ast", json!({ "pattern": "_", "paths": ["."], "show_ast": true }));
    let again = project.call("search_ruby_ast", json!({ "pattern": whole["matches"][0]["ast"], "paths": ["."] }));
    assert_eq!(column(&again["matches"], "code"), json!([whole["matches"][0]["code"]]));
}

#[test]
fn syntax_newer_than_the_installed_gem_has_the_names_of_its_later_versions() {
    let project = Project::with(&[("a.rb", "def f(*, **) = g(*, **)\nlist.map { it + 1 }\n")]);
    let found =
        project.call("search_ruby_ast", json!({ "pattern": "{def itblock}", "paths": ["."], "show_ast": true }));
    let trees = [
        "(def :f (args (restarg) (kwrestarg)) (send nil :g (forwarded_restarg) (hash (forwarded_kwrestarg))))",
        "(itblock (send (send nil :list) :map) :it (send (lvar :it) :+ (int 1)))",
    ];
    assert_eq!(column(&found["matches"], "ast"), json!(trees));
}
