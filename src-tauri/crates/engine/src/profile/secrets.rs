//! Finding the secrets in a profile, and swapping them for references into the vault and back.

use std::ops::Range;

use merak_wire::mask::{is_secret_name, secrets_in_urls};

use super::Profile;
use crate::Result;

const OPENING: &str = "${secret:";

/// One string of a profile, with the name that it goes by, such as its variable, header or flag.
struct Field<'a> {
    name: String,
    /// Where the named value starts: past the flag in `--token=abc`.
    start: usize,
    text: &'a mut String,
}

impl Profile {
    fn fields(&mut self) -> Vec<Field<'_>> {
        let named = self.env.iter_mut().chain(&mut self.headers);
        let mut fields: Vec<_> = named.map(|(name, text)| Field { name: name.clone(), start: 0, text }).collect();
        fields.extend(self.url.iter_mut().map(|text| Field { name: "url".into(), start: 0, text }));
        for (name, text) in [("client_secret", &mut self.oauth.client_secret), ("proxy", &mut self.network.proxy)] {
            fields.extend(text.iter_mut().map(|text| Field { name: name.into(), start: 0, text }));
        }
        let mut flag = String::new();
        for text in &mut self.args {
            let preceding = std::mem::take(&mut flag);
            let (name, start) = match inline_name(text) {
                Some(inline) => inline,
                None if text.starts_with('-') => {
                    flag = text.trim_start_matches('-').into();
                    continue;
                }
                None => (preceding, 0),
            };
            fields.push(Field { name, start, text });
        }
        fields
    }

    /// Swaps each secret for a reference, and returns the ids and values to keep. `chosen` names further secrets.
    pub(super) fn extract_secrets(&mut self, chosen: &[String]) -> Vec<(String, String)> {
        let mut extracted = Vec::new();
        for field in self.fields() {
            for (range, _) in field.secrets(chosen).into_iter().rev() {
                let id = format!("{:016x}", fastrand::u64(..));
                let value = field.text[range.clone()].to_owned();
                field.text.replace_range(range, &format!("{OPENING}{id}}}"));
                extracted.push((id, value));
            }
        }
        extracted
    }

    pub(super) fn secret_ids(&self) -> Vec<String> {
        let ids = |field: Field<'_>| references(field.text).into_iter().map(|(_, id)| id);
        self.clone().fields().into_iter().flat_map(ids).collect()
    }

    /// Puts the vault's values in place, and returns all of the profile's secrets by name, for masking.
    pub(crate) fn fill_secrets(
        &mut self,
        fetch: impl Fn(&str, &str) -> Result<String>,
    ) -> Result<Vec<(String, String)>> {
        let mut secrets = Vec::new();
        for field in self.fields() {
            for (range, id) in references(field.text).into_iter().rev() {
                let value = fetch(&field.name, &id)?;
                field.text.replace_range(range, &value);
                secrets.push((field.name.clone(), value));
            }
            secrets.extend(field.secrets(&[]).into_iter().map(|(range, name)| (name, field.text[range].to_owned())));
        }
        Ok(secrets)
    }
}

impl Field<'_> {
    /// The secrets that stand in the clear, in order.
    fn secrets(&self, chosen: &[String]) -> Vec<(Range<usize>, String)> {
        let mut found = if is_secret_name(&self.name) || chosen.contains(&self.name) {
            vec![(self.start..self.text.len(), self.name.clone())]
        } else {
            secrets_in_urls(self.text.as_bytes())
        };
        found.retain(|(range, _)| !range.is_empty() && !self.text[range.clone()].contains(OPENING));
        found.retain(|(range, _)| !crate::hosts::is_only_reference(&self.text[range.clone()]));
        found.sort_by_key(|(range, _)| range.start);
        found.dedup_by(|later, earlier| later.0.start < earlier.0.end);
        found
    }
}

/// The name in `--token=abc`, `TOKEN=abc` or `Authorization: abc`, and where its value starts.
fn inline_name(argument: &str) -> Option<(String, usize)> {
    let end = argument.find(|c: char| !c.is_ascii_alphanumeric() && c != '-' && c != '_')?;
    let (name, rest) = argument.split_at(end);
    let value = rest.strip_prefix(['=', ':'])?.trim_start();
    is_secret_name(name).then(|| (name.trim_start_matches('-').into(), argument.len() - value.len()))
}

fn references(text: &str) -> Vec<(Range<usize>, String)> {
    let reference = |(start, _)| {
        let (id, _) = text[start + OPENING.len()..].split_once('}')?;
        let is_id = id.chars().all(|character| character.is_ascii_alphanumeric());
        is_id.then(|| (start..start + OPENING.len() + id.len() + 1, id.to_owned()))
    };
    text.match_indices(OPENING).filter_map(reference).collect()
}
