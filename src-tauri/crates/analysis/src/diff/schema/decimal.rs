//! A JSON number, compared by all its digits.

use std::cmp::Ordering;

/// `0.digits × 10^magnitude`, with no zero at either end of the digits. Zero has none.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Decimal {
    is_negative: bool,
    magnitude: i64,
    digits: String,
}

impl Decimal {
    pub fn parse(text: &str) -> Option<Self> {
        let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
        let unsigned = mantissa.trim_start_matches('-');
        let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
        whole.starts_with(|first: char| first.is_ascii_digit()).then_some(())?;
        let all = format!("{whole}{fraction}");
        let significant = all.trim_start_matches('0');
        let magnitude = i64::from(exponent.parse::<i32>().ok()?) + significant.len() as i64 - fraction.len() as i64;
        let digits = significant.trim_end_matches('0').to_owned();
        Some(if digits.is_empty() {
            Self::default()
        } else {
            Self { is_negative: text.starts_with('-'), magnitude, digits }
        })
    }

    pub fn negated(self) -> Self {
        Self { is_negative: !self.is_negative && !self.digits.is_empty(), ..self }
    }

    fn decimal_places(&self) -> i64 {
        (self.digits.len() as i64 - self.magnitude).max(0)
    }

    pub fn is_whole(&self) -> bool {
        self.decimal_places() == 0
    }

    /// The number times `10^places`, cut towards zero, if that fits.
    fn shifted(&self, places: i64) -> Option<i128> {
        let length = usize::try_from((self.magnitude + places).max(0)).ok().filter(|length| *length < 38)?;
        let size: i128 = format!("0{:0<length$.length$}", self.digits).parse().ok()?;
        Some(if self.is_negative { -size } else { size })
    }

    pub fn floor(&self) -> Option<i128> {
        Some(self.shifted(0)? - i128::from(self.is_negative && !self.is_whole()))
    }

    pub fn is_multiple_of(&self, other: &Self) -> bool {
        let places = self.decimal_places().max(other.decimal_places());
        let remainder = || self.shifted(places)?.checked_rem(other.shifted(places)?);
        self == other || remainder() == Some(0)
    }
}

impl Ord for Decimal {
    fn cmp(&self, other: &Self) -> Ordering {
        let size = |number: &'_ Self| (!number.digits.is_empty(), number.magnitude);
        let by_size = size(self).cmp(&size(other)).then_with(|| self.digits.cmp(&other.digits));
        other.is_negative.cmp(&self.is_negative).then(if self.is_negative { by_size.reverse() } else { by_size })
    }
}

impl PartialOrd for Decimal {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}
