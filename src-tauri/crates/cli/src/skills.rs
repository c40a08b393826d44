//! `merak list skills` and `merak skill`.

use clap::Args;
use merak_base::Result;
use merak_client::catalog::{Skill, SkillFile, SkillVerdict};
use merak_flags::Target;
use merak_wire::json::{JsonBuf, Object};

use crate::exit::Exit;
use crate::output::{self, ACCENT, DIM, FAULT, PLAIN, WARNING};
use crate::{Context, session};

#[derive(Args)]
pub struct Verify {
    /// The URI of its SKILL.md
    uri: String,
    #[command(flatten)]
    target: Target,
}

pub fn list(context: &Context, target: &Target) -> Result<Exit> {
    let listing = session::visit(context, target, async |visit, _| visit.connection.skills().await)?;
    let row = |skill: &Skill| {
        let about =
            skill.problem.as_ref().map_or((PLAIN, skill.description.clone()), |p| (FAULT, format!("invalid: {p}")));
        [(ACCENT, skill.uri.clone()), (DIM, skill.files.map_or("dynamic".into(), |files| files.to_string())), about]
    };
    match (listing.skills.as_slice(), &listing.failure) {
        ([], Some(_)) => {}
        (skills, _) if context.json => {
            let skills = JsonBuf::array(skills.iter().map(|skill| skill.raw.json()));
            output::json(Object::new().with("skills", skills.json()).build().json().text());
        }
        ([], None) => drop(output::line("The server has no skills.")),
        (skills, _) => output::table(["URI", "FILES", "DESCRIPTION"], skills.iter().map(row)),
    }
    listing.failure.map_or(Ok(Exit::Done), Err)
}

impl Verify {
    pub fn run(self, context: &Context) -> Result<Exit> {
        let check =
            session::visit(context, &self.target, async |visit, _| visit.connection.check_skill(&self.uri).await)?;
        let row = |file: &SkillFile| {
            let style = match file.verdict {
                SkillVerdict::Verified => PLAIN,
                SkillVerdict::Unverified => WARNING,
                SkillVerdict::Failed => FAULT,
            };
            let size = file.bytes.map(|bytes| output::size(bytes as u64)).unwrap_or_default();
            [(style, file.verdict.to_string()), (DIM, size), (ACCENT, file.uri.clone())]
        };
        if context.json {
            output::json(&serde_json::json!(check).to_string());
        } else {
            output::table(["DIGEST", "SIZE", "FILE"], check.files.iter().map(row));
        }
        Ok(if check.has_failed() { Exit::CheckFailed } else { Exit::Done })
    }
}
