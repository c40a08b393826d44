//! Rewriting source text and files.

use std::fs;

use serde_json::json;

use super::Project;

#[test]
fn replacements_use_captures_and_keep_the_rest_as_written() {
    let cases = [
        ("a.old(1,  b: 2) # why\n", "(send $_ :old $...)", r"\1.new(\2)", "a.new(1,  b: 2) # why\n"),
        ("a.old.old(b.old)", "(send $_ :old $...)", "$1.new($2)", "a.new().new(b.new())"),
        ("é = f(1_000, 'x')", "(send nil $_ (int $_) (str $_))", r#"\1_\3(\2)"#, "é = f_x(1_000)"),
        ("f(a, b)", "(send nil :f $_ $_)", r"f(\2, \1)", "f(b, a)"),
        ("f(1); g(2)", "{(send nil :f $_) (send nil :g $_)}", r"h(\1)", "h(1); h(2)"),
        ("1 + 2", "int", r"(\0)", "(1) + (2)"),
        (
            "x.y",
            "(send $_ :y)",
            r#"\1.sub(/(a)/, '\\1') + "\033#{$2}#{\$1}""#,
            r#"x.sub(/(a)/, '\1') + "\033#{$2}#{$1}""#,
        ),
        ("a\r\nb\r\n", "(send nil :a)", "c\nd", "c\r\nd\r\nb\r\n"),
        ("yield a", "(send nil :a)", "b", "yield b"),
        ("a", "(send nil :b)", "c", "a"),
        // The other half of a shorthand pair stays what it was.
        ("f(user:, id:)", "(send nil :user)", "current.user", "f(user: current.user, id:)"),
        ("f(user:, id:)", "(sym :user)", "owner", "f(owner: user, id:)"),
        // A heredoc's body goes, stays or moves with its opener.
        ("f(<<~A)\n  body\nA\ng\n", "(send nil :f ...)", "h", "h\ng\n"),
        ("f(<<~A)\n  #{f(1)}\nA\ng\n", "(send nil :f $_)", r"h(\1)", "h(<<~A)\n  #{h(1)}\nA\ng\n"),
        ("f(<<A, <<B)\na\nA\nb\nB", "(send nil :f $_ $_)", r"f(\2, \1)", "f(<<B, <<A)\nb\nB\na\nA\n"),
        ("f(<<A, 1)\na\nA\n", "(send nil :f $_ $_)", "g(\\1)\nh(\\2)", "g(<<A)\na\nA\nh(1)\n"),
        ("f(<<A,\na\nA\n  1)\n", "(send nil :f $_ $_)", r"g(\1, \2)", "g(<<A, 1)\na\nA\n"),
        ("f(<<A, 1 +\na\nA\n  2)\n", "(send _ :+ _)", "3", "f(<<A, 3)\na\nA\n"),
        ("<<A\n#{<<B}\n#{1}\nB\n#{1}\nA\n", "int", "2", "<<A\n#{<<B}\n#{2}\nB\n#{2}\nA\n"),
    ];
    let calls = cases.iter().map(|case| json!({ "source": case.0, "pattern": case.1, "replacement": case.2 }));
    for ((source, .., expected), reply) in cases.iter().zip(Project::with(&[]).call_each("rewrite_ruby", calls)) {
        let got = json!([reply["original"], reply["rewritten"], reply["changed"]]);
        assert_eq!(got, json!([source, expected, source != expected]), "{reply}");
    }
}

#[test]
fn replacing_every_node_by_itself_changes_no_byte() {
    let source = fs::read_to_string(crate::support::in_tests("fixtures/ruby/syntax.rb")).unwrap();
    let reply =
        Project::with(&[]).call("rewrite_ruby", json!({ "source": source, "pattern": "_", "replacement": r"\0" }));
    assert_eq!(reply["rewritten"], source);
    assert!(reply["matches"].as_u64().unwrap() > 1000);
}

#[test]
fn a_file_is_rewritten_with_a_diff_of_only_the_changed_lines() {
    let project = Project::with(&[]);
    project.write("a.rb", b"\xef\xbb\xbfold 1\r\n# caf\xe9\r\nold(\r\n  2\r\n)\r\nkeep");
    let arguments = json!({ "file": "a.rb", "pattern": "(send nil :old $_)", "replacement": r"new(\1)" });
    let diff = json!([
        { "line": 1, "before": "\u{feff}old 1", "after": "\u{feff}new(1)" },
        { "line": 3, "before": "old(\n  2\n)", "after": "new(2)" },
    ]);
    let reply = project.call("rewrite_ruby_file", arguments.clone());
    assert_eq!(reply, json!({ "file": "a.rb", "changed": true, "matches": 2, "diff": diff }));
    assert_eq!(fs::read(project.path("a.rb")).unwrap(), b"\xef\xbb\xbfnew(1)\r\n# caf\xe9\r\nnew(2)\r\nkeep");
    assert_eq!(project.call("rewrite_ruby_file", arguments)["changed"], false);
    assert_eq!(project.names_in("."), ["a.rb"]);
}

#[test]
fn a_rewrite_that_fails_changes_nothing() {
    let nested = "[".repeat(40) + "1" + &"]".repeat(40);
    let files = [("a.rb", "go(1)\n"), ("broken.rb", "go(1\n"), ("nested.rb", &nested)];
    let project = Project::with(&files);
    for (file, pattern, replacement, cause) in [
        ("a.rb", "int", "def (", "would not parse"),
        ("a.rb", "send", "break", "would not parse"),
        ("a.rb", "(int $_)", r"\2", "no capture 2"),
        ("broken.rb", "int", "2", "broken.rb cannot be parsed"),
        ("nested.rb", "(array $_)", r"[\1, \1]", "4 MiB"),
        (".", "int", "2", "not a file"),
    ] {
        project.refuses(
            "rewrite_ruby_file",
            json!({ "file": file, "pattern": pattern, "replacement": replacement }),
            cause,
        );
    }
    files.iter().for_each(|(name, content)| assert_eq!(project.read(name), *content));
}

#[test]
fn rewrites_of_one_file_at_the_same_time_all_count() {
    let project = Project::with(&[("a.rb", "[0, 1, 2, 3, 4, 5, 6, 7]")]);
    let calls = (0..8).map(|n| json!({ "file": "a.rb", "pattern": format!("(int {n})"), "replacement": "x" }));
    project.call_each("rewrite_ruby_file", calls);
    assert_eq!(project.read("a.rb"), "[x, x, x, x, x, x, x, x]");
}

#[cfg(unix)]
#[test]
fn only_files_under_the_root_are_replaced_and_modes_and_links_survive() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let (project, outside) = (Project::with(&[("bin/run", "1"), ("frozen.rb", "1")]), Project::with(&[("a.rb", "1")]));
    fs::set_permissions(project.path("bin/run"), fs::Permissions::from_mode(0o750)).unwrap();
    fs::set_permissions(project.path("frozen.rb"), fs::Permissions::from_mode(0o444)).unwrap();
    symlink("bin/run", project.path("in.rb")).unwrap();
    symlink(outside.root.path(), project.path("out")).unwrap();
    let rewrite = |file: &str| json!({ "file": file, "pattern": "int", "replacement": "2" });

    let climbing = format!("../{}/a.rb", outside.root.path().file_name().unwrap().display());
    for file in ["out/a.rb", &climbing, outside.path("a.rb").to_str().unwrap()] {
        project.refuses("rewrite_ruby_file", rewrite(file), "outside the project's root");
    }
    project.refuses("rewrite_ruby_file", rewrite("frozen.rb"), "read-only");
    assert_eq!(outside.read("a.rb") + &project.read("frozen.rb"), "11");

    project.call("rewrite_ruby_file", rewrite("in.rb"));
    assert_eq!(project.read("bin/run"), "2");
    assert!(project.path("in.rb").is_symlink());
    assert_eq!(fs::metadata(project.path("bin/run")).unwrap().permissions().mode() & 0o777, 0o750);
}
