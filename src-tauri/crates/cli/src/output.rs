//! Writing to a terminal. Text from a server passes through here, and cannot steer it.

use std::borrow::Cow;
use std::io::{self, IsTerminal, Write};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use anstyle::{AnsiColor, Style};
use merak_base::{Failure, FailureCode, Result};
use merak_capture::{Reader, Recorder, describe_gaps};
use merak_wire::text::{counted, printable};
use merak_wire::{Finding, Severity, Side};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

pub const PLAIN: Style = Style::new();
pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const ACCENT: Style = AnsiColor::Cyan.on_default();
pub const WARNING: Style = AnsiColor::Yellow.on_default();
pub const FAULT: Style = AnsiColor::Red.on_default().bold();

/// The first write that failed, which fails the command whatever else comes of it.
static FAILED_WRITE: OnceLock<Failure> = OnceLock::new();
static HAS_NO_READER: AtomicBool = AtomicBool::new(false);

pub fn styled(style: Style, text: &str) -> String {
    format!("{style}{}{style:#}", printable(text))
}

/// Prints text that is safe already. Returns false once there is no point in going on, as after `| head`.
pub fn line(safe: &str) -> bool {
    went_out(writeln!(anstream::stdout(), "{safe}"))
}

/// Takes note of how a write to stdout went. Only a reader that has left is no failure.
pub fn went_out(written: io::Result<()>) -> bool {
    let Err(cause) = written else { return true };
    HAS_NO_READER.store(true, Ordering::Relaxed);
    if cause.kind() != io::ErrorKind::BrokenPipe {
        let _ = FAILED_WRITE.set(Failure::new(FailureCode::Storage, format!("The output cannot be written: {cause}")));
    }
    false
}

/// Whether a write to stdout has failed, so that nothing more will be read.
pub fn has_no_reader() -> bool {
    HAS_NO_READER.load(Ordering::Relaxed)
}

/// Takes note of records that a closed capture could not write.
pub fn note_lost_records(recorder: &Recorder) {
    if let lost @ 1.. = recorder.lost_records() {
        let message =
            format!("{} could not be written to {}", counted(lost as usize, "record"), recorder.path().display());
        let fix = "The server was used all the same. Make room on that disk.";
        let _ = FAILED_WRITE.set(Failure::new(FailureCode::Storage, message).fix(fix));
    }
}

pub fn check_written() -> Result<()> {
    went_out(io::stdout().flush());
    FAILED_WRITE.get().cloned().map_or(Ok(()), Err)
}

/// Says on stderr where a capture that is about to be read lacks traffic.
pub fn warn_of_gaps(reader: &Reader) -> Result<()> {
    if let Some(gaps) = describe_gaps(&reader.gaps()?) {
        warning(&format!("The capture is incomplete. {gaps}"));
    }
    Ok(())
}

pub fn remark(safe: &str) {
    let _ = writeln!(anstream::stderr(), "{safe}");
}

/// Prints JSON byte for byte, unless a terminal would act on it.
pub fn json(text: &str) -> bool {
    let mut stdout = std::io::stdout().lock();
    let text = if stdout.is_terminal() { printable(text) } else { Cow::Borrowed(text) };
    went_out(writeln!(stdout, "{text}"))
}

pub fn warning(text: &str) {
    remark(&format!("{} {}", styled(WARNING, "warning:"), printable(text)));
}

pub fn failure(failure: &Failure) {
    let step = failure.step.as_ref().map(|step| format!("step: {step}"));
    let context: Vec<_> = step.into_iter().chain(failure.side.map(blame)).collect();
    let context = if context.is_empty() { String::new() } else { format!(" ({})", context.join(", ")) };
    remark(&format!("{} {}{}", styled(FAULT, "error:"), printable(&failure.message), styled(DIM, &context)));
    for detail in &failure.detail {
        remark(&format!("  {} {}", styled(DIM, "│"), printable(detail)));
    }
    failure.fix.iter().for_each(|fix| remark(&format!("  {}", styled(DIM, fix))));
}

pub fn style_of(severity: Severity) -> Style {
    match severity {
        Severity::Info => ACCENT,
        Severity::Warning => WARNING,
        Severity::Error => FAULT,
    }
}

/// Replaces the line before it on a terminal, and is left out elsewhere. An empty one clears the line.
pub fn progress(text: &str) {
    if io::stderr().is_terminal() {
        let room = terminal_size::terminal_size_of(io::stderr()).map_or(80, |(width, _)| usize::from(width.0).max(20));
        let _ = write!(
            io::stderr(),
            "\r{:1$}\r",
            fit(&merak_wire::text::excerpt(text.as_bytes(), room), room - 1),
            room - 1
        );
    }
}

pub fn finding(finding: &Finding) {
    let style = style_of(finding.severity);
    let context = styled(DIM, &format!("({}, {})", finding.rule, blame(finding.side)));
    remark(&format!("{} {} {context}", styled(style, &format!("{}:", finding.severity)), printable(&finding.message)));
    remark(&format!("  {}", styled(DIM, &finding.fix)));
}

fn blame(side: Side) -> String {
    format!("at fault: {side}")
}

/// Prints aligned columns under a header. On a terminal the last column is cut to fit.
pub fn table<const COLUMNS: usize>(
    header: [&str; COLUMNS],
    rows: impl IntoIterator<Item = [(Style, String); COLUMNS]>,
) {
    const WIDEST_COLUMN: usize = 48;
    let one_line =
        |(style, text): (Style, String)| (style, printable(&text).split_whitespace().collect::<Vec<_>>().join(" "));
    let header = header.map(|title| (DIM, title.to_owned()));
    let rows: Vec<_> = std::iter::once(header).chain(rows).map(|row| row.map(one_line)).collect();
    let widest = |column: usize| rows.iter().map(|row| row[column].1.width().min(WIDEST_COLUMN)).max().unwrap_or(0);
    let widths: Vec<_> = (0..COLUMNS - 1).map(widest).collect();
    let terminal = terminal_size::terminal_size_of(std::io::stdout()).map(|(width, _)| usize::from(width.0));
    for row in &rows {
        let (mut text, mut used) = (String::new(), 0);
        for ((style, cell), width) in row.iter().zip(&widths) {
            let gap = width.saturating_sub(cell.width()) + 2;
            text += &(styled(*style, cell) + &" ".repeat(gap));
            used += cell.width() + gap;
        }
        let (style, last) = &row[COLUMNS - 1];
        let room = terminal.map_or(usize::MAX, |width| width.saturating_sub(used).max(20));
        if !line((text + &styled(*style, &fit(last, room))).trim_end()) {
            return;
        }
    }
}

fn fit(text: &str, room: usize) -> String {
    if text.width() <= room {
        return text.into();
    }
    let mut used = 0;
    let fits = |character: &char| {
        used += character.width().unwrap_or(0);
        used < room
    };
    text.chars().take_while(fits).chain(['…']).collect()
}

/// "812 B", "31.4 kB".
pub fn size(bytes: u64) -> String {
    match bytes {
        ..1000 => format!("{bytes} B"),
        1000..1_000_000 => format!("{:.1} kB", bytes as f64 / 1e3),
        _ => format!("{:.1} MB", bytes as f64 / 1e6),
    }
}
