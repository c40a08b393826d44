use serde::{Deserialize, Serialize};
use ts_rs::TS;

/// Something that went wrong, whose fault it is, and how to mend it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct Finding {
    pub rule: String,
    pub severity: Severity,
    pub side: Side,
    pub message: String,
    pub fix: String,
}

impl Finding {
    pub fn server(severity: Severity, rule: &str, message: impl Into<String>, fix: &str) -> Self {
        Self { rule: rule.into(), severity, side: Side::Server, message: message.into(), fix: fix.into() }
    }

    #[must_use]
    pub fn with_fix(self, fix: impl Into<String>) -> Self {
        Self { fix: fix.into(), ..self }
    }

    #[must_use]
    pub fn blaming(self, side: Side) -> Self {
        Self { side, ..self }
    }
}

crate::named_enum! {
    Severity {
        Info = "info",
        Warning = "warning",
        Error = "error",
    }
}

crate::named_enum! {
    /// Who is at fault.
    Side {
        Server = "server",
        Client = "client",
        Network = "network",
        /// The profile or the machine: a wrong command, folder or address.
        Setup = "setup",
        Merak = "merak",
        App = "app",
    }
}

crate::named_enum! {
    /// What a check came to. Of several outcomes, the last in this order stands for all.
    Outcome {
        NotApplicable = "notApplicable",
        Passed = "passed",
        NotRun = "notRun",
        Failed = "failed",
    }
}

/// What `check` notes in its capture, so that the capture is judged later as it was then.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "camelCase")]
pub enum CheckNote {
    /// What follows is unusual on purpose, and `check` itself judges how the server bears it.
    Probing,
    /// What follows belongs to other connections than the one that is being checked.
    Aside,
    /// What Merak sends from here on is wrong on purpose. The server's answers count as usual.
    Fuzzing,
    /// What follows is ordinary traffic again.
    Finished,
    /// What one probe came to. The note's message is the reason.
    Outcome { rule: String, outcome: Outcome, host: Option<String> },
}
