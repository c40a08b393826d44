//! The secrets whose values are known, and where a text holds them.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::{HashMap, HashSet, VecDeque};
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};

use indexmap::IndexSet;

use super::layers::{Escaping, Hit, MOST_LAYERS, Piece, PieceKind};
use super::marker::safe_name;
use super::searcher::{SEARCHED_LENGTHS, Searcher};
use crate::secrets::{self, Distinctness, Found, Suspicion, distinctness, last_word, suspicion};

const MOST_PARTS: usize = 100;
/// A fuzzer may send any number of passwords, and be given as many tokens. Only the latest of each are looked for.
pub(super) const MOST_FROM_CALLS: usize = 200;
/// A list of keys may be longer than that, and a model or a later call may repeat any of them.
const MOST_FROM_LONG_LISTS: usize = 20_000;
/// Follows a secret's name in the names of its parts.
const PART: &str = "-token";
const LONGEST_LABEL: usize = 64;
/// As in `\u00e9`.
const LONGEST_ESCAPE: usize = 6;
/// The members in which the protocol and a server's definitions have their own words.
const DEFINING_MEMBERS: [&str; 15] = [
    "$ref",
    "const",
    "description",
    "enum",
    "instructions",
    "method",
    "mimeType",
    "name",
    "protocolVersion",
    "required",
    "supportedVersions",
    "title",
    "type",
    "uri",
    "uriTemplate",
];

#[derive(Default)]
pub(super) struct KnownSecrets {
    /// What each name stands for now.
    values: HashMap<String, String>,
    /// The names of those that came in a call's arguments, oldest first.
    typed: VecDeque<String>,
    /// Likewise for those that came in a result.
    issued: VecDeque<String>,
    /// Likewise for those that came in a result and have been sent on since.
    passed_on: VecDeque<String>,
    /// The values of those that came in a result after its first [`MOST_FROM_CALLS`], oldest first.
    from_long_lists: VecDeque<String>,
    /// The markers that the server itself has written, as a replay does for a token.
    servers_markers: IndexSet<String>,
    /// How many of them have been named after each member.
    namesakes: HashMap<String, usize>,
    /// Every text to look for. A replaced secret stays here.
    sought: HashMap<String, Sought>,
    searcher: Option<Searcher>,
    /// Kept apart, since the other is built again for each new secret.
    long_lists_searcher: Option<Searcher>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Origin {
    /// The server's profile, environment or sign-in.
    Setting,
    /// A call's arguments.
    Typed,
    /// A result, such as that of a login. Its name only says when it came, so its marker is never filled in.
    Issued,
}

pub(super) struct Sought {
    name: String,
    origin: Origin,
    distinctness: Distinctness,
    /// The names that it is known to travel under.
    labels: Vec<String>,
    is_servers_word: AtomicBool,
    /// A model had read it in a result before it passed it on.
    is_handed_out: bool,
    is_from_long_list: bool,
}

impl Clone for Sought {
    fn clone(&self) -> Self {
        let is_servers_word = self.is_servers_word.load(Ordering::Relaxed).into();
        Self { name: self.name.clone(), labels: self.labels.clone(), is_servers_word, ..*self }
    }
}

impl KnownSecrets {
    pub fn value(&self, name: &str) -> Option<&str> {
        self.values.get(name).map(String::as_str)
    }

    pub fn name_of(&self, value: &str) -> Option<&str> {
        let name = self.sought.get(value).map(|sought| sought.name.as_str());
        name.filter(|name| self.value(name) == Some(value))
    }

    /// The name of a secret from the server's settings, if no other text could be taken for it.
    pub fn name_of_unique_setting(&self, value: &str) -> Option<&str> {
        let is_fit = |sought: &Sought| sought.origin == Origin::Setting && sought.distinctness == Distinctness::Unique;
        self.name_of(value).filter(|_| self.sought.get(value).is_some_and(is_fit))
    }

    /// [`Self::rebuild`] must follow.
    pub fn add(&mut self, name: &str, value: &str, origin: Origin) {
        let parts = parts(value).into_iter().enumerate().map(|(index, part)| match index {
            0 => (format!("{name}{PART}"), part),
            _ => (format!("{name}{PART}{}", index + 1), part),
        });
        for (index, (name, value)) in [(name.to_owned(), value)].into_iter().chain(parts).enumerate() {
            // What was typed leaves a setting its name, and a part leaves it to a secret in its own right.
            let takes_over = self.name_of(value).is_none() || (origin == Origin::Setting && index == 0);
            self.values.insert(name.clone(), value.into());
            self.seek(value, &name, origin, takes_over);
            // A setting may hold its secret escaped, and the server has it plain. A form writes a space as "+".
            for other in [Escaping::Json.resolve(value), Escaping::Url.resolve(value), value.replace(' ', "+").into()] {
                self.seek(&other, &name, origin, false);
            }
        }
        let pushed_out = match origin {
            Origin::Setting => None,
            Origin::Typed => make_latest(&mut self.typed, name),
            Origin::Issued => make_latest(&mut self.issued, name),
        };
        pushed_out.iter().for_each(|oldest| self.forget(oldest));
    }

    /// Names the issued secrets that would only push the earlier ones of their result out. Their parts are not sought.
    pub fn add_from_long_list(&mut self, hits: &mut [Hit]) {
        let mut has_grown = false;
        for hit in hits {
            if !self.sought.contains_key(&hit.value) {
                let name = self.unused_name(&hit.name);
                self.seek(&hit.value, &name, Origin::Issued, false);
                self.sought.entry(hit.value.clone()).and_modify(|sought| sought.is_from_long_list = true);
                self.from_long_lists.push_back(hit.value.clone());
                has_grown = true;
            }
            hit.name.clone_from(&self.sought[&hit.value].name);
        }
        for oldest in self.from_long_lists.drain(..self.from_long_lists.len().saturating_sub(MOST_FROM_LONG_LISTS)) {
            if self.sought.get(&oldest).is_some_and(|sought| sought.origin == Origin::Issued) {
                self.sought.remove(&oldest);
            }
        }
        if has_grown {
            self.long_lists_searcher = self.new_searcher(true);
        }
    }

    fn seek(&mut self, text: &str, name: &str, origin: Origin, takes_over: bool) {
        let sought = self.sought.entry(text.into()).or_insert_with(|| Sought {
            name: name.into(),
            origin,
            distinctness: distinctness(text),
            labels: Vec::new(),
            is_servers_word: AtomicBool::new(false),
            is_handed_out: false,
            is_from_long_list: false,
        });
        if takes_over {
            (sought.name, sought.origin) = (name.into(), origin);
        }
        self.add_label(text, name);
    }

    /// Each text that is looked for, and how.
    pub fn sought(&self) -> Vec<(String, Sought)> {
        self.sought.iter().map(|(text, sought)| (text.clone(), sought.clone())).collect()
    }

    pub fn also_seek(&mut self, others: Vec<(String, Sought)>) {
        let before = self.sought.len();
        for (text, other) in others {
            let is_servers_word = other.is_servers_word.load(Ordering::Relaxed);
            self.sought.entry(text).or_insert(other).is_servers_word.fetch_or(is_servers_word, Ordering::Relaxed);
        }
        if self.sought.len() > before {
            self.rebuild();
            self.long_lists_searcher = self.new_searcher(true);
        }
    }

    /// A secret that is sent is the last to be forgotten. An issued one counts as typed from then on, though a model may
    /// still read it.
    pub fn note_passed_on(&mut self, name: &str) {
        let holds = |names: &VecDeque<String>| names.iter().any(|own| own == name);
        if holds(&self.typed) {
            make_latest(&mut self.typed, name);
        } else if holds(&self.issued) || holds(&self.passed_on) || self.is_from_long_list(name) {
            self.issued.retain(|own| own != name);
            for sought in self.sought.values_mut().filter(|sought| sought.origin == Origin::Issued) {
                if is_of(&sought.name, name) {
                    (sought.origin, sought.is_handed_out) = (Origin::Typed, true);
                }
            }
            if let Some(oldest) = make_latest(&mut self.passed_on, name) {
                self.forget(&oldest);
                self.rebuild();
            }
        }
    }

    fn is_from_long_list(&self, name: &str) -> bool {
        let is_meant = |sought: &Sought| sought.origin == Origin::Issued && sought.name == name;
        !self.values.contains_key(name) && self.sought.values().any(is_meant)
    }

    pub fn has_issued(&self) -> bool {
        [&self.issued, &self.passed_on, &self.from_long_lists].iter().any(|names| !names.is_empty())
    }

    pub fn note_servers_markers(&mut self, names: impl IntoIterator<Item = String>) {
        self.servers_markers.extend(names);
        if self.servers_markers.len() > 2 * MOST_FROM_LONG_LISTS {
            self.servers_markers.drain(..self.servers_markers.len() - MOST_FROM_LONG_LISTS);
        }
    }

    pub fn is_servers_marker(&self, name: &str) -> bool {
        self.servers_markers.contains(name)
    }

    /// What a marker of this name is filled in with.
    pub fn filling(&self, name: &str) -> Option<&str> {
        self.value(name).filter(|_| !self.issued.iter().any(|issued| is_of(name, issued)))
    }

    fn forget(&mut self, oldest: &str) {
        self.values.retain(|name, _| !is_of(name, oldest));
        let stays = |sought: &Sought| match sought.origin {
            Origin::Setting => true,
            Origin::Issued => sought.is_from_long_list,
            Origin::Typed => false,
        };
        self.sought.retain(|_, sought| stays(sought) || !is_of(&sought.name, oldest));
    }

    /// It holds for the parts of the value too.
    pub fn note_handed_out(&mut self, value: &str) {
        for text in parts(value).into_iter().chain([value]) {
            self.sought.get_mut(text).into_iter().for_each(|sought| sought.is_handed_out = true);
        }
    }

    pub fn is_handed_out(&self, value: &str) -> bool {
        self.sought.get(value).is_some_and(|sought| match sought.origin {
            Origin::Setting => false,
            Origin::Typed => sought.is_handed_out,
            Origin::Issued => true,
        })
    }

    pub fn add_label(&mut self, value: &str, label: &str) {
        if let Some(sought) = self.sought.get_mut(value).filter(|sought| !sought.labels.iter().any(|own| own == label))
        {
            sought.labels.push(label.into());
        }
    }

    /// A name that has stood for no other value: `password`, then `password_2`.
    pub fn unused_name(&mut self, member: &str) -> String {
        let member = safe_name(member);
        let count = self.namesakes.entry(member.clone()).or_default();
        loop {
            *count += 1;
            let name = if *count == 1 { member.clone() } else { format!("{member}_{count}") };
            if !self.values.contains_key(&name) {
                return name;
            }
        }
    }

    pub fn rebuild(&mut self) {
        self.searcher = self.new_searcher(false);
    }

    fn new_searcher(&self, for_long_lists: bool) -> Option<Searcher> {
        let own = self.sought.iter().filter(|(_, sought)| sought.is_from_long_list == for_long_lists);
        Searcher::new(own.map(|(text, _)| text.as_str()))
    }

    fn searchers(&self) -> impl Iterator<Item = &Searcher> {
        self.searcher.iter().chain(&self.long_lists_searcher)
    }

    /// A quick look that spares most traffic the search through its JSON.
    pub fn may_be_in(&self, text: &str) -> bool {
        self.searchers().any(|searcher| searcher.may_find_in(text))
    }

    /// Whether what follows `text` could complete a secret, or show that one has just ended.
    pub fn may_end_within_one(&self, text: &str) -> bool {
        let secrets = || self.sought.keys().filter(|secret| SEARCHED_LENGTHS.contains(&secret.len()));
        let Some(longest) = secrets().map(String::len).max() else { return false };
        let may_end_within = |text: &str| {
            let last = |length: usize| &text.as_bytes()[text.len().saturating_sub(length)..];
            let starts = |secret: &String| {
                let (secret, end) = (secret.as_bytes(), last(secret.len()));
                memchr::memchr_iter(secret[0], end).any(|start| secret.starts_with(&end[start..]))
            };
            last(LONGEST_ESCAPE).iter().any(|byte| b"\\%".contains(byte)) || secrets().any(starts)
        };
        let mut end = text[text.floor_char_boundary(text.len().saturating_sub(longest * LONGEST_ESCAPE))..].to_owned();
        for _ in 0..=MOST_LAYERS {
            if may_end_within(&end) || may_end_within(&Escaping::Url.resolve(&end)) {
                return true;
            }
            let Cow::Owned(resolved) = Escaping::Json.resolve(&end) else { break };
            end = resolved;
        }
        false
    }

    /// `is_frame` says that the piece is from an MCP message, which tells what the server's own words are.
    pub fn find(&self, piece: Piece<'_>, is_frame: bool) -> Vec<Found> {
        let mut found = Vec::new();
        for searcher in self.searchers() {
            let mut searched = 0;
            while let Some(range) = searcher.find(piece.text, searched) {
                let sought = self.sought.get(&piece.text[range.clone()]);
                let secret =
                    sought.filter(|sought| sought.is_secret_at(piece, range.clone(), is_frame && is_definition(piece)));
                searched = if secret.is_some() { range.end } else { range.start + 1 };
                found.extend(secret.map(|secret| Found { range, name: secret.name.clone() }));
            }
        }
        // One searcher's secret may lie within the other's.
        found.sort_by_key(|secret| (secret.range.start, Reverse(secret.range.end)));
        found.dedup_by(|later, earlier| later.range.end <= earlier.range.end);
        found
    }
}

/// Puts `name` last, and gives the oldest if there is no longer room for that.
fn make_latest(names: &mut VecDeque<String>, name: &str) -> Option<String> {
    names.retain(|own| own != name);
    names.push_back(name.into());
    (names.len() > MOST_FROM_CALLS).then(|| names.pop_front()).flatten()
}

/// Whether `name` is that of the secret `whole`, or of one of its parts.
fn is_of(name: &str, whole: &str) -> bool {
    name.strip_prefix(whole).is_some_and(|rest| rest.is_empty() || rest.starts_with(PART))
}

fn is_definition(piece: Piece<'_>) -> bool {
    let is_given = piece.members.first().is_some_and(|member| member == "params") && piece.is_under(&["arguments"]);
    let is_data = piece.depth > 1 || is_given || piece.is_under(&["structuredContent"]);
    !is_data && (piece.kind == PieceKind::Key || DEFINING_MEMBERS.contains(&piece.member()))
}

impl Sought {
    fn is_secret_at(&self, piece: Piece<'_>, range: Range<usize>, is_definition: bool) -> bool {
        let (before, after) = (&piece.text[..range.start], &piece.text[range.end..]);
        let is_whole = before.is_empty() && after.is_empty();
        if self.distinctness == Distinctness::Unique {
            return is_whole || matches!(piece.kind, PieceKind::Text | PieceKind::Key);
        }
        let continues_word = |character: char| character.is_alphanumeric() || character == '_';
        let stands_alone = !before.ends_with(continues_word) && !after.starts_with(continues_word);
        let is_labelled = match piece.kind {
            PieceKind::Key => false,
            _ if is_whole => self.goes_by(secrets::flag_name(piece.previous).unwrap_or(piece.member())),
            PieceKind::Text if before.ends_with(':') && after.starts_with('@') => true,
            PieceKind::Text => {
                // "Checks the secret password" is prose, unless it is a complaint about this very password.
                let may_be_prose = !is_definition && suspicion(&piece.text[range]) == Suspicion::None;
                stands_alone && label_at_end(before, may_be_prose).is_some_and(|label| self.goes_by(label))
            }
            PieceKind::Number | PieceKind::Json => false,
        };
        if is_definition && !is_labelled {
            self.is_servers_word.store(true, Ordering::Relaxed);
        }
        let is_telling = self.distinctness == Distinctness::Phrase && !self.is_servers_word.load(Ordering::Relaxed);
        is_labelled || (is_telling && stands_alone && piece.kind == PieceKind::Text)
    }

    fn goes_by(&self, label: &str) -> bool {
        let is_own = |own: &String| {
            own.eq_ignore_ascii_case(label) || (secrets::is_secret_name(label) && last_word(own) == last_word(label))
        };
        suspicion(label) == Suspicion::Certain || self.labels.iter().any(is_own)
    }
}

/// The name in a text that ends with `name=` or `"name": "`, and if prose counts with `name ` or `name is `.
fn label_at_end(text: &str, may_be_prose: bool) -> Option<&str> {
    let text = &text[text.ceil_char_boundary(text.len().saturating_sub(LONGEST_LABEL))..];
    let named = text.trim_end_matches([' ', '=', ':', '"', '\'', '\\']);
    let is_assigned = text[named.len()..].contains(['=', ':']);
    let named = named.strip_suffix(" is").unwrap_or(named);
    let label =
        named.rsplit(|character: char| !character.is_ascii_alphanumeric() && !"-_".contains(character)).next()?;
    (named.len() < text.len() && (is_assigned || may_be_prose || label.starts_with("--"))).then_some(label)
}

/// What a server may quote of a secret: a token without its "Bearer", one cookie, a line of a private key.
fn parts(value: &str) -> Vec<&str> {
    let after_scheme = value.split_once(' ').filter(|(scheme, _)| {
        ["basic", "bearer", "bot", "token", "apikey"].iter().any(|known| known.eq_ignore_ascii_case(scheme))
    });
    let inner = secrets::in_setting("", value).into_iter().map(|found| &value[found.range]);
    let words = secrets::runs(value, |character| !character.is_whitespace() && !";,:=\"'\\".contains(character));
    let keys = words.map(|(_, word)| word).filter(|word| secrets::is_key_like(&word.replace(['/', '.'], "")));
    let mut parts: Vec<_> = after_scheme.map(|(_, token)| token.trim()).into_iter().chain(inner).chain(keys).collect();
    let mut seen = HashSet::from([value]);
    parts.retain(|part| seen.insert(*part));
    parts.truncate(MOST_PARTS);
    parts
}
