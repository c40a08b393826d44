//! The kept chats, a file each in the folder `chats`.

use std::path::PathBuf;
use std::time::UNIX_EPOCH;

use merak_base::{Failure, Home, Result, StoredFile};
use serde::{Deserialize, Serialize};
use ts_rs::TS;
use uuid::Uuid;

use super::Conversation;

/// It is the name of a file, so nothing but a UUID is taken for one.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, TS)]
#[serde(try_from = "String")]
pub struct ChatId(String);

impl TryFrom<String> for ChatId {
    type Error = uuid::Error;

    fn try_from(text: String) -> std::result::Result<Self, uuid::Error> {
        Uuid::parse_str(&text).map(|id| Self(id.to_string()))
    }
}

#[derive(Debug, Clone, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct ChatSummary {
    pub id: ChatId,
    pub title: String,
    /// In milliseconds since the epoch.
    pub changed_at: f64,
}

#[derive(Debug, Clone)]
pub struct ChatStore {
    folder: PathBuf,
}

/// Where a chat is kept, and how often it had been written when this program last read or wrote it.
#[derive(Debug, Clone)]
pub struct KeptAs {
    pub id: ChatId,
    revision: u64,
}

impl KeptAs {
    pub fn new_chat() -> Self {
        Self { id: ChatId(Uuid::new_v4().to_string()), revision: 0 }
    }
}

#[derive(Default, Serialize, Deserialize)]
struct ChatFile {
    title: String,
    /// Grows with each writing, so that a window sees when another has written meanwhile.
    revision: u64,
    conversation: Conversation,
}

#[derive(Default, Serialize, Deserialize)]
struct TitleOnly {
    title: String,
}

const VERSION: u32 = 1;

impl ChatStore {
    pub fn new(home: &Home) -> Self {
        Self { folder: home.path("chats") }
    }

    fn path(&self, id: &ChatId) -> PathBuf {
        self.folder.join(format!("{}.json", id.0))
    }

    /// The latest first. One that cannot be read is listed too, and says why when it is opened.
    pub fn list(&self) -> Vec<ChatSummary> {
        let summary = |entry: std::fs::DirEntry| {
            let id = ChatId::try_from(entry.file_name().to_str()?.strip_suffix(".json")?.to_owned()).ok()?;
            let changed = entry.metadata().ok()?.modified().ok()?.duration_since(UNIX_EPOCH).ok()?;
            let read = StoredFile::<TitleOnly>::new(entry.path(), VERSION).read();
            let title = read.map_or_else(|_| "A chat that cannot be read".into(), |file| file.title);
            Some(ChatSummary { id, title, changed_at: changed.as_secs_f64() * 1e3 })
        };
        let mut chats: Vec<_> =
            std::fs::read_dir(&self.folder).into_iter().flatten().flatten().filter_map(summary).collect();
        chats.sort_by(|one, other| other.changed_at.total_cmp(&one.changed_at));
        chats
    }

    pub fn read(&self, id: &ChatId) -> Result<(KeptAs, Conversation)> {
        let path = self.path(id);
        if !path.exists() {
            return Err(Failure::not_found("That chat has been deleted"));
        }
        let ChatFile { revision, conversation, .. } = StoredFile::<ChatFile>::new(path, VERSION).read()?;
        Ok((KeptAs { id: id.clone(), revision }, conversation))
    }

    /// If another window has gone on with the same chat, or deleted it, this one becomes a chat of its own.
    pub fn write(&self, kept: &KeptAs, conversation: &Conversation) -> Result<KeptAs> {
        let (mut is_overtaken, revision) = (false, kept.revision + 1);
        let written = StoredFile::<ChatFile>::new(self.path(&kept.id), VERSION).update(|file| {
            is_overtaken = file.revision != kept.revision;
            if is_overtaken {
                return Err(Failure::usage("The chat has been changed elsewhere"));
            }
            *file = ChatFile { title: conversation.title(), revision, conversation: conversation.clone() };
            Ok(KeptAs { id: kept.id.clone(), revision })
        });
        if is_overtaken { self.write(&KeptAs::new_chat(), conversation) } else { written }
    }

    pub fn remove(&self, id: &ChatId) -> Result<()> {
        let path = self.path(id);
        let _ = std::fs::remove_file(path.with_extension("lock"));
        match std::fs::remove_file(&path) {
            Err(error) if error.kind() != std::io::ErrorKind::NotFound => Err(Failure::storage(&path, error)),
            _ => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_windows_that_go_on_with_one_chat_lose_nothing() {
        let folder = tempfile::tempdir().unwrap();
        let store = ChatStore::new(&Home::at(folder.path().into()));
        let saying = |text| {
            let mut conversation = Conversation::default();
            conversation.say(text);
            conversation
        };
        let shared = store.write(&KeptAs::new_chat(), &saying("both")).unwrap();
        let [first, second] = ["first", "second"].map(|text| store.write(&shared, &saying(text)).unwrap());
        assert_eq!(first.id, shared.id);
        assert_eq!([first, second].map(|kept| store.read(&kept.id).unwrap().1.title()), ["first", "second"]);
    }

    #[test]
    fn an_id_names_no_file_outside_the_folder() {
        assert!(ChatId::try_from("../profiles".to_owned()).is_err());
    }
}
