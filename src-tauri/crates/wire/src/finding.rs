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
