use merak_compress::{Mode, Transform, compress};
use serde_json::{Value, json};

use crate::inputs::{Check, events, log_lines, noise, people, pretty, standard, time};
use crate::reader::read_back;

#[test]
fn repetitive_events_keep_their_ends_and_the_error_whole_and_say_what_went() {
    let mut rows = events(100);
    rows[41]["level"] = "FATAL".into();
    rows[41]["message"] = "Disk /dev/sdb1 is full, 12 jobs lost".into();
    let text = pretty(rows.clone());
    let row = &rows[41];
    let (worker, trace) = (row["worker"].as_str().unwrap(), row["trace"].as_str().unwrap());
    let whole =
        format!("{},FATAL,{worker},\"Disk /dev/sdb1 is full, 12 jobs lost\",{trace},{}\n", time(41), row["took_ms"]);
    let result = standard(&text).saves(90.0).keeps(&[&whole, &time(0), &time(99), "… 39 rows\n", "level INFO ×95"]);
    assert!(result.text.ends_with(&format!("[Left out 95 rows. Original: headroom_retrieve hash={}]", result.hash)));
}

#[test]
fn different_things_all_stay_until_a_budget_says_otherwise() {
    for count in [1000, 5000] {
        let rows = Value::from(people(count));
        let text = rows.to_string().replace(",\"", ", \"").replace("\":", "\": ");
        let result = standard(&text).saves(50.0);
        assert_eq!((read_back(&result.text), result.omitted.is_empty()), (rows, true));

        let budget = result.original_tokens / 10;
        let tight = compress(&text, Mode::Budget(budget)).keeps(&["\n1,", &format!("\n{count},"), "hours 0 to 399"]);
        assert!(tight.tokens <= budget && tight.tokens > budget - 40, "{} of {budget}", tight.tokens);
    }
    let numbered: Vec<_> = (0..200).map(|id| json!({ "id": id, "name": format!("User {id}") })).collect();
    assert!(standard(&pretty(numbered)).omitted.is_empty());
    assert!(standard(&pretty((0..200).map(|id| format!("order-{id}")).collect::<Vec<_>>())).omitted.is_empty());
}

#[test]
fn outliers_rare_values_rare_keys_and_change_points_stay() {
    let reading = |row: usize| {
        let took = if row < 300 { 20 } else { 70 } + noise(row, 1) % 5;
        json!({ "n": format!("r{row}"), "status": "ok", "took_ms": took, "zone": (["east", "west"][noise(row, 2) % 2]), "build": if row < 450 { "a" } else { "b" } })
    };
    let mut rows: Vec<_> = (0..600).map(reading).collect();
    // Within the range of the whole series, but far from its neighbours.
    rows[100]["took_ms"] = 60.into();
    rows[150]["zone"] = "north".into();
    rows[200]["retried"] = true.into();
    rows[250].as_object_mut().unwrap().remove("zone");
    rows[500]["took_ms"] = Value::Null;
    let wanted = ["r100,", "r150,", "r200,", "r250,", "r299,", "r300,", "r449,", "r450,", "r500,"];
    standard(&pretty(rows)).saves(95.0).keeps(&wanted);
}

#[test]
fn errors_are_known_by_their_keys_too() {
    let faults =
        [json!({ "status": 503 }), json!({ "ok": false }), json!({ "error": { "code": 7 } }), json!({ "exitCode": 2 })];
    for fault in faults {
        let row = |row: usize| {
            let mut value = json!({ "n": format!("r{row}"), "status": 200, "ok": true, "error": null, "exitCode": 0 });
            if row % 10 == 5 {
                value.as_object_mut().unwrap().extend(fault.as_object().unwrap().clone());
            }
            value
        };
        let text = pretty((0..300).map(row).collect::<Vec<_>>());
        let result = standard(&text).lacks("r104");
        assert!((5..300).step_by(10).all(|row| result.text.contains(&format!("r{row},"))), "{fault}: {}", result.text);
    }
}

#[test]
fn a_budget_drops_errors_last_and_counts_those_that_it_drops() {
    let mut rows = events(400);
    for row in (10..400).step_by(10) {
        rows[row]["message"] = "Upload failed".into();
    }
    rows[395]["message"] = "Upload failed: quota".into();
    let text = pretty(rows);
    for budget in [1, 30, 100, 400, 1000, 1700, 5000] {
        let result = compress(&text, Mode::Budget(budget));
        let rows: Vec<_> = result.text.lines().filter(|line| line.starts_with("2026")).collect();
        let errors = rows.iter().filter(|row| row.contains("failed")).count();
        assert_eq!(errors + result.omitted.errors, 40, "{}", result.text);
        assert_eq!(result.is_over_budget, result.tokens > budget);
        assert!(budget < 100 || !result.is_over_budget);
        if errors < 40 {
            assert_eq!(errors, rows.len(), "{}", result.text);
            let result = result.keeps(&[&format!("including {} error", 40 - errors)]);
            assert!(budget < 400 || result.text.contains("quota"), "a new kind of error outranks a repeated one");
        }
    }
}

#[test]
fn records_are_found_wherever_they_lie() {
    let mut rows = events(200);
    rows[120]["message"] = "Lease refused".into();
    let lines: Vec<_> = rows.iter().map(Value::to_string).collect();
    let forms = [
        pretty(json!({ "data": { "page": 1, "items": rows } })),
        pretty(json!([{ "host": "a", "events": rows }, { "host": "b", "events": events(50) }])),
        pretty(json!({ "content": pretty(rows.clone()) })),
        format!("Found 200 events:\n\n```json\n{}\n```\n", pretty(rows.clone())),
        format!("\u{feff}{}\r\n", lines.join("\r\n")),
        format!("listening on 8080\n{}\n{{\"at\":\"2026", lines.join("\n")),
        rows.iter().cloned().map(pretty).collect::<Vec<_>>().join("\n"),
        pretty(rows.iter().map(|row| row.as_object().unwrap().values().cloned().collect()).collect::<Vec<Value>>()),
    ];
    for text in forms {
        assert_eq!(standard(&text).saves(88.0).keeps(&["Lease refused", &time(120)]).transform, Transform::Table);
    }
    let output = json!({ "exit": 0, "stdout": log_lines(300).join("\n") + "\n2026-03-02T01:00:00Z ERROR no lease" });
    standard(&pretty(output)).saves(90.0).keeps(&["ERROR no lease"]);
}

#[test]
fn numbers_keep_their_digits_and_repeated_keys_both_values() {
    let rows: Vec<_> = (0..9)
        .map(|row| format!(r#"{{ "id": 900719925474099312345678{row}, "price": {row}.10, "e": 1E+{row} }}"#))
        .collect();
    standard(&format!("[{}]", rows.join(", "))).keeps(&["9007199254740993123456783,3.10,1E+3\n"]);
    let repeated = format!("[{}]", [r#"{ "a": 1, "a": 2, "s": "\ud83d" }"#; 6].join(", "));
    standard(&repeated).keeps(&[r#"{"a":1,"a":2,"s":"\ud83d"}"#]);
}

#[test]
fn a_budget_shortens_long_strings_before_it_drops_rows() {
    let issue =
        |id| json!({ "title": format!("Issue {id}"), "body": format!("{id} {}", "Steps to see it. ".repeat(100)) });
    let text = pretty((0..20).map(issue).collect::<Vec<_>>());
    let result = compress(&text, Mode::Budget(2000)).keeps(&["Issue 10,", "characters of long strings"]);
    assert!(result.omitted.rows == 0 && result.tokens <= 2000);
}

#[test]
fn broken_or_too_deep_json_is_left_alone() {
    let whole = pretty(events(100));
    for text in [&whole[..whole.len() / 2], &format!("{}{}", "[ ".repeat(5000), "] ".repeat(5000)), "", "[]"] {
        assert_eq!(standard(text).text, text);
    }
    let note = standard(&whole.replacen("\"INFO\"", "NaN", 1)).note();
    assert!(note.contains("cannot be read as JSON") && note.contains("line 4"), "{note}");
}
