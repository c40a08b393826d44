use merak_compress::{Mode, Transform, compress};

use crate::inputs::{Check, log_lines, pick, standard, time};

fn name(test: usize) -> String {
    let verb = pick(&["loads", "saves", "sorts", "hides", "reports"], test, 1);
    let noun = pick(&["drafts", "errors", "failed_jobs", "totals", "tags", "owners"], test, 2);
    format!("{verb}_{noun}_{}", pick(&["twice", "lazily", "by_date", "for_guests", "offline"], test, 3))
}

/// 500 tests as `pass` prints them, but for one that `fail` prints.
fn run(pass: impl Fn(usize, String) -> String, fail: &str) -> String {
    (0..500).map(|test| if test == 212 { fail.to_owned() } else { pass(test, name(test)) } + "\n").collect()
}

#[test]
fn each_runner_keeps_its_failure_with_file_and_line_and_its_totals() {
    let runs = [
        (
            run(
                |test, name| format!("tests/test_cart.py::test_{name} PASSED [{:3}%]", test / 5),
                "tests/test_cart.py::test_sum FAILED [ 42%]",
            ) + "\n=== FAILURES ===\n___ test_sum ___\n\n    def test_sum():\n>       assert total() == 7\nE       assert 8 == 7\n\n\
                   tests/test_cart.py:31: AssertionError\n=== 1 failed, 499 passed in 2.10s ===\n",
            ["assert 8 == 7", "tests/test_cart.py:31", "1 failed, 499 passed"],
        ),
        (
            run(
                |test, name| format!("{}  {}", if test % 25 == 0 { "Cart\n" } else { "" }, name.replace('_', " ")),
                "  sums (FAILED - 1)",
            ) + "\nFailures:\n\n  1) Cart sums\n     Failure/Error: expect(total).to eq 7\n            got: 8\n     # ./spec/cart_spec.rb:31\n\n\
                   Finished in 2.1 seconds (files took 0.4 seconds to load)\n500 examples, 1 failure\n",
            ["got: 8", "./spec/cart_spec.rb:31", "500 examples, 1 failure"],
        ),
        (
            run(|_, name| format!("test cart::{name} ... ok"), "test cart::sums ... FAILED")
                + "\nfailures:\n\n---- cart::sums stdout ----\nthread 'cart::sums' panicked at src/cart.rs:31:9:\n  left: 8\n right: 7\n\n\
                   test result: FAILED. 499 passed; 1 failed; 0 ignored; finished in 0.02s\n",
            ["left: 8", "src/cart.rs:31:9", "499 passed; 1 failed"],
        ),
        (
            run(
                |_, name| format!("=== RUN   Test_{name}\n--- PASS: Test_{name} (0.00s)"),
                "=== RUN   TestSum\n    cart_test.go:31: got 8, want 7\n--- FAIL: TestSum (0.00s)",
            ) + "FAIL\nFAIL\texample.com/cart\t0.012s\n",
            ["--- FAIL: TestSum", "cart_test.go:31: got 8, want 7", "FAIL\texample.com/cart"],
        ),
        (
            run(|_, name| format!("CartTest#test_{name} = 0.00 s = ."), "CartTest#test_sum = 0.00 s = F")
                + "\n  1) Failure:\nCartTest#test_sum [test/cart_test.rb:31]:\nExpected: 7\n  Actual: 8\n\n500 runs, 500 assertions, 1 failures, 0 errors, 0 skips\n",
            ["Actual: 8", "test/cart_test.rb:31", "500 runs, 500 assertions, 1 failures"],
        ),
        (
            run(
                |_, name| format!(" \x1b[32m✓\x1b[39m cart.test.js > {name} 1ms"),
                " \x1b[31m×\x1b[39m cart.test.js > sums 4ms",
            ) + "\n FAIL  cart.test.js > sums\nAssertionError: expected 8 to be 7\n ❯ cart.test.js:31:9\n\n      Tests  1 failed | 499 passed (500)\n",
            ["expected 8 to be 7", "cart.test.js:31:9", "1 failed | 499 passed"],
        ),
    ];
    for (text, wanted) in runs {
        for text in [text.replace('\n', "\r\n"), text] {
            let result = standard(&text).saves(90.0).keeps(&wanted).lacks("lazily");
            assert_eq!(result.transform, Transform::TestOutput);
            assert!(compress(&text, Mode::Budget(130)).keeps(&wanted[1..]).tokens <= 130);
        }
    }
}

#[test]
fn a_log_folds_its_repeats_and_keeps_what_happened_once() {
    let mut lines = log_lines(1000);
    for row in (100..200).step_by(10) {
        lines[row] = format!("{} WARN job {row} is slow", time(row));
        lines[row + 1] = format!("{} ERROR mail server gave up after {row}ms", time(row));
        lines[row + 2] = format!("{} ERROR order {row} was not charged", time(row));
        lines[row + 3] =
            format!("{} INFO user {} signed in", time(row), char::from(b'a' + (row / 10) as u8).to_string().repeat(3));
    }
    lines[300] = format!("{} WARN certificate expires soon", time(300));
    lines[400] = format!("{} INFO became the leader", time(400));
    lines[500] = format!("{} INFO GET /orders/1 200 in 9000ms", time(500));
    lines[600] = format!(
        "{} ERROR job died\nKeyError: 'sku'\n  at price (src/job.js:12:3)\n  at run (node:internal/x:1:1)",
        time(600)
    );
    let text = lines.join("\n");
    let wanted = [
        "job 100 is slow [×10 alike]",
        "gave up after 100ms [×10 alike, last on line 192]",
        "order 150 was not charged",
        "signed in [×10 alike]",
        "certificate expires soon",
        "became the leader",
        "in 9000ms",
        "KeyError: 'sku'\n  at price (src/job.js:12:3)",
        &time(999),
    ];
    assert_eq!(standard(&text).saves(94.0).keeps(&wanted).lacks("node:internal").omitted.errors, 0);

    let tight = compress(&text, Mode::Budget(150)).keeps(&["mail server"]).lacks("certificate");
    let shown = tight.text.lines().filter(|line| line.contains("ERROR") || line.contains("KeyError")).count();
    assert_eq!(shown + 9 + tight.omitted.errors, 22, "{}", tight.text);
}

#[test]
fn a_tight_budget_keeps_a_traceback_s_message_and_innermost_place() {
    let frames: String =
        (0..9).map(|depth| format!("  File \"layer{depth}.py\", line 7, in call\n    next()\n")).collect();
    let text = format!("{}\nTraceback (most recent call last):\n{frames}KeyError: 'sku'\n", log_lines(50).join("\n"));
    let result = compress(&text, Mode::Budget(65)).keeps(&["KeyError: 'sku'", "layer8.py"]).lacks("layer4.py");
    assert_eq!(result.omitted.errors, 0);
}

#[test]
fn access_logs_and_bare_reports_are_logs_too() {
    let request = |row: usize| {
        let status = if row == 77 { 502 } else { 200 };
        format!(
            "10.0.0.{} - - [02/Mar/2026:10:00:{:02} +0000] \"GET /cart HTTP/1.1\" {status} {row}\n",
            row % 200,
            row % 60
        )
    };
    standard(&(0..300).map(request).collect::<String>()).saves(90.0).keeps(&["502 77"]);
    let report =
        |row| if row == 77 { "Batch 77 failed: no space\n".into() } else { format!("Copied batch {row} of 300\n") };
    standard(&(0..300).map(report).collect::<String>()).saves(90.0).keeps(&["Batch 77 failed"]);
}

#[test]
fn loggers_are_known_by_their_many_stamps() {
    let stamps = [
        "03-02 10:MM:SS.120  1702  2395 D Sync: ",
        "260302 10MMSS 148 INFO sync.Worker: ",
        "- 177244MMSS 2026.03.02 R02-M1 RAS KERNEL INFO ",
        "api.log.1 2026-03-02 10:MM:SS.008 2574 INFO sync ",
        "2026-03-02 10:MM:SS, Info      CBS    ",
        "2026-03-02T10:MM:SS.120Z info: ",
        "[10:MM:SS INF] ",
        "[Mon Mar 02 10:MM:SS 2026] [notice] ",
        "Mar  2 10:MM:SS web-1 syncd[4MMSS]: ",
        "2026-03-02T10:MM:SS+00:00 web-1 syncd[4MMSS]: ",
    ];
    for stamp in stamps {
        let line = |row: usize| {
            let stamp = stamp.replace("MM", &format!("{:02}", row / 60)).replace("SS", &format!("{:02}", row % 60));
            let message =
                if row == 77 { "took over the lease".into() } else { format!("spoke to 10.0.0.{}", row % 200) };
            format!("{stamp}{message}\n")
        };
        standard(&(0..300).map(line).collect::<String>()).saves(95.0).keeps(&["took over the lease", "[×299 alike]"]);
    }
}

#[test]
fn a_build_after_an_installation_keeps_what_was_installed_and_what_went_wrong() {
    let each = |line: &dyn Fn(usize) -> String| (0..60).map(line).collect::<String>();
    let unpacking = each(&|n| {
        format!(
            "Selecting previously unselected package lib{n}.\r\n(Reading database ... \r(Reading database ... 5%\r\n\
             Preparing to unpack .../lib{n}_1.{n}_amd64.deb ...\r\nUnpacking lib{n} (1.{n}) ...\r\n"
        )
    });
    let installation = format!(
        "{unpacking}Unpacking curl (8.1) over (7.9) ...\nUnpacking stuck (0.1) ...\n{}Created symlink /etc/x\n",
        each(&|n| format!("Setting up lib{n} (1.{n}) ...\r\n"))
    );
    let build =
        each(&|n| format!("   Compiling crate{n} v0.{n}.0\n")) + "error[E0308]: mismatched types\n --> src/a.rs:3:9\n";
    for text in [installation.clone(), installation + &build] {
        let result = standard(&text).saves(70.0).keeps(&["(8.1) over (7.9)", "Unpacking stuck", "Created symlink"]);
        assert!((0..60).all(|n| result.text.contains(&format!("Setting up lib{n} (1.{n})"))));
        assert_eq!((result.transform, result.text.contains("src/a.rs:3:9")), (Transform::Log, text.contains("E0308")));
    }
}

#[test]
fn a_rails_log_keeps_each_test_s_name_each_kind_of_query_and_the_exception() {
    let test = |n: usize| {
        let outcome = match n {
            30 => {
                "Completed 500 Internal Server Error in 9ms\nKeyError (key not found: :sku):\napp/models/star.rb:7:in `sku'"
            }
            _ => "Completed 201 Created in 3ms (Views: 0.5ms | ActiveRecord: 0.4ms | Allocations: 937)",
        };
        format!(
            "  \x1b[1m\x1b[36mTRANSACTION (0.1ms)\x1b[0m  begin transaction\n-----\nStarsTest: test_case_{n}\n-----\n\
             Started POST \"/stars\" for 127.0.0.1 at 2026-03-02 10:00:{n:02} +0000\nProcessing by StarsController#create as HTML\n  \
             Star Load (0.{n}ms)  SELECT \"stars\".* FROM \"stars\" WHERE \"id\" = ?  [[\"id\", {n}]]\n{outcome}\n  \
             TRANSACTION (0.1ms)  rollback transaction\n"
        )
    };
    let wanted = ["test_case_30", "test_case_31", "Star Load", "Completed 500", "key not found: :sku", "star.rb:7"];
    standard(&(0..60).map(test).collect::<String>()).saves(80.0).keeps(&wanted);
}

#[test]
fn lossless_mode_folds_only_runs_of_one_line() {
    let text = log_lines(20).join("\n") + "\n" + &"WARN pool is nearly exhausted\n".repeat(50);
    let result = compress(&text, Mode::Lossless);
    let folded = log_lines(20).join("\n") + "\nWARN pool is nearly exhausted\n… the same line 49 more times\n";
    assert_eq!((&*result.text, result.omitted.is_empty()), (folded.as_str(), true));
}

#[test]
fn code_search_results_and_prose_pass_through_whatever_the_budget() {
    let each = |line: &dyn Fn(usize) -> String| (0..200).map(|row| line(row) + "\n").collect::<String>();
    let log = log_lines(200);
    let texts = [
        include_str!("../../src/log/line.rs").into(),
        include_str!("logs.rs").into(),
        each(&|row| format!("def handler_{row}(event):\n    log.error(\"failed\")\n    return {row}\n")),
        each(&|row| format!("ERROR = {row}")),
        each(&|row| format!("INSERT INTO tags VALUES ({row}, 'x')")),
        each(&|row| format!("src/job.py:{row}:    raise TimeoutError(\"lease\")")),
        each(&|row| format!("logs/app.log:{}", log[row])),
        each(&|row| format!("{row}:{}", log[row])),
        each(&|row| format!("out/run.txt:{row}:test cart::sums ... ok")),
        each(&|row| format!("{},{row},ok", time(row))),
        each(&|row| format!("Paragraph {row} explains why the first attempt failed.")),
        format!("@@ -1,200 +1,200 @@\n{}", each(&|row| format!(" {}", log[row]))),
        format!("# Logs\n\nThey look like this:\n\n```\n{}```\n", each(&|row| log[row].clone())),
    ];
    for text in &texts {
        for mode in [Mode::Lossless, Mode::Standard, Mode::Budget(50)] {
            let result = compress(text, mode);
            assert!(result.text == *text, "{mode:?} changed {text:.200} to {:.400}", result.text);
            assert_eq!(result.is_over_budget, mode == Mode::Budget(50));
        }
    }
}

#[test]
fn one_odd_line_among_a_hundred_routine_ones_stays() {
    for (routine, odd) in [
        ("GET /a -> 200", "GET /a -> 503"),
        ("GET /a -> 200", "GET /a -> 302"),
        ("GET /a 200", "GET /a 302"),
        ("INFO request done code=200", "INFO request done code=500"),
        ("INFO Completed 200 in 12ms", "INFO Completed 500 in 12ms"),
        ("INFO GET https://example.com/a returned 200", "INFO GET https://example.com/a returned 503"),
        ("INFO job finished exit_code=0", "INFO job finished exit_code=137"),
        ("INFO job exited with status 0", "INFO job exited with status 1"),
        ("INFO batch done errors=1", "INFO batch done errors=900"),
        ("INFO request served", "ERROR 5000 writes dropped; restarting pool ... ok"),
        ("INFO request served", "ERROR test payment_check: expected FAILED but got PASSED"),
        ("INFO query done duration_ms=10", "INFO query done duration_ms=30000"),
        ("INFO query done in 2 seconds", "INFO query done in 900 seconds"),
        ("INFO GET /a db_ms=1 served in 10ms", "INFO GET /a db_ms=1 served in 30000ms"),
        ("INFO query done in 900us", "INFO query done in 2s"),
    ] {
        let line = |at| format!("2026-05-01T10:00:00Z {}\n", if at == 33 { odd } else { routine });
        let log: String = (0..100).map(line).collect();
        let compressed = compress(&log, Mode::Standard).text;
        assert!(compressed.contains(odd) && compressed.lines().count() < 10, "{compressed}");
    }
}

#[test]
fn every_slow_entry_stays() {
    let line =
        |at| format!("2026-05-01T10:00:00Z INFO query {at} done in {}ms\n", if at % 15 == 7 { 30_000 } else { 10 });
    let log: String = (0..100).map(line).collect();
    let compressed = compress(&log, Mode::Standard).text;
    assert_eq!(compressed.matches("30000").count(), 7, "{compressed}");
}

#[test]
fn what_a_failure_quotes_or_prints_stays_though_it_reads_like_a_pass() {
    let pytest = run(
        |_, name| format!("tests/test_job.py::test_{name} PASSED"),
        "tests/test_job.py::test_state FAILED",
    ) + "=== FAILURES ===\n___ test_state ___\n\n>       assert job.status == PASSED\nE       assert 8 == 7\n=== 1 failed, 499 passed in 2.10s ===\n";
    let cargo = run(|_, name| format!("test job::{name} ... ok"), "test job::runs ... FAILED")
        + "\nfailures:\n\n---- job::runs stdout ----\ntest inner ... ok\n\nfailures:\n    job::runs\n\ntest result: FAILED. 499 passed; 1 failed\n";
    let rspec = run(|_, name| format!("  {}", name.replace('_', " ")), "{\n  \"total\": 41.99\n}\n  sums (FAILED - 1)")
        + "\nFailures:\n\n  1) sums\n\nFinished in 2.1 seconds\n500 examples, 1 failure\n";
    for (text, kept) in
        [(pytest, "job.status == PASSED"), (cargo, "test inner ... ok"), (rspec, "{\n  \"total\": 41.99\n}")]
    {
        let compressed = compress(&text, Mode::Standard).text;
        assert!(compressed.contains(kept) && compressed.lines().count() < 30, "{compressed}");
    }
}

#[test]
fn indented_prose_that_a_failing_example_prints_is_no_pass() {
    for printed in [
        "  the cart had three items",
        "  the cart had three items\n  and no owner",
        "    the cart had three items",
        "    the cart had\n      three items\n    and no owner",
        "   the cart had three items",
    ] {
        let listing =
            run(|_, name| format!("  {}", name.replace('_', " ")), &format!("{printed}\n  sums (FAILED - 1)"));
        let text =
            format!("Cart\n{listing}\nFailures:\n\n  1) sums\n\nFinished in 2.1 seconds\n500 examples, 1 failure\n");
        let compressed = compress(&text, Mode::Standard).text;
        assert!(compressed.contains(printed) && compressed.lines().count() < 20, "{compressed}");
    }
}

#[test]
fn a_counter_a_long_code_and_a_common_delay_still_fold() {
    let messages: [&dyn Fn(usize) -> String; 4] = [
        &|at| format!("GET /users/{at} 200"),
        &|at| format!("Completed {at} of 900 jobs"),
        &|at| format!("sent verification code {}", 100_000 + at * 37),
        &|at| format!("query done in {}ms", if at % 5 < 2 { 40 + at % 30 } else { 1 }),
    ];
    for message in messages {
        let log: String = (0..900).map(|at| format!("2026-05-01T10:00:00Z INFO {}\n", message(at))).collect();
        standard(&log).saves(95.0);
    }
}
