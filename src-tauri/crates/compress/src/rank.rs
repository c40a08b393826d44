//! The order in which things are given up.

/// From what goes last to what goes first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tier {
    /// The first error of each kind.
    Error,
    FurtherError,
    Totals,
    /// What explains an error: its trace, its diff.
    Detail,
    End,
    /// Warnings, outliers, rare values and change points.
    Notable,
    /// The description of the rows that were left out.
    Summary,
    Ordinary,
    /// The tails of long strings.
    LongText,
    /// Left out even without a budget.
    Repeat,
}

const TIERS_ABOVE_REPEAT: [Tier; Tier::Repeat as usize] = {
    use Tier::*;
    [Error, FurtherError, Totals, Detail, End, Notable, Summary, Ordinary, LongText]
};

/// A place in that order. As a cut, it keeps whatever is less than it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rank {
    pub tier: Tier,
    pub order: u32,
}

impl Tier {
    pub const fn at(self, order: usize) -> Rank {
        Rank { tier: self, order: order as u32 }
    }
}

impl Rank {
    pub const STANDARD_CUT: Self = Tier::Repeat.at(0);

    pub fn raise_to(&mut self, other: Self) {
        *self = other.min(*self);
    }
}

/// Hands out the ranks of each tier in turn.
#[derive(Default)]
pub struct Queue([usize; Tier::Repeat as usize + 1]);

impl Queue {
    pub fn next(&mut self, tier: Tier) -> Rank {
        self.0[tier as usize] += 1;
        tier.at(self.0[tier as usize] - 1)
    }
}

/// Bisects for the highest cut at which `attempt` succeeds. Each thing kept costs a token or more, so no tier has
/// more than `budget` places worth trying.
pub fn highest_cut<T>(budget: usize, attempt: impl Fn(Rank) -> Option<T>) -> Option<T> {
    let places = budget.min(1 << 27) + 1;
    let (mut low, mut high, mut best) = (0, TIERS_ABOVE_REPEAT.len() * places, None);
    while low < high {
        let middle = low.midpoint(high);
        match attempt(TIERS_ABOVE_REPEAT[middle / places].at(middle % places)) {
            Some(found) => (low, best) = (middle + 1, Some(found)),
            None => high = middle,
        }
    }
    best
}
