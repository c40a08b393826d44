//! Searching a project: files, pages and scopes.

use std::io::{BufRead, BufReader, Write};

use serde_json::{Value, json};

use super::{Project, column, reply, request};

const MODELS: &str = "\
class User
  def name = 1
  class Profile
    def name = 2
  end
  class << self
    def name = 3
  end
end
module Admin
  class User
    def self.name = 4
  end
  class ::Guest
    def name = 5
  end
end
class Admin::User
  private def name = 6
end
Point = Struct.new(:x) do
  def name = 7
end
def name = 8
";

#[test]
fn class_name_is_the_lexical_scope_of_a_method() {
    let project = Project::with(&[("models.rb", MODELS)]);
    let bodies = |method: &str, class: Option<&str>| -> String {
        let found =
            project.call("ruby_method_source", json!({ "method_name": method, "class_name": class, "paths": ["."] }));
        found["matches"].as_array().unwrap().iter().flat_map(|found| found["code"].as_str()?.chars().last()).collect()
    };
    assert_eq!(bodies("name", None), "12345678");
    assert_eq!(bodies("name", Some("User")), "1346");
    assert_eq!(bodies("name", Some("::User")), "13");
    assert_eq!(bodies("name", Some("Admin::User")), "46");
    assert_eq!(bodies("name", Some("Admin::Guest")), "");
    assert_eq!(bodies("name", Some("Point")), "7");
    assert_eq!(bodies("self.name", None), "34");
}

#[test]
fn a_class_is_found_wherever_it_is_opened() {
    let project = Project::with(&[("models.rb", MODELS)]);
    let find = |name: &str| project.call("ruby_class_source", json!({ "class_name": name, "paths": ["models.rb"] }));
    assert_eq!(column(&find("User")["matches"], "scope"), json!(["User", "Admin::User", "Admin::User"]));
    assert_eq!(column(&find("Admin")["matches"], "line_end"), json!([17]));
    let code = "class Profile\n    def name = 2\n  end";
    let profile =
        json!({ "file": "models.rb", "line_start": 3, "line_end": 5, "scope": "User::Profile", "code": code });
    assert_eq!(find("Profile")["matches"], json!([profile]));
    assert!(find("Use")["hint"].as_str().unwrap().contains("No match"));
}

#[test]
fn matches_come_in_pages_in_the_order_of_files_and_lines() {
    let project = Project::with(&[("b/c.rake", "go 3 if go 4"), ("a.rb", "go 1\ngo go(2)"), ("Gemfile", "go 0")]);
    project.write("notes.txt", "go 5");
    project.write(".git/HEAD", "");
    project.write(".gitignore", "vendor");
    project.write("vendor/gem.rb", "go 6");
    let page = |paths: Value, offset: u32| {
        let found = project.call(
            "search_ruby_ast",
            json!({ "pattern": "(send nil :go)", "paths": paths, "offset": offset, "limit": 3 }),
        );
        json!([column(&found["matches"], "code"), found["total"], found["has_more"]])
    };
    assert_eq!(page(json!([".", "a.rb"]), 0), json!([["go 0", "go 1", "go go(2)"], 5, true]));
    assert_eq!(page(json!(["."]), 3), json!([["go 3", "go 4"], 5, false]));
    assert_eq!(page(json!(["notes.txt", "vendor"]), 0), json!([["go 5", "go 6"], 2, false]));
}

#[test]
fn files_are_read_as_editors_save_them_and_a_heredoc_comes_with_its_body() {
    let project = Project::with(&[("bom.rb", "\u{feff}run 'é'\r\nrun <<~SQL\r\n  select 1\r\nSQL\r\ndone\r\n")]);
    project.write("latin.rb", b"# encoding: iso-8859-1\nrun '\xe9'");
    let found = project.call("search_ruby_ast", json!({ "pattern": "(send nil :run)", "paths": ["."] }));
    let code = ["run 'é'", "run <<~SQL\r\n  select 1\r\nSQL", "run 'é'"];
    assert_eq!(column(&found["matches"], "code"), json!(code));
    assert_eq!(column(&found["matches"], "line_end"), json!([1, 4, 2]));
}

#[test]
fn a_file_that_cannot_be_searched_is_named_and_the_others_still_are() {
    let project = Project::with(&[("a_broken.rb", "go\ndef (\n"), ("good.rb", "go")]);
    project.write("b_chain.rb", format!("if {}go then end", "a&&".repeat(1_390_000)));
    project.write("c_nested.rb", "[".repeat(50_000) + &"]".repeat(50_000));
    project.write("d_huge.rb", "#".repeat(5 << 20));
    let found = project.call("search_ruby_ast", json!({ "pattern": "(send nil :go)", "paths": ["."] }));
    assert_eq!(column(&found["matches"], "file"), json!(["good.rb"]));
    for (index, cause) in ["line 2", "2000 levels", "too deep", "4 MiB"].iter().enumerate() {
        assert!(found["skipped"][index]["reason"].as_str().unwrap().contains(cause), "{found}");
    }
}

#[test]
fn a_path_that_is_missing_or_outside_the_root_is_refused() {
    let project = Project::with(&[]);
    for (paths, cause) in [(json!(["app"]), "app does not exist"), (json!([".."]), "outside"), (json!([]), "empty")] {
        project.refuses("search_ruby_ast", json!({ "pattern": "def", "paths": paths }), cause);
    }
    project.merak.run(&["serve", "ruby", "--root", "no-such-folder"], &[]).exits(1).says("no-such-folder");
}

#[test]
fn a_running_server_sees_an_edit_at_once() {
    let project = Project::with(&[]);
    let mut server = project.start("");
    let mut lines = BufReader::new(server.stdout.take().unwrap()).lines();
    for (id, code) in ["def a = 1", "def a = 2"].into_iter().enumerate() {
        project.write("a.rb", code);
        let call = request(id, "ruby_method_source", json!({ "method_name": "a", "paths": ["."] }));
        writeln!(server.stdin.as_mut().unwrap(), "{call}").unwrap();
        let response: Value = serde_json::from_str(&lines.next().unwrap().unwrap()).unwrap();
        assert_eq!(reply(&response["result"])["matches"][0]["code"], code);
    }
    assert!(server.wait().unwrap().success());
}
