//! The latest lines of an app's console. All of them are in the capture.

use std::collections::VecDeque;

use merak_wire::Json;
use merak_wire::text::clip;
use serde::Serialize;
use ts_rs::TS;

use super::diagnosis;

const KEPT_LINES: usize = 500;
const LONGEST_LINE: usize = 8000;

merak_wire::named_enum! {
    ConsoleLevel {
        Debug = "debug",
        Info = "info",
        Warning = "warning",
        Error = "error",
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct ConsoleLine {
    pub level: ConsoleLevel,
    pub text: String,
    /// The side-by-side copy that it is from.
    copy: Option<String>,
    /// How often in a row it came.
    pub count: usize,
}

#[derive(Debug, Clone, Copy, Default, Serialize, TS)]
pub struct ConsoleTally {
    lines: usize,
    errors: usize,
}

#[derive(Default)]
pub struct Console {
    lines: VecDeque<ConsoleLine>,
    pub tally: ConsoleTally,
}

impl Console {
    pub fn push(&mut self, line: ConsoleLine) {
        self.tally.lines += 1;
        self.tally.errors += usize::from(line.level == ConsoleLevel::Error);
        match self.lines.back_mut() {
            Some(last) if (last.level, &last.text, &last.copy) == (line.level, &line.text, &line.copy) => {
                last.count += 1;
            }
            _ => self.lines.push_back(line),
        }
        self.lines.drain(..self.lines.len().saturating_sub(KEPT_LINES));
    }

    pub fn lines(&self) -> Vec<ConsoleLine> {
        self.lines.iter().cloned().collect()
    }
}

impl ConsoleLine {
    /// Nothing unless a browser would show this notification in its console.
    pub(super) fn of(
        method: &str,
        params: Json<'_>,
        copy: Option<&String>,
        mask: &dyn Fn(&str) -> String,
    ) -> Option<Self> {
        let said = |key| params.get(key).map(Json::plain).unwrap_or_default();
        let (level, text) = match method {
            "app/console" | "notifications/message" => (level_named(&said("level")), said("data")),
            "app/exception" => (ConsoleLevel::Error, format!("{}\n{}", said("message"), said("stack"))),
            "app/load-error" => (ConsoleLevel::Error, format!("{} did not load", said("url"))),
            "app/violation" if diagnosis::is_about_eval(params) => {
                (ConsoleLevel::Debug, "eval was blocked. That is harmless where a library only tests for it.".into())
            }
            "app/violation" => (ConsoleLevel::Error, format!("{} blocked {}", said("directive"), said("blocked"))),
            _ => return None,
        };
        Some(Self { level, text: clip(mask(&text).trim_end(), LONGEST_LINE).into(), copy: copy.cloned(), count: 1 })
    }
}

/// MCP has more levels than a console.
fn level_named(name: &str) -> ConsoleLevel {
    match name {
        "critical" | "alert" | "emergency" => ConsoleLevel::Error,
        _ => name.parse().unwrap_or(ConsoleLevel::Info),
    }
}
