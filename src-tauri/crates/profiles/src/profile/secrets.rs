//! The secrets in a profile, and swapping them for references into the vault and back.

use std::ops::Range;

use merak_base::Result;
use merak_wire::secrets::{self, Found};

use super::Profile;
use super::vault::new_id;

const OPENING: &str = "${secret:";

/// One string of a profile.
struct Field<'a> {
    /// Its variable, header, flag or key.
    name: String,
    kind: FieldKind,
    text: &'a mut String,
}

enum FieldKind {
    /// The user has named it, and may mark it as a secret.
    VariableOrHeader,
    CommandWord {
        previous: String,
    },
    Other,
}

impl Profile {
    fn fields(&mut self) -> Vec<Field<'_>> {
        let named = self.env.iter_mut().chain(&mut self.headers);
        let mut fields: Vec<_> =
            named.map(|(name, text)| Field { name: name.clone(), kind: FieldKind::VariableOrHeader, text }).collect();
        for (name, text) in [
            ("command", &mut self.command),
            ("url", &mut self.url),
            ("client_secret", &mut self.oauth.client_secret),
            ("proxy", &mut self.network.proxy),
            ("meta", &mut self.client.request_meta),
        ] {
            fields.extend(text.iter_mut().map(|text| Field { name: name.into(), kind: FieldKind::Other, text }));
        }
        let mut latest = String::new();
        for text in &mut self.args {
            let previous = std::mem::replace(&mut latest, text.clone());
            let own_name = text.split_once(['=', ':']).map(|(name, _)| name.trim_start_matches('-'));
            let is_own = |name: &&str| {
                text.starts_with('-') || (secrets::is_secret_name(name) && !name.contains(['$', '"', ' ', '/']))
            };
            let name = own_name.filter(is_own).or(secrets::flag_name(&previous)).unwrap_or_default().into();
            fields.push(Field { name, kind: FieldKind::CommandWord { previous }, text });
        }
        fields
    }

    /// Swaps each secret for a reference, and returns the ids and values to keep. `chosen` names further secrets.
    pub(crate) fn extract_secrets(&mut self, chosen: &[String]) -> Vec<(String, String)> {
        let mut extracted = Vec::new();
        for field in self.fields() {
            for Found { range, .. } in field.secrets(chosen).into_iter().rev() {
                let id = new_id();
                extracted.push((id.clone(), field.text[range.clone()].to_owned()));
                field.text.replace_range(range, &reference_to(&id));
            }
        }
        extracted
    }

    pub(super) fn has_field(&self, name: &str) -> bool {
        self.clone().fields().iter().any(|field| field.is_named(name))
    }

    /// The variables, headers and flags that are kept secret although their names would not make them so.
    pub fn marked_secret(&self) -> Vec<String> {
        let is_marked = |field: &Field<'_>| {
            let whole_value = field.value_start()..field.text.len();
            !(matches!(field.kind, FieldKind::Other) || field.name.is_empty() || secrets::is_secret_name(&field.name))
                && references(field.text).iter().any(|(range, _)| *range == whole_value)
        };
        self.clone().fields().into_iter().filter(is_marked).map(|field| field.name).collect()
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
            let mut stored = Vec::new();
            for (range, id) in references(field.text).into_iter().rev() {
                let value = fetch(&field.name, &id)?;
                field.text.replace_range(range, &value);
                stored.push((field.name.clone(), value));
            }
            for Found { range, name } in field.secrets(&[]) {
                // By its variable too, so that a marker means the same whether the profile is saved or not.
                let variable = matches!(field.kind, FieldKind::VariableOrHeader).then(|| field.name.clone());
                secrets.extend([name].into_iter().chain(variable).map(|name| (name, field.text[range.clone()].into())));
            }
            secrets.extend(stored);
        }
        Ok(secrets)
    }
}

impl Field<'_> {
    fn is_named(&self, name: &str) -> bool {
        self.name == name || (matches!(self.kind, FieldKind::VariableOrHeader) && self.name.eq_ignore_ascii_case(name))
    }

    /// Past the flag, in `--name=value`.
    fn value_start(&self) -> usize {
        let flag = self.text.strip_prefix('-').and(self.text.find('='));
        flag.filter(|_| matches!(self.kind, FieldKind::CommandWord { .. })).map_or(0, |end| end + 1)
    }

    /// The secrets that stand in the clear, in order.
    fn secrets(&self, chosen: &[String]) -> Vec<Found> {
        if chosen.iter().any(|name| self.is_named(name)) && !self.text.contains(OPENING) {
            let whole = Found { range: self.value_start()..self.text.len(), name: self.name.clone() };
            return Some(whole).filter(|found| !found.range.is_empty()).into_iter().collect();
        }
        match &self.kind {
            FieldKind::CommandWord { previous } => secrets::in_command_word(previous, self.text),
            // A reference in place of a number would leave `_meta` no JSON.
            FieldKind::Other if self.name == "meta" => {
                let is_in_string = |found: &Found| !self.text[..found.range.start].trim_end().ends_with("\":");
                secrets::in_setting("", self.text).into_iter().filter(is_in_string).collect()
            }
            _ => secrets::in_setting(&self.name, self.text),
        }
    }
}

pub(crate) fn reference_to(id: &str) -> String {
    format!("{OPENING}{id}}}")
}

fn references(text: &str) -> Vec<(Range<usize>, String)> {
    let reference = |(start, _)| {
        let (id, _) = text[start + OPENING.len()..].split_once('}')?;
        let is_id = id.chars().all(|character| character.is_ascii_alphanumeric());
        is_id.then(|| (start..start + OPENING.len() + id.len() + 1, id.to_owned()))
    };
    text.match_indices(OPENING).filter_map(reference).collect()
}
