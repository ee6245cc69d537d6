//! Secrets and personal data.

mod columns;
mod connection;
mod contacts;
mod digits;
mod keys;
mod labelled;
mod numbers;

use regex::Regex;
use serde::{Deserialize, Serialize};

use super::{Detection, Detectors, Kind, codes, escapes::Unescaped, hidden, mask};
use crate::text::Span;

/// Stands in for each byte of a placeholder, whose label must not read as a cue.
const BLANK: &str = "\0";

/// One of the user's own regular expressions.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Pattern(Regex);

impl TryFrom<String> for Pattern {
    type Error = String;

    fn try_from(source: String) -> Result<Self, String> {
        let regex = Regex::new(&source).map_err(|error| error.to_string())?;
        if regex.is_match("") {
            return Err(format!("the pattern {source:?} matches empty text: make it stricter"));
        }
        Ok(Self(regex))
    }
}

impl From<Pattern> for String {
    fn from(pattern: Pattern) -> Self {
        pattern.0.as_str().into()
    }
}

impl PartialEq for Pattern {
    fn eq(&self, other: &Self) -> bool {
        self.0.as_str() == other.0.as_str()
    }
}

/// Every secret, personal datum and placeholder, in order and without overlap.
pub fn find(detectors: &Detectors, text: &str) -> Vec<Detection> {
    let mut found = once(detectors, text);
    // Masking moves words closer together, and so can bring a value within reach of its label.
    // Taking those values too makes masking a masked text change nothing.
    for _ in 0..4 {
        let masked = mask::anonymously(text, &found);
        if masked.text == text {
            break;
        }
        let again = once(detectors, &masked.text);
        if again.len() == found.len() {
            break;
        }
        found =
            again.into_iter().map(|d| Detection { span: masked.original(d.span), ..d }).collect();
    }
    found
}

fn once(detectors: &Detectors, text: &str) -> Vec<Detection> {
    let mut placeholders = mask::placeholders(text);
    let mut text = std::borrow::Cow::Borrowed(text);
    for Detection { span, .. } in &placeholders {
        text.to_mut().replace_range(span.start..span.end, &BLANK.repeat(span.end - span.start));
    }
    let mut found = plain(detectors, &text);
    for cipher in hidden::encoded(&text).into_iter().chain(hidden::smuggled(&text)) {
        let inner = cipher.revealed.map(|inner| plain(detectors, inner.raw())).unwrap_or_default();
        if inner.iter().any(|d| d.kind == Kind::Secret) {
            found.push(codes::ENCODED_SECRET.at(cipher.span));
        }
    }
    found.append(&mut placeholders);
    merged(found)
}

/// The findings in order, with those that overlap as one.
pub fn merged(mut found: Vec<Detection>) -> Vec<Detection> {
    // The sort is stable: of two findings with one span, the more specific was found first.
    found.sort_by_key(|d| (d.span.start, usize::MAX - d.span.end));
    found.dedup_by(|next, kept| {
        let absorbed = absorb(&mut kept.span, next.span);
        if absorbed && next.is_alarm() && !kept.is_alarm() {
            *kept = Detection { span: kept.span, ..next.clone() };
        }
        absorbed
    });
    found
}

fn plain(detectors: &Detectors, written: &str) -> Vec<Detection> {
    let unescaped = Unescaped::new(written);
    let text = unescaped.text();
    let mut found = own_patterns(detectors, text);
    keys::find(text, &mut found);
    numbers::find(text, &mut found);
    connection::find(text, &mut found);
    labelled::find(text, &mut found);
    columns::find(text, &mut found);
    contacts::find_emails(text, &mut found);
    found.iter_mut().for_each(|found| found.span = unescaped.original(found.span));
    if unescaped.differs() {
        // A pattern may have a backslash in it.
        found.extend(own_patterns(detectors, written));
    }
    let bare = |value: &str| value.replace([' ', '-', '(', ')', '\\'], "").to_lowercase();
    found.retain(|d| !detectors.public.iter().any(|value| bare(value) == bare(d.span.of(written))));
    found
}

fn own_patterns(detectors: &Detectors, text: &str) -> Vec<Detection> {
    let mut found = Vec::new();
    for (name, Pattern(regex)) in &detectors.patterns {
        let hits = regex.find_iter(text).filter(|m| !m.is_empty() && !m.as_str().contains(BLANK));
        found.extend(hits.map(|hit| codes::custom(name, Span::new(hit.start(), hit.end()))));
    }
    found
}

/// Widens `kept` over a later span that overlaps it, and says whether it did overlap.
pub fn absorb(kept: &mut Span, next: Span) -> bool {
    let overlaps = kept.overlaps(next);
    if overlaps {
        kept.end = kept.end.max(next.end);
    }
    overlaps
}

/// Whether a span is no part of a longer word or number.
pub fn stands_alone(text: &str, span: Span) -> bool {
    let joins = |c: char| c.is_ascii_alphanumeric();
    !text[..span.start].ends_with(joins) && !text[span.end..].starts_with(joins)
}

/// The few words before a value, in lower case and nearest first: where its label would be.
struct Lead(Vec<String>);

impl Lead {
    fn of(text: &str, start: usize) -> Self {
        let near = &text[text.ceil_char_boundary(start.saturating_sub(80))..start];
        let near = near.trim_end();
        // A line that starts in lower case goes on from the one above.
        let is_break =
            |&at: &usize| !near[at + 1..].trim_start_matches(' ').starts_with(char::is_lowercase);
        let mut breaks = near.rmatch_indices('\n').map(|(at, _)| at);
        let sentence = &near[breaks.find(is_break).unwrap_or(0)..];
        let words = sentence.rsplit(|c: char| !c.is_alphabetic()).filter(|word| word.len() > 1);
        Self(words.map(str::to_lowercase).collect())
    }

    /// Whether one of the space-separated `cues` is among the nearest `reach` words.
    fn has(&self, reach: usize, cues: &str) -> bool {
        self.0.iter().take(reach).any(|word| listed(cues, word))
    }
}

fn listed(list: &str, word: &str) -> bool {
    // Most words are in no list, which one search shows far sooner than splitting does.
    list.contains(word) && list.split(' ').any(|entry| entry == word)
}

/// Shannon entropy, in bits per byte.
fn entropy(value: &str) -> f32 {
    let mut counts = [0_u32; 256];
    value.bytes().for_each(|byte| counts[usize::from(byte)] += 1);
    let shares = counts.iter().filter(|&&n| n > 0).map(|&n| n as f32 / value.len() as f32);
    -shares.map(|share| share * share.log2()).sum::<f32>()
}

/// Whether a value only shows where the real one goes.
fn is_stand_in(value: &str) -> bool {
    const SIGNS: [&str; 11] = [
        "xxxx",
        "****",
        "...",
        "…",
        "your",
        "redacted",
        "placeholder",
        "_here",
        "-here",
        "<",
        "{{",
    ];
    let lower = value.to_lowercase();
    SIGNS.iter().any(|sign| lower.contains(sign))
}
