//! Without a budget, only routine events are left out.

use merak_compress::{Mode, compress};
use serde_json::{Value, json};

use crate::inputs::{Check, events, noise, pick, pretty, standard, time};
use crate::reader::{read_back, read_back_lines};

fn fraction(row: usize) -> f64 {
    (1000 + noise(row, 1) % 900) as f64 / 10.0
}

fn lines(line: impl Fn(usize) -> String) -> String {
    (0..200).map(|row| line(row) + "\n").collect()
}

#[test]
fn records_of_data_become_a_table_with_every_row() {
    let site = |row| pick(&["Morris", "Duluth", "Waseca"], row, 2);
    let shapes: [&dyn Fn(usize) -> Value; 31] = [
        &|row| json!({ "yield": fraction(row), "year": 1931 + row % 2, "site": site(row) }),
        &|row| json!({ "date": time(row), "price": fraction(row) }),
        &|row| json!({ "date": time(row), "weather": pick(&["rain", "sun"], row, 1) }),
        &|row| json!({ "at": time(row), "status": "ok", "temperature": noise(row, 1) % 5 }),
        &|row| json!({ "at": time(row), "status": 200, "count": noise(row, 1) % 90 }),
        &|row| json!({ "id": row, "status": "succeeded", "charged": format!("${}", row + 5) }),
        &|row| json!({ "id": row, "status": "success", "version": format!("1.{}.0", row / 8) }),
        &|row| json!({ "id": row, "conclusion": "success", "headSha": format!("{:08x}", noise(row, 1)) }),
        &|row| json!({ "id": row, "status": "healthy", "name": format!("web-{row}") }),
        &|row| json!({ "package": format!("lib{row}"), "status": "ok" }),
        &|row| json!({ "date": time(row), "status": "ok", "p99_ms": fraction(row) }),
        &|row| json!({ "id": row, "status": "ok", "samples": [row, row + 1] }),
        &|row| json!({ "at": time(row), "level": "info", "msg": "reading", "humidity": noise(row, 1) % 90 }),
        &|row| json!({ "at": time(row), "level": "INFO", "msg": format!("loss={}", fraction(row)) }),
        &|row| json!({ "student": format!("s{row}"), "result": "pass", "marks": 50 + noise(row, 1) % 50 }),
        &|row| json!({ "level": 10 * (1 + row % 3), "site": site(row) }),
        &|row| json!({ "at": time(row), "status": "ok", "batteryLevel": noise(row, 1) % 90 }),
        &|row| json!({ "id": row, "status": "success", "meter_start": fraction(row), "meter_end": fraction(row + 1) }),
        &|row| json!({ "id": row, "status": "ok", "wind_speed_ms": fraction(row) }),
        &|row| json!({ "id": row, "level": "info", "stock_count": noise(row, 1) % 90 }),
        &|row| json!({ "id": row, "level": "info", "amount": pick(&["$10.00", "$25.00"], row, 1) }),
        &|row| json!({ "id": row, "status": "success", "version": pick(&["1.2.0", "2.0.0"], row, 1) }),
        &|row| json!({ "id": row, "conclusion": "success", "head": format!("e{:07x}", noise(row, 1) % 99_999).repeat(5) }),
        &|row| json!({ "code": 200 + row % 9, "site": site(row) }),
        &|row| json!({ "id": row, "status": "succeeded", "paid": format!("{} CHF", 100 + noise(row, 1) % 900) }),
        &|row| json!({ "id": row, "status": "succeeded", "paid": format!("₹{}", 100 + noise(row, 1) % 900) }),
        &|row| json!({ "id": row, "status": "succeeded", "paid": format!("{},26\u{a0}€", 100 + noise(row, 1) % 900) }),
        &|row| json!({ "id": row, "status": "succeeded", "total": format!("{} doubloons", noise(row, 1) % 900) }),
        &|row| json!({ "id": row, "status": "succeeded", "paid": if row == 77 { json!([12, 30]) } else { json!(noise(row, 1) % 900) } }),
        &|row| json!({ "restaurant": format!("No. {row}"), "name": format!("r{row}"), "inspection_type": "Routine", "result": "Pass" }),
        &|row| json!({ "year_id": 1800 + row, "status": "ok", "sales_us": noise(row, 1) % 900 }),
    ];
    for shape in shapes {
        let rows = Value::from_iter((0..120).map(shape));
        let text = pretty(rows.clone());
        let result = standard(&text).saves(20.0);
        assert!(result.omitted.is_empty(), "{}", result.text);
        assert_eq!(read_back(&result.text), rows);
    }
    let series = Value::from_iter((0..120).map(fraction));
    assert_eq!(read_back(&standard(&pretty(series.clone())).text), series);
}

#[test]
fn among_routine_events_the_rows_with_data_or_another_status_stay() {
    let mut rows = events(400);
    (5..400).step_by(10).for_each(|row| rows[row]["charged"] = fraction(row).into());
    let text = pretty(rows);
    let result = standard(&text).saves(80.0);
    assert!((5..400).step_by(10).all(|row| result.text.contains(&time(row))), "{}", result.text);

    let job = |row: usize| json!({ "at": time(row), "status": if row % 4 == 1 { "pending" } else { "ok" } });
    let text = pretty(Value::from_iter((0..400).map(job)));
    assert_eq!(standard(&text).saves(70.0).text.matches(",pending\n").count(), 100);
}

#[test]
fn dated_lines_and_logged_measurements_all_stay() {
    let subject = |row| pick(&["Update README", "Fix the failing build", "Bump serde", "Drop the DEBUG flag"], row, 1);
    let texts = [
        lines(|row| format!("{} v1.{row}.0", time(row))),
        lines(|row| format!("{} {}", time(row), subject(row))),
        lines(|row| format!("{:07x} {} Merge pull request #{row} from the main branch", noise(row, 1), time(row))),
        lines(|row| format!("{} ACME {}", time(row), 100 + row / 50)),
        lines(|row| format!("{} boiler {} ok", time(row), noise(row, 1) % 90)),
        lines(|row| format!("{} INFO finished epoch {row} of the training run, loss={}", time(row), fraction(row))),
        lines(|row| format!("{} INFO gauges queue_length_now={}", time(row), noise(row, 1) % 900)),
        lines(|row| format!("{} INFO served {} req/s", time(row), noise(row, 1) % 900)),
        lines(|row| format!("{} INFO stock of item A is {}", time(row), noise(row, 1) % 900)),
        lines(|row| format!("{} INFO stock for aisle B {}", time(row), noise(row, 1) % 900)),
        lines(|row| format!("{} INFO the river stands at {}", time(row), noise(row, 1) % 900)),
        lines(|row| format!("{} INFO open tickets: {}", time(row), noise(row, 1) % 900)),
        lines(|row| format!("{} INFO only {} seats left", time(row), noise(row, 1) % 900)),
        lines(|row| format!("{} INFO the freezer is {}", time(row), (row % 9) as i32 - 4)),
        lines(|row| format!("✓ lib{row} 1.{row}.0")),
        lines(|row| format!("pupil{row} {} PASSED", 50 + row / 4)),
        lines(|row| format!("{} INFO quoted ${row}", time(row))),
        lines(|row| format!("{} INFO deployed v2.{row}.1", time(row))),
        lines(|row| format!("{} INFO built commit {:08x}", time(row), noise(row, 1))),
        lines(|row| format!("{} WARN disk is {}% full", time(row), row / 2)),
        lines(|row| format!("Mar  2 10:00:00 shed sensord[81]: fan {}", 3000 + row)),
        lines(|row| format!("Station {row} measured {} litres", noise(row, 1) % 900)),
        lines(|row| format!("2026-03-02 10:00:00 upgrade lib{row}:amd64 1.{row} 2.{row}")),
        lines(|row| format!("2026-03-02 10:00:00 status installed lib{row}:amd64 2.{row}")),
    ];
    for text in &texts {
        let result = standard(text);
        assert!(result.omitted.is_empty(), "{}", result.text);
        assert_eq!(read_back_lines(&result.text), *text);
    }
    standard(&texts[5]).saves(10.0);
    assert!(compress(&texts[0], Mode::Budget(200)).keeps(&["Left out"]).tokens <= 200);
}

#[test]
fn dpkg_s_log_keeps_every_upgrade_and_a_package_that_was_left_half_done() {
    let upgrade = |row: usize| format!("upgrade lib{row}:amd64 1.{row} 2.{row}");
    let text = lines(|row| {
        let states = ["half-installed", "unpacked", "half-configured", "installed"];
        let steps = states[..if row == 77 { 3 } else { 4 }]
            .iter()
            .map(|state| format!("status {state} lib{row}:amd64 2.{row}"));
        [upgrade(row)]
            .into_iter()
            .chain(steps)
            .map(|entry| format!("2026-03-02 10:00:00 {entry}"))
            .collect::<Vec<_>>()
            .join("\n")
    });
    let result = standard(&text).saves(70.0).keeps(&["status half-configured lib77:"]);
    assert!((0..200).all(|row| result.text.contains(&upgrade(row))));
}

#[test]
fn a_failure_s_diff_stays_whole_whatever_it_quotes() {
    let quoted: [&dyn Fn(usize) -> String; 4] = [
        &|row| format!("row {row}: {}", row * 2),
        &|row| format!("test case_{row} ... ok"),
        &|row| format!("INFO job {row} done"),
        &|_| "/app/node_modules/a.js:1".into(),
    ];
    let passes = lines(|row| format!("test cart::case_{row} ... ok"));
    let forms = [
        ("  1) report rows\n     Failure/Error: a_spec.rb:3\n       Diff:\n\n       @@ -1,31 +1,31 @@\n", "       "),
        ("FAIL: test_rows\nAssertionError: a.py:3\n--- expected\n+++ actual\n", ""),
        ("___ test_rows ___\nE   AssertionError\n", "E     "),
    ];
    for (quote, (heading, margin)) in quoted.iter().flat_map(|quote| forms.map(|form| (quote, form))) {
        let diff: String = (0..45).map(|row| format!("{margin}{}{}\n", [' ', '-', '+'][row % 3], quote(row))).collect();
        standard(&format!("{passes}{heading}{diff}\nRan 201 tests in 1.0s\n")).saves(50.0).keeps(&[&diff]);
    }
}

#[test]
fn the_measurements_that_a_test_run_prints_stay() {
    let timings = lines(|row| format!("BenchmarkSort{row}-8   1000   {} ns/op", noise(row, 1) % 9000));
    let passes = lines(|row| format!("=== RUN   Test{row}\n--- PASS: Test{row} (0.00s)"));
    standard(&format!("{passes}{timings}PASS\n")).saves(30.0).keeps(&[&timings]);
}

#[test]
fn every_row_with_a_failing_exit_code_stays_whatever_its_key_begins_with() {
    for key in ["exit_code", "process.exit_code", "lastExitCode"] {
        let row =
            |row| json!({ "ts": row + 1000, "level": "info", "msg": "done", key: if row % 10 == 5 { 137 } else { 0 } });
        let text = pretty((0..200).map(row).collect::<Value>());
        let result = standard(&text).saves(50.0);
        assert_eq!(
            result.text.lines().filter(|line| line.split(',').any(|cell| cell == "137")).count(),
            20,
            "{}",
            result.text
        );
    }
}
