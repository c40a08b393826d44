use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};

use super::*;

const SLEEPING: &str = "echo ready; exec sleep 600";

/// Starts a child that ignores SIGTERM, and one that leaves the process group to run `stray`, which says "ready".
async fn family(stray: &str, remove_at_end: Option<&Path>) -> (Process, BufReader<ChildStdout>) {
    let script = format!("trap '' TERM; sleep 600 & setsid sh -c '{stray}' & wait");
    let program = Program { remove_at_end: remove_at_end.map(Into::into), ..Program::shell(&script) };
    let (process, pipes) = Process::spawn(&program).unwrap();
    let (mut stdout, mut line) = (BufReader::new(pipes.stdout), String::new());
    stdout.read_line(&mut line).await.unwrap();
    assert_eq!(line, "ready\n");
    (process, stdout)
}

/// Every descendant holds the pipe, so it ends only when all are gone.
async fn all_are_gone(mut stdout: BufReader<ChildStdout>) -> bool {
    timeout(Duration::from_secs(60), stdout.read_to_end(&mut Vec::new())).await.is_ok()
}

async fn dropping_ends(stray: &str) -> bool {
    let (process, stdout) = family(stray, None).await;
    drop(process);
    all_are_gone(stdout).await
}

#[tokio::test]
async fn dropping_a_process_ends_its_descendants() {
    assert!(dropping_ends(SLEEPING).await);
}

#[tokio::test]
async fn a_descendant_is_ended_though_it_has_cleared_its_environment() {
    assert!(dropping_ends(&format!("exec env -i sh -c \"{SLEEPING}\"")).await);
}

#[tokio::test]
async fn a_descendant_is_ended_while_it_becomes_another_program() {
    assert!(dropping_ends(&format!("echo ready; exec {} sleep 600", "env ".repeat(500))).await);
}

#[tokio::test]
async fn a_descendant_is_ended_with_the_children_that_it_starts_meanwhile() {
    assert!(dropping_ends("echo ready; for each in $(seq 500); do sleep 600 & done; wait").await);
}

#[tokio::test]
async fn ending_one_process_leaves_another_running() {
    let (_other, mut pipes) = Process::spawn(&Program::new("cat", &[])).unwrap();
    family(SLEEPING, None).await.0.kill().await;
    pipes.stdin.write_all(b"!").await.unwrap();
    assert_eq!(pipes.stdout.read_u8().await.unwrap(), b'!');
}

#[tokio::test]
async fn a_process_that_will_not_leave_is_killed_and_its_file_removed() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let (process, stdout) = family(SLEEPING, Some(file.path())).await;
    assert_eq!(process.end().await.and_then(signal_name).as_deref(), Some("SIGKILL"));
    assert!(!file.path().exists());
    assert!(all_are_gone(stdout).await);
}

#[tokio::test]
async fn a_withheld_variable_is_not_inherited_unless_the_program_sets_it() {
    let seen = async |program: Program| {
        let ((_process, mut pipes), mut text) = (Process::spawn(&program).unwrap(), String::new());
        pipes.stdout.read_to_string(&mut text).await.unwrap();
        text
    };
    let plain = Program::shell("printf %s \"$CARGO_MANIFEST_DIR\"");
    assert_eq!(seen(plain.clone()).await, std::env::var("CARGO_MANIFEST_DIR").unwrap());
    let withheld = Program { withheld_variables: vec!["CARGO_MANIFEST_DIR".into()], ..plain };
    assert_eq!(seen(withheld.clone()).await, "");
    assert_eq!(seen(Program { env: [("CARGO_MANIFEST_DIR".into(), "own".into())].into(), ..withheld }).await, "own");
}
