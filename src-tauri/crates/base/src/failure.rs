use merak_wire::Side;
use serde::Serialize;
use ts_rs::TS;

pub type Result<T> = std::result::Result<T, Failure>;

/// Why something could not be done, told for the person who has to mend it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS, thiserror::Error)]
#[error("{message}")]
pub struct Failure {
    pub code: FailureCode,
    pub message: String,
    pub side: Option<Side>,
    pub fix: Option<String>,
    /// The step of connecting that failed.
    pub step: Option<String>,
    /// How the server's process ended.
    pub exit: Option<String>,
    /// The last stderr lines, an HTTP body or the folders searched.
    pub detail: Vec<String>,
    /// Where in the given text the fault is, in UTF-16 units.
    pub position: Option<usize>,
    #[serde(skip)]
    pub http_status: Option<u16>,
}

merak_wire::named_enum! {
    FailureCode {
        Usage = "usage",
        NotFound = "notFound",
        Storage = "storage",
        Spawn = "spawn",
        Unreachable = "unreachable",
        AuthRequired = "authRequired",
        Http = "http",
        Protocol = "protocol",
        /// The server answered with a JSON-RPC error.
        Rpc = "rpc",
        Crashed = "crashed",
        TimedOut = "timedOut",
        Cancelled = "cancelled",
        Closed = "closed",
        TooLarge = "tooLarge",
        Internal = "internal",
    }
}

impl Failure {
    pub fn new(code: FailureCode, message: impl Into<String>) -> Self {
        let side = match code {
            FailureCode::Spawn => Some(Side::Setup),
            FailureCode::Unreachable => Some(Side::Network),
            FailureCode::Protocol | FailureCode::Crashed | FailureCode::TimedOut => Some(Side::Server),
            FailureCode::Internal => Some(Side::Merak),
            _ => None,
        };
        Self {
            code,
            message: message.into(),
            side,
            fix: None,
            step: None,
            exit: None,
            detail: Vec::new(),
            position: None,
            http_status: None,
        }
    }

    /// For a report, which may be all that is left of a run.
    pub fn with_detail_lines(&self) -> String {
        std::iter::once(&self.message).chain(&self.detail).map(String::as_str).collect::<Vec<_>>().join("\n")
    }

    pub fn usage(message: impl Into<String>) -> Self {
        Self::new(FailureCode::Usage, message)
    }

    pub fn not_found(message: impl Into<String>) -> Self {
        Self::new(FailureCode::NotFound, message)
    }

    pub fn internal(cause: impl std::fmt::Display) -> Self {
        Self::new(FailureCode::Internal, cause.to_string())
    }

    pub fn storage(path: &std::path::Path, cause: impl std::fmt::Display) -> Self {
        Self::new(FailureCode::Storage, format!("{}: {cause}", path.display()))
    }

    /// Whether it comes from the way to the server or from its load, and so says nothing about what was asked.
    pub fn is_inconclusive(&self) -> bool {
        matches!(self.code, FailureCode::Unreachable | FailureCode::AuthRequired)
            || matches!(self.http_status, Some(429 | 502..=504))
    }

    #[must_use]
    pub fn fix(self, fix: impl Into<String>) -> Self {
        Self { fix: Some(fix.into()), ..self }
    }

    #[must_use]
    pub fn side(self, side: Side) -> Self {
        Self { side: Some(side), ..self }
    }

    #[must_use]
    pub fn detail(mut self, lines: impl IntoIterator<Item = String>) -> Self {
        self.detail.extend(lines);
        self
    }
}

impl From<merak_capture::Error> for Failure {
    fn from(error: merak_capture::Error) -> Self {
        let is_missing = matches!(error, merak_capture::Error::Missing(_));
        Self::new(if is_missing { FailureCode::NotFound } else { FailureCode::Storage }, error.to_string())
    }
}

impl From<merak_wire::filter::FilterError> for Failure {
    fn from(error: merak_wire::filter::FilterError) -> Self {
        Self { position: Some(error.position), ..Self::usage(error.message) }
    }
}
