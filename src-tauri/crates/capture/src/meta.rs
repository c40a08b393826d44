//! What a capture says of itself: whose traffic it holds, and who recorded it.

use merak_wire::ServerId;

merak_wire::named_enum! {
    /// The program that made a capture.
    Source {
        Window = "window",
        Cli = "cli",
        Tap = "tap",
        /// A session of `merak serve inspector`.
        Agent = "agent",
    }
}

impl Source {
    /// Whether an open window lists the server of such a capture beside its own.
    pub fn is_listed_in_window(self) -> bool {
        matches!(self, Self::Tap | Self::Agent)
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Meta {
    pub server_id: ServerId,
    /// What the server was called when the capture began.
    pub server_name: String,
    pub source: Source,
    /// The id of the agent's session, for [`Source::Agent`].
    pub agent_session: Option<String>,
    /// When the program that made it was started, in microseconds. That groups the captures of one window.
    pub program_started: i64,
    pub started: i64,
    pub pinned: bool,
}

impl Meta {
    /// For a capture that begins now, made by a program that has only just started.
    pub fn new(server_id: ServerId, server_name: &str, source: Source) -> Self {
        let (server_name, started) = (server_name.into(), crate::now());
        Self { server_id, server_name, source, agent_session: None, program_started: started, started, pinned: false }
    }

    /// The name to show, which tells a tapped server or an agent's from the user's own: "files (tap)".
    pub fn title(&self) -> String {
        const SHOWN_OF_SESSION: usize = 4;
        match (self.source, &self.agent_session) {
            (Source::Tap, _) => format!("{} (tap)", self.server_name),
            (Source::Agent, Some(session)) => {
                let start = session.floor_char_boundary(session.len().saturating_sub(SHOWN_OF_SESSION));
                format!("{} (agent {})", self.server_name, &session[start..])
            }
            _ => self.server_name.clone(),
        }
    }
}
