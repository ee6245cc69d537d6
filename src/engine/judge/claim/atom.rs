//! Text as a run of comparable things: amounts, dates, negations and word stems.

use std::sync::LazyLock;

use regex::Regex;
use unicode_normalization::{UnicodeNormalization, char::is_combining_mark};

use super::figure::{Unit, month, multiplier, small_number, unit};
use crate::text::{Span, is_stop_word, stem};

#[derive(Clone, Debug, PartialEq)]
pub enum Atom {
    /// `low` equals `high` unless it is a range.
    Amount {
        low: f64,
        high: f64,
        unit: Option<Unit>,
    },
    Date {
        year: Option<u16>,
        month: Option<u8>,
        day: Option<u8>,
    },
    Not,
    Word(String),
}

impl Atom {
    pub fn is_figure(&self) -> bool {
        matches!(self, Self::Amount { .. } | Self::Date { .. })
    }

    /// Whether both can be the same thing, though one may say more of it.
    pub fn agrees(&self, other: &Atom) -> bool {
        fn fits<T: PartialEq>(a: &Option<T>, b: &Option<T>) -> bool {
            a.is_none() || b.is_none() || a == b
        }
        match (self, other) {
            (Self::Amount { low, high, unit }, Self::Amount { low: l, high: h, unit: u }) => {
                let (ours, theirs) = match (unit, u) {
                    (Some(a), Some(b)) if (a.dimension, a.system) != (b.dimension, b.system) => {
                        return false;
                    }
                    (Some(a), Some(b)) => (a.size, b.size),
                    _ => (1.0, 1.0),
                };
                // Conversions are rounded (365 days, 1 year), but figures in one unit are exact.
                let slack = if ours == theirs { 1e-9 } else { 0.02 };
                let close =
                    |a: f64, b: f64| (a * ours - b * theirs).abs() <= slack * (a * ours).abs();
                close(*low, *l) && close(*high, *h)
            }
            (Self::Date { year, month, day }, Self::Date { year: y, month: m, day: d }) => {
                let shared = (year.is_some() && y.is_some()) || (month.is_some() && m.is_some());
                shared && fits(year, y) && fits(month, m) && fits(day, d)
            }
            (Self::Date { year: Some(year), month: None, .. }, Self::Amount { low, high, .. })
            | (Self::Amount { low, high, .. }, Self::Date { year: Some(year), month: None, .. }) => {
                low == high && *low == f64::from(*year)
            }
            _ => self == other,
        }
    }

    /// Whether two figures measure the same kind of thing, so that at most one is right.
    pub fn comparable(&self, other: &Atom) -> bool {
        match (self, other) {
            (Self::Amount { unit: Some(a), .. }, Self::Amount { unit: Some(b), .. }) => {
                a.dimension == b.dimension
            }
            (Self::Amount { .. }, Self::Amount { .. }) | (Self::Date { .. }, Self::Date { .. }) => {
                true
            }
            (Self::Date { month: None, .. }, Self::Amount { unit: None, low, .. })
            | (Self::Amount { unit: None, low, .. }, Self::Date { month: None, .. }) => *low > 99.0,
            _ => false,
        }
    }
}

struct Token {
    text: String,
    capital: bool,
    span: Span,
}

/// The atoms of a text, each with where it stands. Grammar words and initials are left out.
pub fn atoms(text: &str) -> Vec<(Atom, Span)> {
    let tokens = tokens(text);
    let mut found = Vec::new();
    let mut at = 0;
    while at < tokens.len() {
        let rest = &tokens[at..];
        let (atom, length) = date(rest).or_else(|| fraction(rest)).or_else(|| amount(rest)).unzip();
        let length = length.unwrap_or(1);
        let span = Span::new(rest[0].span.start, rest[length - 1].span.end);
        found.extend(atom.or_else(|| word(&rest[0])).map(|atom| (atom, span)));
        at += length;
    }
    found
}

fn tokens(text: &str) -> Vec<Token> {
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
        let number = r"[0-9]{4}-[0-9]{2}-[0-9]{2}|[0-9]+(?:,[0-9]{2,3})*(?:[.:][0-9]+)*";
        let placeholder = r"\[masked:[a-z0-9.:-]+\]";
        let word = r"(?:[A-Za-z]\.){2,}|\p{Han}|[\p{L}\p{M}--\p{Han}]+(?:['’]\p{L}+)?";
        Regex::new(&format!("{placeholder}|{number}(?:st|nd|rd|th)?|{word}|[$€£₹¥%–-]"))
            .expect("valid pattern")
    });
    let token = |found: regex::Match| {
        let raw = found.as_str();
        let mut text = raw.to_lowercase().replace('’', "'");
        if raw.ends_with('.') {
            text.retain(|c| c != '.');
        } else if !text.is_ascii() && text.chars().all(|c| c < '\u{370}') {
            text = text.nfd().filter(|&c| !is_combining_mark(c)).collect();
        }
        let span = Span::new(found.start(), found.end());
        Token { text, capital: raw.starts_with(char::is_uppercase), span }
    };
    TOKEN.find_iter(text).map(token).collect()
}

fn word(token: &Token) -> Option<Atom> {
    let text = token.text.as_str();
    if text.starts_with('[') {
        return Some(Atom::Word(text.into()));
    }
    if matches!(text, "not" | "no" | "never" | "cannot" | "neither" | "non")
        || text.ends_with("n't")
    {
        return Some(Atom::Not);
    }
    let abbreviation = token.capital
        && matches!(text, "us" | "it" | "who")
        && token.span.end - token.span.start > 2;
    let kept = text.starts_with(char::is_alphanumeric) && (abbreviation || !is_stop_word(text));
    kept.then(|| Atom::Word(stem(text)))
}

fn digits(token: &Token) -> Option<f64> {
    let text = token.text.trim_end_matches(char::is_alphabetic);
    text.starts_with(|c: char| c.is_ascii_digit()).then_some(())?;
    text.replace(',', "").replace(':', ".").parse().ok()
}

fn year(token: &Token) -> Option<u16> {
    token.text.parse().ok().filter(|year| (1000..2200).contains(year))
}

fn date(tokens: &[Token]) -> Option<(Atom, usize)> {
    if let Ok(iso) = tokens[0].text.parse::<jiff::civil::Date>() {
        let (month, day) = (Some(iso.month() as u8), Some(iso.day() as u8));
        return Some((Atom::Date { year: Some(iso.year() as u16), month, day }, 1));
    }
    let day_at = |at: usize| {
        let value = tokens.get(at).and_then(|token| digits(token).or(small_number(&token.text)))?;
        (value.fract() == 0.0 && (1.0..=31.0).contains(&value)).then_some(value as u8)
    };
    let month_at = |at: usize| tokens.get(at).and_then(|token| month(&token.text));
    let of = usize::from(tokens.get(1).is_some_and(|token| token.text == "of"));
    let (month, day, mut length) = match month_at(0) {
        Some(month) => (month, day_at(1), 1 + usize::from(day_at(1).is_some())),
        None => (month_at(1 + of)?, Some(day_at(0)?), 2 + of),
    };
    length += usize::from(length == 1 && of == 1 && tokens.get(2).and_then(year).is_some());
    let year = tokens.get(length).and_then(year);
    // Alone, "may" and "march" are verbs, and "Jan" is a name.
    let plain = tokens[0].text.len() > 3 && tokens[0].text != "march";
    let alone = day.is_none() && year.is_none();
    let is_month = !alone || plain || (tokens[0].capital && matches!(month, 3 | 5));
    let length = length + usize::from(year.is_some());
    is_month.then_some((Atom::Date { year, month: Some(month), day }, length))
}

const AND_A_HALF: &[&str] = &["and", "a", "half"];

fn opens_with(tokens: &[Token], words: &[&str]) -> bool {
    tokens.iter().map(|token| &token.text[..]).take(words.len()).eq(words.iter().copied())
}

/// A part of one unit: "half an hour", "a quarter of a million".
fn fraction(tokens: &[Token]) -> Option<(Atom, usize)> {
    const PARTS: [(&[&str], f64); 4] = [
        (&["half"], 0.5),
        (&["a", "quarter", "of"], 0.25),
        (&["quarter", "of"], 0.25),
        (&["three", "quarters", "of"], 0.75),
    ];
    let (words, share) = PARTS.into_iter().find(|(words, _)| opens_with(tokens, words))?;
    let rest = &tokens[words.len()..];
    rest.first().filter(|token| matches!(&token.text[..], "a" | "an"))?;
    let (Atom::Amount { low, unit, .. }, length) = amount(rest)? else { return None };
    Some((Atom::Amount { low: share * low, high: share * low, unit }, words.len() + length))
}

/// A number in digits, words or both: "1.5 million", "two hundred and five", "5k".
fn number(tokens: &[Token]) -> Option<(f64, usize)> {
    let first = tokens.first()?;
    let in_digits = digits(first);
    let article = first.text == "a" && tokens.get(1).is_some_and(|t| multiplier(&t.text).is_some());
    let mut group = in_digits.or(small_number(&first.text)).or(article.then_some(1.0))?;
    let (mut total, mut length) = (0.0, 1);
    loop {
        if opens_with(&tokens[length..], AND_A_HALF) {
            (group, length) = (group + 0.5, length + AND_A_HALF.len());
        }
        let joiner = tokens.get(length).is_some_and(|token| {
            token.text == "-" || (token.text == "and" && group % 100.0 == 0.0)
        });
        let Some(next) = tokens.get(length + usize::from(joiner)) else { break };
        let room = if group % 100.0 == 0.0 { 100.0 } else { 10.0 };
        let open = in_digits.is_none() && group % 10.0 == 0.0 && total + group >= 20.0;
        match (multiplier(&next.text), small_number(&next.text)) {
            (Some(times), _) if times > 100.0 => (total, group) = (total + group * times, 0.0),
            (Some(times), _) => group *= times,
            (_, Some(more)) if open && more < room && next.text != "second" => group += more,
            _ => break,
        }
        length += 1 + usize::from(joiner);
    }
    Some((total + group, length))
}

fn amount(tokens: &[Token]) -> Option<(Atom, usize)> {
    let text = |at: usize| tokens.get(at).map_or("", |token| token.text.as_str());
    let currency = |at: usize| {
        let is_sign = text(at).chars().count() == 1 || matches!(text(at), "usd" | "eur" | "gbp");
        is_sign.then(|| unit(text(at))).flatten().filter(|unit| unit.dimension == "money")
    };
    let mut measure = currency(0);
    let mut at = usize::from(measure.is_some());
    let article = 1 + usize::from(text(1) == "single");
    let one = matches!(text(0), "a" | "an")
        && unit(text(article)).is_some_and(|u| u.size > 3599.0 && u.dimension == "time");
    let (mut low, length) = number(&tokens[at..]).or(one.then_some((1.0, article)))?;
    at += length;
    let mut high = low;
    if matches!(text(at), "-" | "–" | "to") {
        let next = at + 1 + usize::from(currency(at + 1).is_some());
        if let Some((end, length)) = number(&tokens[next..]).filter(|&(end, _)| end > low) {
            (high, at) = (end, next + length);
        }
    }
    if measure.is_some() && text(at) == "m" {
        (low, high, at) = (low * 1e6, high * 1e6, at + 1);
    }
    if measure.is_none() {
        let mut next = at + usize::from(text(at) == "-");
        let working = matches!(text(next), "business" | "working");
        next += usize::from(working || matches!(text(next), "calendar" | "degrees" | "full"));
        let per_cent = text(next) == "per" && text(next + 1) == "cent";
        measure = unit(if per_cent { "%" } else { text(next) });
        if let Some(unit) = &mut measure {
            unit.system = if working { "working" } else { unit.system };
            at = next + 1 + usize::from(per_cent);
            if opens_with(&tokens[at..], AND_A_HALF) {
                (low, high, at) = (low + 0.5, high + 0.5, at + AND_A_HALF.len());
            }
        }
    }
    Some(match year(&tokens[0]) {
        Some(year) if at == 1 => (Atom::Date { year: Some(year), month: None, day: None }, 1),
        _ => (Atom::Amount { low, high, unit: measure }, at),
    })
}
