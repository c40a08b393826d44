//! Replies have a size cap, and a way to the rest.

use serde_json::{Value, json};

use super::Project;

const CAP: usize = 32 << 10;

#[track_caller]
fn capped(project: &Project, tool: &str, mut arguments: Value, more: &Value) -> Value {
    arguments.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    let reply = project.call(tool, arguments);
    assert!(reply.to_string().len() <= CAP, "{} bytes", reply.to_string().len());
    reply
}

#[test]
fn pages_and_parts_add_up_to_the_whole_answer() {
    let class = |lines: usize| format!("class Big\n{}end", "  say \"é\\n\"\n".repeat(lines));
    let classes = [class(3), class(3000), class(400), class(400), class(1)];
    let project = Project::with(&[("big.rb", &classes.join("\n"))]);
    let search = json!({ "class_name": "Big", "paths": ["."], "show_ast": true });
    let mut texts: Vec<[String; 2]> = Vec::new();
    let mut next = json!({});
    while next["offset"] != classes.len() {
        let page = capped(&project, "ruby_class_source", search.clone(), &next);
        for (index, found) in page["matches"].as_array().unwrap().iter().enumerate() {
            if index > 0 || next["text_offset"].is_null() {
                texts.push(Default::default());
            }
            let [code, ast] = texts.last_mut().unwrap();
            *code += found["code"].as_str().unwrap();
            *ast += found["ast"].as_str().unwrap();
        }
        let next_page = json!({ "offset": page.get("next_offset").unwrap_or(&page["total"]) });
        next = page["matches"][0].get("rest").cloned().unwrap_or(next_page);
    }
    let whole = project.call(
        "ruby_class_source",
        json!({ "class_name": "Big", "paths": ["."], "show_ast": true, "max_bytes": 1 << 20 }),
    );
    let expected =
        classes.iter().zip(whole["matches"].as_array().unwrap()).map(|(code, found)| json!([code, found["ast"]]));
    assert!(json!(texts) == expected.collect::<Value>());
}

#[test]
fn a_large_rewrite_is_made_whole_and_says_where_its_diff_stops() {
    let project = Project::with(&[("a.rb", &"old(1)\nold(1, 2)\n".repeat(2000))]);
    let rewrite = json!({ "file": "a.rb", "pattern": "(send nil :old $_)", "replacement": r"new(\1)" });
    let reply = capped(&project, "rewrite_ruby_file", rewrite, &json!({}));
    assert!(project.read("a.rb") == "new(1)\nold(1, 2)\n".repeat(2000));
    assert_eq!(reply["skipped_total"], 2000);
    let last_shown = reply["diff"].as_array().unwrap().last().map_or(0, |change| change["line"].as_u64().unwrap());
    assert!(reply["diff_omitted"]["from_line"].as_u64().unwrap() > last_shown, "{reply}");
}
