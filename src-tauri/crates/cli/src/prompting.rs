//! Reading what a person types at a prompt, which may be withdrawn while it waits.

use std::io::Write;
use std::sync::Mutex;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, TryRecvError};
use std::time::Duration;

use merak_client::Question;

use crate::output::{self, BOLD, styled};

const LOOK_FOR_WITHDRAWAL: Duration = Duration::from_millis(50);

/// A read of stdin cannot be stopped, so a withdrawn prompt leaves its read to the next one.
static UNFINISHED_READ: Mutex<Option<Receiver<String>>> = Mutex::new(None);

/// Gives nothing at the end of input, or once the server's `question` is no longer open.
pub fn read_line(prompt: &str, question: Option<&Question>) -> Option<String> {
    let mut unfinished = UNFINISHED_READ.lock().ok()?;
    // A line that is there already was typed for the withdrawn prompt.
    let read = unfinished.take().filter(|read| read.try_recv() == Err(TryRecvError::Empty)).unwrap_or_else(start_read);
    let _ = write!(anstream::stderr(), "{prompt} ");
    while question.is_none_or(Question::is_open) {
        match read.recv_timeout(LOOK_FOR_WITHDRAWAL) {
            Err(RecvTimeoutError::Timeout) => {}
            line => return line.ok(),
        }
    }
    output::remark("");
    *unfinished = Some(read);
    None
}

fn start_read() -> Receiver<String> {
    let (sender, read) = mpsc::channel();
    std::thread::spawn(move || std::io::stdin().lines().next().and_then(|line| sender.send(line.ok()?).ok()));
    read
}

/// The option that the typed letters begin. A bare Enter picks the first.
pub fn choose(options: &[&'static str], question: Option<&Question>) -> Option<&'static str> {
    let prompt = styled(BOLD, &format!("{}? [{}]", options.join(", "), options[0]));
    loop {
        let typed = read_line(&prompt, question)?.trim().to_lowercase();
        if let Some(option) = options.iter().find(|option| option.starts_with(&typed)) {
            return Some(option);
        }
    }
}
