//! The skills extension: folders of instructions, served as resources, with a manifest that vouches for each file.

use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use merak_analysis::findings::rules;
use merak_base::{Failure, Result};
use merak_profiles::SKILLS_EXTENSION;
use merak_wire::Json;
use merak_wire::json::{JsonBuf, Object};
use merak_wire::text::clip;
use serde::Serialize;
use sha2::{Digest, Sha256};
use ts_rs::TS;

use super::pages::Pages;
use crate::exchange::{Control, Reply};
use crate::session::{Call, Session};

#[derive(Debug, Clone, Default, Serialize, TS)]
pub struct SkillListing {
    pub skills: Vec<Skill>,
    /// Why the list is incomplete.
    pub failure: Option<Failure>,
}

#[derive(Debug, Clone, Serialize, TS)]
pub struct Skill {
    /// Of its `SKILL.md`.
    pub uri: String,
    pub name: String,
    pub description: String,
    /// How many files its manifest has. A dynamic skill has no manifest.
    pub files: Option<usize>,
    pub problem: Option<String>,
    /// The entry as the server sent it.
    #[serde(skip)]
    pub raw: JsonBuf,
}

#[derive(Debug, Clone, Serialize, TS)]
pub struct SkillCheck {
    pub skill: Skill,
    pub files: Vec<SkillFile>,
}

#[derive(Debug, Clone, Serialize, TS)]
pub struct SkillFile {
    pub uri: String,
    pub verdict: SkillVerdict,
    pub bytes: Option<usize>,
    pub problem: Option<String>,
    /// The record of the reply that holds it.
    pub seq: Option<u64>,
}

merak_wire::named_enum! {
    SkillVerdict {
        Verified = "verified",
        /// No manifest vouches for it.
        Unverified = "unverified",
        Failed = "failed",
    }
}

impl SkillCheck {
    pub fn has_failed(&self) -> bool {
        self.skill.problem.is_some() || self.files.iter().any(|file| file.verdict == SkillVerdict::Failed)
    }
}

impl Session {
    pub(crate) async fn list_skills(&self) -> SkillListing {
        let (is_optional, mut skills) = (!self.declares(&["extensions", SKILLS_EXTENSION]), Vec::new());
        let pages = Pages { method: "skills/list", params: Object::new(), member: "skills", is_optional };
        let failure = self.walk(pages, |raw, seq| skills.push(self.read_skill(raw, seq))).await.err();
        SkillListing { skills, failure }
    }

    fn read_skill(&self, raw: Json<'_>, seq: u64) -> Skill {
        let said = |path: &[&str]| raw.at(path).and_then(Json::string).unwrap_or_default();
        let typed = serde_json::from_str::<rmcp::model::Skill>(raw.text()).map_err(|error| error.to_string());
        let problem = typed.and_then(|skill| skill.validate().map_err(|error| error.to_string())).err();
        let (uri, name) = (said(&["uri"]), said(&["frontmatter", "name"]));
        if let Some(problem) = &problem {
            let message = format!("The skill {:?} is invalid: {}", clip(&uri, 80), clip(problem, 200));
            let fix = "Mend its entry. Hosts refuse to load such a skill.";
            self.journal.report(Some(seq), rules::BAD_SKILL.finding(message).with_fix(fix));
        }
        let files = raw.get("resources").filter(|files| files.string().is_none()).map(|files| files.items().len());
        Skill { uri, name, description: said(&["frontmatter", "description"]), files, problem, raw: raw.to_buf() }
    }

    pub(crate) async fn check_skill(&self, uri: &str) -> Result<SkillCheck> {
        let control = Arc::new(Control::default());
        let reply = self.call(&Call::new("skills/get", Object::new().with_string("uri", uri)), control.clone()).await?;
        let skill = self.read_skill(reply.result()?.get("skill").unwrap_or(Json::EMPTY_OBJECT), reply.seq);
        if skill.problem.is_none() && skill.uri != uri {
            let message = format!("skills/get was asked for {} and gave {}", clip(uri, 200), clip(&skill.uri, 200));
            return Err(self.fault(
                &rules::BAD_SKILL,
                Some(reply.seq),
                message,
                "Answer with the skill that is asked for.",
            ));
        }
        let (cause, mut files) = (control.seq().unwrap_or(reply.seq), Vec::new());
        if skill.files.is_none() {
            for uri in self.files_of_dynamic_skill(uri).await? {
                files.push(self.check_file(uri, None, cause).await?);
            }
        }
        for entry in skill.raw.json().members().items("resources") {
            files.push(
                self.check_file(entry.get("uri").map(Json::plain).unwrap_or_default(), Some(entry), cause).await?,
            );
        }
        Ok(SkillCheck { skill, files })
    }

    /// Its `SKILL.md`, and what else its folder holds if the server lets folders be read.
    async fn files_of_dynamic_skill(&self, uri: &str) -> Result<Vec<String>> {
        const MOST_FOLDERS: usize = 100;
        let is_readable = self.declares(&["extensions", SKILLS_EXTENSION, "directoryRead"]);
        let mut folders: Vec<_> =
            uri.strip_suffix("/SKILL.md").filter(|_| is_readable).map(String::from).into_iter().collect();
        let mut files = indexmap::IndexSet::from([uri.to_owned()]);
        for _ in 0..MOST_FOLDERS {
            let Some(folder) = folders.pop() else { break };
            let params = Object::new().with_string("uri", &folder);
            let pages = Pages { method: "resources/directory/read", params, member: "resources", is_optional: false };
            let sort = |entry: Json<'_>, _| match (entry.get("uri").map(Json::plain), entry.get("mimeType")) {
                (Some(uri), Some(kind)) if kind.plain() == "inode/directory" => folders.push(uri),
                (uri, _) => files.extend(uri),
            };
            self.walk(pages, sort).await?;
        }
        Ok(files.into_iter().collect())
    }

    async fn check_file(&self, uri: String, entry: Option<Json<'_>>, cause: u64) -> Result<SkillFile> {
        let read = Call::new("resources/read", Object::new().with_string("uri", &uri));
        let reply = self.call(&read, Arc::new(Control::caused_by(cause))).await;
        let failure = reply.as_ref().map_or_else(|failure| Some(failure.clone()), Reply::turned_away);
        failure.filter(Failure::is_inconclusive).map_or(Ok(()), Err)?;
        let seq = reply.as_ref().ok().map(|reply| reply.seq);
        let content = reply.map_err(|failure| failure.message).and_then(|reply| content_of(&reply, &uri));
        let problem = match (&content, entry) {
            (Err(why), _) => Some(format!("cannot be read. {why}")),
            (Ok(content), Some(entry)) => mismatch(content, entry),
            (Ok(_), None) => None,
        };
        if let Some(problem) = &problem {
            let fix = "Compute the manifest from the very bytes that resources/read serves. Hosts refuse the skill.";
            self.fault(&rules::SKILL_INTEGRITY, seq, format!("The skill file {} {problem}", clip(&uri, 200)), fix);
        }
        let verdict = match (&problem, entry) {
            (Some(_), _) => SkillVerdict::Failed,
            (None, Some(_)) => SkillVerdict::Verified,
            (None, None) => SkillVerdict::Unverified,
        };
        Ok(SkillFile { uri, verdict, bytes: content.ok().map(|content| content.len()), problem, seq })
    }
}

fn content_of(reply: &Reply, uri: &str) -> std::result::Result<Vec<u8>, String> {
    let contents = reply.result().map_err(|failure| failure.message)?.members().items("contents");
    let named = contents.iter().find(|content| content.get("uri").is_some_and(|named| named.plain() == uri));
    let content = named.or(contents.first()).map(|content| content.members()).unwrap_or_default();
    match (content.string("text"), content.string("blob")) {
        (Some(text), _) => Ok(text.into_bytes()),
        (_, Some(blob)) => BASE64_STANDARD.decode(blob).map_err(|error| format!("Its blob is not base64: {error}")),
        _ => Err("The result has no text or blob".into()),
    }
}

fn mismatch(content: &[u8], entry: Json<'_>) -> Option<String> {
    let promised = |member| clip(&entry.get(member).map_or("none".into(), Json::plain), 80).into_owned();
    let digest = format!("sha256:{:x}", Sha256::digest(content));
    if entry.get("size").and_then(Json::number) != Some(content.len() as f64) {
        return Some(format!("has {} bytes, and its manifest says {}", content.len(), promised("size")));
    }
    (digest != promised("digest"))
        .then(|| format!("has the digest {digest}, and its manifest says {}", promised("digest")))
}
