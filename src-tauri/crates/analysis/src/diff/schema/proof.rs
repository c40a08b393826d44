//! Proves that every value of one schema passes another. Whatever it cannot prove, it answers with no.

mod arrays;
mod objects;

use std::collections::{HashMap, HashSet};

use indexmap::IndexSet;

use super::Flow;
use super::alternatives::{Alternative, Splitter, Type};
use super::documents::{Documents, Node, REFERENCES, Schema};
use super::scalars;

/// References can lead deeper than any text nests.
const DEEPEST: usize = 120;
const LEAST_STEPS: usize = 20_000;
const STEPS_FOR_EACH_BYTE: usize = 3;

/// The two things that a server may do to an object although a validator would notice. Neither holds under `not`, or
/// in telling the branches of `oneOf` apart.
enum Allowance {
    None,
    /// Callers send no member but these, so a new optional argument breaks none.
    NewArguments {
        named: HashSet<String>,
    },
    /// Readers of a result pass over members that they do not know.
    NewResultMembers,
}

/// Every value that meets all of `given` passes `wanted`.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Claim<'a> {
    given: Vec<Node<'a>>,
    wanted: Node<'a>,
    has_allowance: bool,
}

pub struct Prover<'d, 'a> {
    documents: &'d Documents<'a>,
    flow: Flow,
    /// The claims that are being proved, each with the `nesting` at its start.
    open: HashMap<Claim<'a>, usize>,
    proved: IndexSet<Claim<'a>>,
    given_up: HashSet<Claim<'a>>,
    /// How far inside the whole value the present one lies.
    nesting: usize,
    depth: usize,
    steps_left: usize,
}

impl<'d, 'a> Prover<'d, 'a> {
    pub fn new(documents: &'d Documents<'a>, flow: Flow) -> Self {
        let bytes: usize = documents.roots().iter().map(|root| root.text.len()).sum();
        Self {
            documents,
            flow,
            open: HashMap::new(),
            proved: IndexSet::new(),
            given_up: HashSet::new(),
            nesting: 0,
            depth: 0,
            steps_left: LEAST_STEPS + STEPS_FOR_EACH_BYTE * bytes,
        }
    }

    /// Whether arguments surely allow no less than before, or a result no more.
    pub fn is_compatible(&mut self, before: &[Node<'a>], after: &[Node<'a>]) -> bool {
        let (given, wanted) = if self.flow == Flow::Input { (before, after) } else { (after, before) };
        wanted.iter().all(|&wanted| self.prove(Claim { given: given.to_vec(), wanted, has_allowance: true }))
    }

    fn prove(&mut self, claim: Claim<'a>) -> bool {
        if let Some(&nesting) = self.open.get(&claim) {
            // By induction: a value is finite, so a claim may rest on itself for the parts of that value.
            return self.nesting > nesting;
        }
        let is_evident = || claim.given.iter().any(|&given| self.documents.are_same(given, claim.wanted));
        if self.proved.contains(&claim) || is_evident() {
            return true;
        }
        if self.given_up.contains(&claim) || self.steps_left == 0 {
            return false;
        }
        self.open.insert(claim.clone(), self.nesting);
        let proved_before = self.proved.len();
        let allowance = match self.flow {
            _ if !claim.has_allowance => Allowance::None,
            Flow::Input => Allowance::NewArguments { named: objects::named_members(self.documents, &claim.given) },
            Flow::Output => Allowance::NewResultMembers,
        };
        let does_hold = self
            .cases(Alternative::default(), &claim.given)
            .iter()
            .all(|case| self.passes(case, claim.wanted, &allowance) || self.is_impossible(case, &case.excluded));
        self.open.remove(&claim);
        if does_hold {
            self.proved.insert(claim);
        } else {
            // These may have rested on the claim.
            self.proved.truncate(proved_before);
            self.given_up.insert(claim);
        }
        does_hold
    }

    /// For a member, a key or an item of the present value.
    fn prove_within(&mut self, given: Vec<Node<'a>>, wanted: Node<'a>, allowance: &Allowance) -> bool {
        self.nesting += 1;
        let does_hold = self.prove(Claim { given, wanted, has_allowance: !matches!(allowance, Allowance::None) });
        self.nesting -= 1;
        does_hold
    }

    fn cases(&mut self, base: Alternative<'a>, nodes: &[Node<'a>]) -> Vec<Alternative<'a>> {
        let mut splitter = Splitter::new(self.documents, true);
        let cases: Vec<_> = splitter.split(base, nodes).iter().flat_map(Alternative::cases).collect();
        self.steps_left = self.steps_left.saturating_sub(cases.len().max(splitter.layers_added));
        cases
    }

    /// Runs one step of a proof, unless the proof has grown too long or too deep.
    fn step(&mut self, attempt: impl FnOnce(&mut Self) -> bool) -> bool {
        if self.steps_left == 0 || self.depth == DEEPEST {
            return false;
        }
        self.steps_left -= 1;
        self.depth += 1;
        let does_hold = attempt(self);
        self.depth -= 1;
        does_hold
    }

    fn passes(&mut self, case: &Alternative<'a>, wanted: Node<'a>, allowance: &Allowance) -> bool {
        let schema = self.documents.schema(wanted);
        wanted.text != "false"
            && is_listed(case, &schema)
            && self.step(|prover| {
                case.layers.iter().any(|layer| prover.documents.are_same(layer.node, wanted))
                    || (prover.meets_limits(case, &schema, allowance) && prover.meets_parts(case, &schema, allowance))
            })
    }

    fn meets_limits(&mut self, case: &Alternative<'a>, schema: &Schema<'a>, allowance: &Allowance) -> bool {
        scalars::size_meets(case, schema)
            && match case.json_type {
                Some(Type::Integer | Type::Fraction) => scalars::number_meets(case, schema),
                Some(Type::String) => {
                    let content = case.layers.iter().filter_map(|layer| layer.lone("contentSchema")).collect();
                    scalars::string_meets(case, schema, self.documents)
                        && schema
                            .lone("contentSchema")
                            .is_none_or(|wanted| self.prove_within(content, wanted, allowance))
                }
                Some(Type::Array) => self.array_meets(case, schema, allowance),
                Some(Type::Object) => self.object_meets(case, schema, allowance),
                _ => true,
            }
    }

    /// The references, the combinators and the condition.
    fn meets_parts(&mut self, case: &Alternative<'a>, schema: &Schema<'a>, allowance: &Allowance) -> bool {
        let is_met_reference = |key| match (schema.text(key), schema.lone(key)) {
            (None, _) => true,
            (_, Some(target)) => self.passes(case, target, allowance),
            (Some(wanted), None) => {
                let unfollowed = case.layers.iter().filter(|layer| layer.lone(key).is_none());
                unfollowed.filter_map(|layer| layer.text(key)).any(|own| self.documents.lead_to_the_same(own, wanted))
            }
        };
        let parts = |key| schema.all(key).map(|(_, node)| node);
        REFERENCES.into_iter().all(is_met_reference)
            && parts("allOf").all(|part| self.passes(case, part, allowance))
            && (schema.text("anyOf").is_none() || parts("anyOf").any(|branch| self.passes(case, branch, allowance)))
            && (schema.text("oneOf").is_none()
                || parts("oneOf").any(|branch| {
                    self.passes(case, branch, allowance)
                        && parts("oneOf").all(|other| other == branch || self.fails(case, other))
                }))
            && parts("not").all(|excluded| self.fails(case, excluded))
            && parts("if").all(|condition| self.meets_condition(case, condition, schema, allowance))
    }

    fn meets_condition(
        &mut self,
        case: &Alternative<'a>,
        condition: Node<'a>,
        schema: &Schema<'a>,
        allowance: &Allowance,
    ) -> bool {
        let meets_then = schema.lone("then").is_none_or(|then| {
            self.fails(case, condition)
                || self.cases(case.clone(), &[condition]).iter().all(|case| self.passes(case, then, allowance))
        });
        let meets_else =
            |otherwise| self.passes(case, condition, &Allowance::None) || self.passes(case, otherwise, allowance);
        meets_then && schema.lone("else").is_none_or(meets_else)
    }

    /// Whether no value of the case passes `other`.
    fn fails(&mut self, case: &Alternative<'a>, other: Node<'a>) -> bool {
        // A union of constants may have thousands of branches, each of which is held against all the others.
        if let (Some(own), Some(listed)) = (&case.values, &self.documents.schema(other).values)
            && !own.keys().any(|value| listed.contains_key(value))
        {
            return true;
        }
        self.step(|prover| {
            let both = prover.cases(case.clone(), &[other]);
            let implies = |excluded| Claim { given: vec![other], wanted: excluded, has_allowance: false };
            both.iter().all(|both| prover.is_impossible(both, &both.excluded[case.excluded.len()..]))
                || case.excluded.iter().any(|&excluded| prover.documents.are_same(other, excluded))
                || case.excluded.iter().any(|&excluded| prover.step(|prover| prover.prove(implies(excluded))))
        })
    }

    fn is_impossible(&mut self, case: &Alternative<'a>, excluded: &[Node<'a>]) -> bool {
        let [least, most] = scalars::size_range(case);
        let has_contradiction = match case.json_type {
            Some(Type::Integer | Type::Fraction) => scalars::is_impossible_number(case),
            Some(Type::String) => scalars::is_impossible_string(case, self.documents),
            Some(Type::Object) => {
                self.step(|prover| case.required().iter().any(|name| prover.lacks_member(case, name)))
            }
            _ => false,
        };
        least > most || has_contradiction || excluded.iter().any(|&node| self.passes(case, node, &Allowance::None))
    }
}

/// Whether the case is within the schema's `type`, `enum` and `const`.
fn is_listed(case: &Alternative<'_>, schema: &Schema<'_>) -> bool {
    let holds = |name: &String| Type::named(name).zip(case.json_type).is_some_and(|(listed, own)| listed.holds(own));
    let has_type = |listed| schema.names("type").iter().any(holds) || case.texts("type").any(|own| own == listed);
    schema.text("type").is_none_or(has_type)
        && schema.values.as_ref().is_none_or(|listed| {
            case.values.as_ref().is_some_and(|own| own.keys().all(|value| listed.contains_key(value)))
        })
}
