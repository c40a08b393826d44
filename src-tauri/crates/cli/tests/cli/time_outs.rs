//! Time limits and cancellation.

use crate::support::{Merak, faulty};

#[test]
fn progress_extends_the_idle_limit() {
    // The tool reports every 300 ms and answers after 4.5 s.
    Merak::new().run(&["call", "slow", "--timeout", "3"], &faulty(&[])).ok().prints("finished").says("progress 15");
}

#[test]
fn the_total_limit_ends_progress_that_never_does() {
    let run = Merak::new().run(&["call", "endless", "--total-timeout", "4"], &faulty(&[]));
    run.exits(1).says("progress 1").says("tools/call endless reached the total limit of 4 s");
}

#[test]
fn silence_times_out_and_names_what_was_pending() {
    Merak::new()
        .run(&["list", "tools", "--timeout", "1"], &faulty(&["mute"]))
        .exits(1)
        .says("initialize had no answer");
    let stuck = Merak::new().run(&["call", "unterminated", "--timeout", "4"], &faulty(&[]));
    stuck.exits(1).says("no line end").says("pending: tools/call unterminated");
}

#[cfg(unix)]
#[test]
fn a_cancelled_call_tells_the_server_and_its_late_reply_is_labelled() {
    let merak = Merak::new();
    let child = merak.command(&["call", "late"], &faulty(&[])).spawn().unwrap();
    crate::support::eventually("the call is pending", || {
        merak.run(&["log", "last"], &[]).stdout.contains("tools/call")
    });
    crate::support::signal(&child, "INT");
    assert_eq!(child.wait_with_output().unwrap().status.code(), Some(130));
    assert_eq!(merak.rows("method:notifications/cancelled is:out").len(), 1);
    let late = merak.rows("is:late");
    assert!(late.len() == 1 && late[0].contains("late reply · too late"), "{late:?}");
}
