use merak_analysis::result_diff::{ResultDiff, between};
use merak_wire::Json;
use serde_json::json;

fn of_texts(old: &str, new: &str) -> ResultDiff {
    let [old, new] = [old, new].map(|text| json!({ "content": [{ "type": "text", "text": text }] }).to_string());
    between(Json::parse(&old).unwrap(), Json::parse(&new).unwrap())
}

fn changed(diff: &ResultDiff) -> Vec<String> {
    let lines = diff.hunks.iter().flat_map(|hunk| &hunk.lines).filter(|line| line.sign != ' ');
    lines.map(|line| format!("{}{}", line.sign, line.parts.join("|").trim_start())).collect()
}

#[test]
fn json_in_text_is_compared_by_value_with_every_digit() {
    let diff = of_texts(r#"{"order":{"id":9007199254740993,"n":1}}"#, r#"{"order": {"id": 9007199254740992, "n": 1}}"#);
    assert_eq!(changed(&diff), ["-id: |9007199254740993|", "+id: |9007199254740992|"]);
    assert_eq!(diff.hunks[0].place, "content › text › order");
}

#[test]
fn an_inserted_line_or_item_moves_nothing_else() {
    assert_eq!(changed(&of_texts("a\nb\nc", "a\nnew\nb\nc")), ["+│new||"]);
    assert_eq!(changed(&of_texts("[1,2,3]", "[0,1,2,3]")), ["+- 0||"]);
}

#[test]
fn a_change_of_line_ends_or_white_space_still_shows() {
    assert_eq!(of_texts("a\nb", "a\r\nb").added, 1);
    assert_eq!(of_texts("[1,2]", "[1, 2]").added, 1);
}

#[test]
fn a_long_line_is_cut_around_its_change() {
    let padding = "é ".repeat(50_000);
    let lines = changed(&of_texts(&format!("{padding}é{padding}"), &format!("{padding}è{padding}")));
    assert!(lines[1].contains("|èé|") && lines[1].len() < 2000, "{}", lines[1]);
}

#[test]
fn what_is_left_out_of_a_long_diff_is_counted() {
    let lines = |word: &str| (0..3000).map(|number| format!("{word} {number}\n")).collect::<String>();
    let diff = of_texts(&lines("old"), &lines("new"));
    assert_eq!((diff.removed, diff.added, changed(&diff).len() + diff.omitted), (3000, 3000, 6000));
    assert!(diff.omitted > 0);
}
