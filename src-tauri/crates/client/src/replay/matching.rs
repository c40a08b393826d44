//! Finding the recorded request that a live one repeats, in a time that does not grow with the recording.

use std::collections::HashMap;

use indexmap::IndexSet;
use merak_wire::Json;
use merak_wire::json::{JsonKind, quote};
use merak_wire::mask::markers;

use super::compare::{differences, is_masked, trim_zeros};
use super::recording::Recorded;

/// The places in a request's params that hold a masked secret, counted through its values in the order of their keys.
type MaskedPlaces = Vec<usize>;

pub struct Matcher<'a> {
    exchanges: &'a [Recorded],
    /// Each way in which the requests of a method are masked. There are few.
    maskings: HashMap<&'a str, IndexSet<MaskedPlaces>>,
    /// By method and by the params with their masked values left out. Only a comparison tells these apart.
    alike: HashMap<(&'a str, String), Vec<usize>>,
    /// By method and by the params as they are, which spares most requests with a token that comparison.
    exact: HashMap<(&'a str, String), usize>,
    repeats: Vec<Repeats>,
}

/// Requests that are equal.
struct Repeats {
    exchanges: Vec<usize>,
    played: usize,
}

impl<'a> Matcher<'a> {
    pub fn new(exchanges: &'a [Recorded]) -> Self {
        let mut matcher = Self {
            exchanges,
            maskings: HashMap::new(),
            alike: HashMap::new(),
            exact: HashMap::new(),
            repeats: Vec::new(),
        };
        let mut by_params = HashMap::new();
        for (index, exchange) in exchanges.iter().enumerate() {
            let (method, params) = (exchange.method.as_str(), exchange.params.json());
            let whole = Spelling::of(params, &[]);
            let number = *by_params.entry((method, whole.text)).or_insert_with(|| {
                let key = (method, Spelling::of(params, &whole.masked).text);
                matcher.alike.entry(key).or_default().push(matcher.repeats.len());
                matcher.maskings.entry(method).or_default().insert(whole.masked);
                matcher.repeats.push(Repeats { exchanges: Vec::new(), played: 0 });
                matcher.repeats.len() - 1
            });
            matcher.repeats[number].exchanges.push(index);
        }
        Self { exact: by_params, ..matcher }
    }

    pub fn knows_method(&self, method: &str) -> bool {
        self.maskings.contains_key(method)
    }

    /// The places in `repeats` of the requests that a live one may be.
    fn fitting(&self, method: &'a str, params: Json<'_>) -> Vec<usize> {
        if let Some(&number) = self.exact.get(&(method, Spelling::of(params, &[]).text)) {
            return vec![number];
        }
        let alike = self.maskings[method]
            .iter()
            .filter_map(|masked| self.alike.get(&(method, Spelling::of(params, masked).text)));
        let recorded = |number: usize| self.exchanges[self.repeats[number].exchanges[0]].params.json();
        let fitting = alike.flatten().copied().filter(|&number| differences(recorded(number), params).is_empty());
        // A client passes on the marker that a result gave it for a token, and so says which token it means.
        let passed_on = markers(params.text());
        let (same_tokens, others): (Vec<_>, Vec<_>) = fitting.partition(|&number| {
            let own = markers(recorded(number).text());
            passed_on.iter().all(|marker| own.iter().any(|own| own.name == marker.name))
        });
        if same_tokens.is_empty() { others } else { same_tokens }
    }

    /// Equal requests get their answers in the recorded order, and then the last one again.
    pub fn play(&mut self, method: &str, params: Json<'_>) -> Option<&'a Recorded> {
        let fitting = self.fitting(self.maskings.get_key_value(method)?.0, params);
        let next = |&number: &usize| Some((*self.repeats[number].exchanges.get(self.repeats[number].played)?, number));
        let index = match fitting.iter().filter_map(next).min() {
            Some((index, number)) => {
                self.repeats[number].played += 1;
                index
            }
            None => *fitting.iter().filter_map(|&number| self.repeats[number].exchanges.last()).max()?,
        };
        Some(&self.exchanges[index])
    }
}

/// One spelling for all values that [`differences`] takes to be equal.
#[derive(Default)]
struct Spelling {
    text: String,
    masked: MaskedPlaces,
    scalars: usize,
}

impl Spelling {
    fn of(value: Json<'_>, left_out: &[usize]) -> Self {
        let mut spelling = Self::default();
        spelling.add(value, left_out);
        spelling
    }

    fn add(&mut self, value: Json<'_>, left_out: &[usize]) {
        match value.kind() {
            JsonKind::Object => {
                self.text.push('{');
                for (key, member) in value.members().0.into_iter().collect::<std::collections::BTreeMap<_, _>>() {
                    self.text += &quote(&key);
                    self.add(member, left_out);
                }
                self.text.push('}');
            }
            JsonKind::Array => {
                self.text.push('[');
                value.items().into_iter().for_each(|item| self.add(item, left_out));
                self.text.push(']');
            }
            kind => {
                self.masked.extend(is_masked(value).then_some(self.scalars));
                match kind {
                    _ if left_out.binary_search(&self.scalars).is_ok() => self.text.push('*'),
                    JsonKind::String => self.text += &quote(&value.plain()),
                    _ => self.text += trim_zeros(value.text()),
                }
                self.text.push(',');
                self.scalars += 1;
            }
        }
    }
}
