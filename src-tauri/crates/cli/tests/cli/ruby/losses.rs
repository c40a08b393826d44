//! A rewrite loses nothing that its pattern did not name.

use std::fs;

use serde_json::{Value, json};

use super::Project;

const FIND_BY: &str = "(send (send $_ :where $...) :first)";
const UPDATE: &str = "(send $_ :update_attributes $...)";
const WARN: &str = "(send nil :warn ...)";

/// Each case is a source, a pattern, a replacement and what to expect.
fn rewrite_each(cases: &[[&str; 4]]) -> Vec<Value> {
    let calls = cases.iter().map(|case| json!({ "source": case[0], "pattern": case[1], "replacement": case[2] }));
    Project::with(&[]).call_each("rewrite_ruby", calls)
}

#[test]
fn a_match_that_would_lose_something_is_skipped_with_the_reason() {
    let cases = [
        ["Foo.where(a: 1).first(5)", FIND_BY, r"\1.find_by(\2)", "drop `5`"],
        [r#"File.open(p, "w")"#, "(send (const nil :File) :open $_)", r"Pathname(\1).open", r#"drop `"w"`"#],
        ["a.sort(&by).first", "(send (send $_ :sort) :first)", r"\1.min", "drop `&by`"],
        ["a.each { |x| x.go }", "(block (send $_ :each))", r"\1.map", "drop `|x|`"],
        ["if a then b else c end", "(if $_ $_)", r"\1 && \2", "drop `c`"],
        ["if a\n  one\nelsif b\n  two\nend", "(if $(send nil :b) $_ nil)", r"\2 if \1", "drop `elsif`"],
        ["/a/i", "(regexp (str $_))", r"/\1+/", "drop `i`"],
        ["f(1, 2)", "^(int 1)", "g", "drop `2`"],
        ["a.b(1)", "(send $_ $...)", r"\1.call(\2)", "drop the name"],
        ["fetch_all { |row| row.id }", "(send nil :fetch_all)", r"Array(\0)", "lose its block"],
        ["all { 1 }", "(send nil :all)", "a + b.size - 1", "lose its block"],
        ["fetch_all do |row| row.id end", "(send nil :fetch_all)", r"await \0", "lose its block"],
        // Holes
        ["audit(u)\nupdate_attributes(a: 1)", "(send $?_ :update_attributes $...)", r"\1.update(\2)", "no receiver"],
        ["ok or warn 1\npay", WARN, "", "take its place"],
        ["x = warn(1)\npay", WARN, " ", "take its place"],
        ["f 1, warn(1)\npay", WARN, "", "take its place"],
        ["if warn(1)\n  pay\nend", WARN, "", "take its place"],
        ["a ? b : warn(1)\npay", WARN, "", "take its place"],
        ["a rescue warn(1)\npay", WARN, "", "take its place"],
        ["def a\n  warn(1) rescue nil\n  pay\nend", WARN, "", "take its place"],
        ["f(x: warn(1))", WARN, "", "take its place"],
        ["f(1..warn(2))", WARN, "", "take its place"],
        ["def a = warn(1)\npay", WARN, "", "take its place"],
        ["pay\nwarn(1).size", WARN, "", "take its place"],
        // Comments
        ["validates :x, old: 1, presence: true", "(pair (sym :old) $_)", r"new: \1 # was old", "swallow the rest"],
        ["execute(<<~SQL) if ok\n  a\nSQL\n", "(send nil :execute $_)", r"run(\1) # later", "swallow the rest"],
        ["u.update_attributes( # why\n  a: 1\n)", UPDATE, r"\1.update(\2)", "comment `# why`"],
        ["u.update_attributes(\n  a: 1 # why\n)", UPDATE, r"\1.update(\2)", "comment `# why`"],
        ["u # why\n  .update_attributes(a: 1)", UPDATE, r"\1.update(\2)", "comment `# why`"],
        ["def a\n=begin\nwhy\n=end\nend", "def", "def b; end", "comment `=begin`"],
        ["old; pay", "(send nil :old)", "new # was old", "swallow the rest"],
        // Code put into a literal
        ["%w[foo bar]", r#"(str "foo")"#, r#""baz""#, "in a literal"],
        ["%w[foo bar]", r#"(str "foo")"#, "FOO", "in a literal"],
        ["/foo/", r#"(str "foo")"#, r#""baz""#, "in a literal"],
        ["%i[foo bar]", "(sym :foo)", ":baz", "in a literal"],
        [r#""foo#{x}""#, r#"(str "foo")"#, "'baz'", "in a literal"],
        ["`foo`", r#"(str "foo")"#, "'baz'", "in a literal"],
        [r##":"foo#{x}""##, r#"(str "foo")"#, "'baz'", "in a literal"],
        ["<<A\nfoo\nbar\nA\n", "(str /foo/)", "'baz'", "in a literal"],
        [r#""foo" "bar""#, r#"(str "foo")"#, "FOO", "in a literal"],
        [r##""#@name""##, "ivar", "name", "in a literal"],
        [r##""#{a}""##, "(begin $_)", r"\1", "in a literal"],
        ["f(foo: 1)", "(sym :foo)", "KEY", "a label"],
        // Text taken out of one
        ["%w[a b]", "(array $_ $_)", r"f(\1, \2)", "`a` would mean something else"],
        ["%i[a b]", "(array $...)", r"Set[\1]", "`a` would mean something else"],
        ["{ a: 1 }", "(pair $_ $_)", r"\1 => \2", "`a` would mean something else"],
        ["{ id: params[:id] }", "(pair $_ $_)", r"\1 => \2", "`id` would mean something else"],
        [r#"h = { "content-type": 1 }"#, "(pair $_ $_)", r"\1 => \2", "would mean something else"],
        [r#"obj.send(:"foo-bar")"#, "(send $_ :send (sym $_))", r"\1.\2", "without its quotes"],
        [r#"obj.send(:"foo-bar")"#, "(send $_ :send (sym $_))", r#"g("it's", \1::\2)"#, "without its quotes"],
        [r#"h["content-type"]"#, "(send $_ :[] (str $_))", r"\1[:\2]", "only the start"],
        [r#"{ "data-id": 1 }"#, "(pair (sym $_) $_)", r":\1 => \2", "without its quotes"],
        ["'#{a}'", "(str $_)", r#""\1""#, "would mean something else"],
        [r"'a\n'", "(str $_)", r#""\1""#, "would mean something else"],
    ];
    for ([source, .., reason], reply) in cases.iter().zip(rewrite_each(&cases)) {
        assert_eq!(json!([reply["rewritten"], reply["skipped_total"]]), json!([source, 1]), "{reply}");
        assert!(reply["skipped"][0]["reason"].as_str().unwrap().contains(reason), "{reply}");
    }
}

#[test]
fn what_is_named_or_kept_is_no_loss() {
    let cases = [
        ["puts 1, 2", "(send nil :puts ...)", "nil", "nil"],
        ["f(1, 2)", "(send nil :f _ $_)", r"f(\1)", "f(2)"],
        ["f(1, 2)", "(send nil :f)", r"Array(\0)", "Array(f(1, 2))"],
        ["f(1).g", "(send $(send nil :f) :g)", r"\1.h", "f(1).h"],
        ["f(1, 2)", "[(send nil :f) (send nil _ $...)]", r"g(\1)", "g(1, 2)"],
        ["def a() = 1", "(def :a _ $_)", r"def b = \1", "def b = 1"],
        ["a.collect { 1 }", "(send $_ :collect)", r"\1.map", "a.map { 1 }"],
        ["all do 1 end", "(send nil :all)", r"rows = self.\0", "rows = self.all do 1 end"],
        ["[\n  a,\n  warn(1) # why\n]", WARN, "", "[\n  a,\n   # why\n]"],
        ["f(a: 1, old: 2)", "(pair (sym :old) _)", "", "f(a: 1, )"],
        ["warn 1\npay", WARN, "", "\npay"],
        ["def a\n  warn 1\nrescue\n  warn 2\nend", WARN, "", "def a\n  \nrescue\n  \nend"],
        ["if a\n  warn 1\nelsif b\n  warn 2\nend", WARN, "", "if a\n  \nelsif b\n  \nend"],
        ["a { warn 1 }; f(1, warn(2))", WARN, "", "a {  }; f(1, )"],
        [r#"h["id"]"#, "(send $_ :[] (str $_))", r"\1[:\2]", "h[:id]"],
        [r#"h["a-b"]"#, "(send $_ :[] (str $_))", r#"\1[:"\2"]"#, r#"h[:"a-b"]"#],
        ["-> { 1 }", "(send nil :lambda)", "proc", "proc { 1 }"],
        ["u.update_attributes(a: 1, # why\n b: 2) # so", UPDATE, r"\1.update(\2)", "u.update(a: 1, # why\n b: 2) # so"],
        ["def a\n  1 # why\nend", "def", "def a\n  2 # why\nend", "def a\n  2 # why\nend"],
        ["old\npay", "(send nil :old)", "new # was old", "new # was old\npay"],
        [r##""a#{old}""##, "(send nil :old)", "new", r##""a#{new}""##],
        [r##""#@a""##, "ivar", "@b", r##""#@b""##],
        ["f(foo: 1, :foo => 2)", "(sym :foo)", ":baz", "f(baz: 1, :baz => 2)"],
        ["{ a: 1 }", "(pair $_ $_)", r":\1 => \2", "{ :a => 1 }"],
        [r#"obj.send(:"foo-bar")"#, "(send $_ :send (sym $_))", r"\1.g(%i[\2])", "obj.g(%i[foo-bar])"],
        ["%w[a b]", "(array $...)", r"%w[\1 c]", "%w[a b c]"],
        ["f(%w[a b], c: 1)", "(send nil :f $...)", r"g(\1)", "g(%w[a b], c: 1)"],
        ["'a/b'", "(str $_)", r#""\1""#, r#""a/b""#],
    ];
    for ([.., expected], reply) in cases.iter().zip(rewrite_each(&cases)) {
        assert_eq!(json!([reply["rewritten"], reply["skipped"]]), json!([expected, null]), "{reply}");
    }
}

#[test]
fn the_other_matches_of_a_file_are_rewritten_and_the_skipped_one_has_its_place() {
    let project = Project::with(&[("a.rb", "A.where(a: 1).first\né = B.where(b: 2).first(5)\n")]);
    let reply = project
        .call("rewrite_ruby_file", json!({ "file": "a.rb", "pattern": FIND_BY, "replacement": r"\1.find_by(\2)" }));
    assert_eq!(project.read("a.rb"), "A.find_by(a: 1)\né = B.where(b: 2).first(5)\n");
    let skipped = &reply["skipped"][0];
    assert_eq!(json!([skipped["line"], skipped["column"], skipped["code"]]), json!([2, 5, "B.where(b: 2).first(5)"]));
}

#[test]
fn a_replacement_is_written_in_the_files_encoding_or_not_at_all() {
    let project = Project::with(&[]);
    let cases: [(&[u8], &str, &[u8]); 7] = [
        (b"# encoding: iso-8859-1\n", "'é'", b"'\xe9'"),
        (b"#!/usr/bin/ruby\n# -*- coding: Shift_JIS -*-\n", "'星'", b"'\x90\xaf'"),
        (b"# coding: Windows-1252\n", "'€'", b"'\x80'"),
        (b"# encoding: iso-8859-1\n", "'€'", b"1"),
        (b"# encoding: iso-8859-1\n", "'星'", b"1"),
        (b"# encoding: us-ascii\n", "'é'", b"1"),
        (b"# caf\xe9\n", "'é'", b"1"),
    ];
    for (header, replacement, expected) in cases {
        project.write("a.rb", [header, b"1"].concat());
        let reply =
            project.call("rewrite_ruby_file", json!({ "file": "a.rb", "pattern": "int", "replacement": replacement }));
        assert_eq!(fs::read(project.path("a.rb")).unwrap(), [header, expected].concat(), "{reply}");
        let is_explained = reply["skipped"][0]["reason"].as_str().is_some_and(|reason| reason.contains("encoding"));
        assert!(is_explained || reply["diff"][0]["after"] == replacement, "{reply}");
    }
}
