//! The vocabulary of numbers, units and months.

use std::{collections::HashMap, sync::LazyLock};

/// What a unit measures, and its size in that dimension's base unit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Unit {
    pub dimension: &'static str,
    /// Units of one dimension convert only within a system: dollars are never euros.
    pub system: &'static str,
    pub size: f64,
}

const DAY: f64 = 86_400.0;

const UNITS: &[(&str, &str, &str, f64)] = &[
    ("ms millisecond", "time", "", 0.001),
    ("sec second", "time", "", 1.0),
    ("min minute", "time", "", 60.0),
    ("h hr hour", "time", "", 3600.0),
    ("day", "time", "", DAY),
    ("week wk", "time", "", 7.0 * DAY),
    ("fortnight", "time", "", 14.0 * DAY),
    ("month", "time", "", 30.0 * DAY),
    ("year yr", "time", "", 360.0 * DAY),
    ("decade", "time", "", 3600.0 * DAY),
    ("mm millimetre millimeter", "length", "", 0.001),
    ("cm centimetre centimeter", "length", "", 0.01),
    ("m metre meter", "length", "", 1.0),
    ("km kilometre kilometer", "length", "", 1000.0),
    ("inch inche", "length", "", 0.0254),
    ("ft foot feet", "length", "", 0.3048),
    ("mi mile", "length", "", 1609.344),
    ("mg milligram", "mass", "", 0.001),
    ("g gram", "mass", "", 1.0),
    ("kg kilo kilogram", "mass", "", 1000.0),
    ("lb", "mass", "", 453.592),
    ("tonne", "mass", "", 1e6),
    ("ml millilitre milliliter", "volume", "", 0.001),
    ("litre liter", "volume", "", 1.0),
    ("kb kilobyte", "data", "", 1e3),
    ("mb megabyte", "data", "", 1e6),
    ("gb gigabyte", "data", "", 1e9),
    ("tb terabyte", "data", "", 1e12),
    ("% percent pct", "share", "", 1.0),
    ("$ usd dollar", "money", "dollar", 1.0),
    ("cent", "money", "dollar", 0.01),
    ("€ eur euro", "money", "euro", 1.0),
    ("£ gbp pound", "money", "pound", 1.0),
    ("₹ inr rupee", "money", "rupee", 1.0),
    ("¥ jpy yen", "money", "yen", 1.0),
    ("celsius", "temperature", "celsius", 1.0),
    ("fahrenheit", "temperature", "fahrenheit", 1.0),
    ("am", "clock", "am", 1.0),
    ("pm", "clock", "pm", 1.0),
];

pub fn unit(word: &str) -> Option<Unit> {
    let singular = word.strip_suffix('s').filter(|rest| rest.len() > 1).unwrap_or(word);
    let named = |names: &str| names.split(' ').any(|name| name == singular);
    let &(_, dimension, system, size) = UNITS.iter().find(|(names, ..)| named(names))?;
    Some(Unit { dimension, system, size })
}

const ORDINAL: &str = "zeroth first second third fourth fifth sixth seventh eighth ninth tenth \
                           eleventh twelfth thirteenth fourteenth fifteenth sixteenth seventeenth \
                           eighteenth nineteenth twentieth";

pub fn is_ordinal(word: &str) -> bool {
    let in_digits = word.starts_with(|c: char| c.is_ascii_digit())
        && ["st", "nd", "rd", "th"].iter().any(|end| word.ends_with(end));
    in_digits || ORDINAL.split(' ').any(|entry| entry == word)
}

/// The value of a number word below a hundred, cardinal or ordinal.
pub fn small_number(word: &str) -> Option<f64> {
    const CARDINAL: &str = "zero one two three four five six seven eight nine ten eleven twelve \
                            thirteen fourteen fifteen sixteen seventeen eighteen nineteen";
    const TENS: &str = "twenty thirty forty fifty sixty seventy eighty ninety";
    static VALUES: LazyLock<HashMap<&str, usize>> = LazyLock::new(|| {
        let small = [CARDINAL, ORDINAL].into_iter().flat_map(|list| list.split(' ').zip(0..));
        small.chain(TENS.split(' ').zip((20..).step_by(10))).collect()
    });
    VALUES.get(word).map(|&value| value as f64)
}

pub fn multiplier(word: &str) -> Option<f64> {
    Some(match word {
        "dozen" => 12.0,
        "hundred" => 1e2,
        "thousand" | "k" => 1e3,
        "lakh" => 1e5,
        "million" | "mn" => 1e6,
        "crore" => 1e7,
        "billion" | "bn" => 1e9,
        "trillion" => 1e12,
        _ => return None,
    })
}

pub fn month(word: &str) -> Option<u8> {
    const MONTHS: &str = "january february march april may june july august september october \
                          november december";
    static NUMBERS: LazyLock<HashMap<&str, u8>> = LazyLock::new(|| {
        let forms = |(name, number): (&'static str, u8)| [(name, number), (&name[..3], number)];
        MONTHS.split(' ').zip(1..).flat_map(forms).chain([("sept", 9)]).collect()
    });
    NUMBERS.get(word).copied()
}
