//! The shells for which commands are written. One shell's quotes are code to the other.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Shell {
    Posix,
    PowerShell,
}

/// PowerShell takes the typographic ones for quotes too.
const POWERSHELL_QUOTES: [char; 5] = ['\'', '\u{2018}', '\u{2019}', '\u{201a}', '\u{201b}'];

impl Shell {
    pub fn of_user() -> Self {
        match std::env::var("MERAK_SHELL").as_deref() {
            Ok("powershell") => Self::PowerShell,
            Ok("sh") => Self::Posix,
            _ if cfg!(windows) => Self::PowerShell,
            _ => Self::Posix,
        }
    }

    /// As Markdown names it.
    pub fn language(self) -> &'static str {
        match self {
            Self::Posix => "sh",
            Self::PowerShell => "powershell",
        }
    }

    /// `text` as one argument.
    pub fn quote(self, text: &str) -> String {
        let is_plain = text.trim_start_matches('-').starts_with(|first: char| first.is_ascii_alphabetic())
            && text.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_/".contains(letter));
        match self {
            Self::Posix => shlex::Quoter::new().allow_nul(true).quote(text).unwrap_or_default().into(),
            Self::PowerShell if is_plain => text.into(),
            Self::PowerShell => powershell_string(text),
        }
    }
}

pub(super) fn powershell_string(text: &str) -> String {
    let doubled = |letter| std::iter::repeat_n(letter, 1 + usize::from(POWERSHELL_QUOTES.contains(&letter)));
    format!("'{}'", text.chars().flat_map(doubled).collect::<String>())
}
