//! Masks the texts of one case alike.
//!
//! Detectors need context: they know a password by the words around it. So values are learnt
//! first, and then replaced wherever else they turn up, such as in a bare answer. Each distinct
//! value has a placeholder of its own, so equal values stay equal and rivals stay rivals.

use std::{
    collections::{BTreeMap, HashMap},
    sync::{Arc, LazyLock, OnceLock},
};

use regex::{Captures, Regex};

use super::{
    Detection, Detectors, Masked, Piece,
    escapes::Unescaped,
    finder::{DISTINCTIVE, Finder, Spelling},
    mask, sensitive, share,
};
use crate::{corpus::Passage, text::Span};

/// A placeholder, also as a prompt that requotes square brackets has it.
pub(crate) static PLACEHOLDER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"[\[(](masked:[\w.:-]+)[\])]").expect("a valid pattern"));

#[derive(Clone, Debug, Default)]
pub struct Masker {
    detectors: Detectors,
    values: Vec<Value>,
    /// Each value's place in `values`, by what all its spellings share.
    identities: HashMap<String, usize>,
    spellings: BTreeMap<String, Spelling>,
    /// The highest number in use for each code.
    numbers: BTreeMap<String, u32>,
    /// Built when masking starts, and again if more is learnt.
    finder: OnceLock<Arc<Finder>>,
}

#[derive(Clone, Debug)]
struct Value {
    placeholder: String,
    alarm: bool,
}

impl Masker {
    pub fn new(detectors: &Detectors) -> Self {
        Self { detectors: detectors.clone(), ..Self::default() }
    }

    /// The same passages and question give the same numbers, in a prompt and in a saved case.
    pub fn of<'a>(
        detectors: &Detectors,
        passages: impl IntoIterator<Item = &'a Passage>,
        question: &str,
    ) -> Self {
        let mut masker = Self::new(detectors);
        passages.into_iter().for_each(|passage| masker.learn_passage(passage));
        masker.learn(question);
        masker
    }

    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    /// Remembers the secrets and personal data in a text.
    pub fn learn(&mut self, text: &str) {
        self.learn_found(text, &sensitive::find(&self.detectors, text));
    }

    /// For a query made from a question. Dropping words can put a label before a value, as in
    /// "password of svc10", so what the question holds too is judged there alone.
    pub fn learn_rewritten(&mut self, query: &str, question: &str) {
        let mut found = sensitive::find(&self.detectors, query);
        let question = question.to_lowercase();
        found.retain(|found| !question.contains(&found.span.of(query).to_lowercase()));
        self.learn_found(query, &found);
    }

    /// Also remembers those that only the passage's whole document shows.
    pub fn learn_passage(&mut self, passage: &Passage) {
        let text = passage.text.raw();
        let mut found = share::detections(passage, text, true);
        found.extend(sensitive::find(&self.detectors, text));
        self.learn_found(text, &sensitive::merged(found));
    }

    pub(super) fn learn_found(&mut self, text: &str, found: &[Detection]) {
        let (masked, fresh): (Vec<_>, Vec<_>) =
            found.iter().partition(|found| mask::is_placeholder(found.span.of(text)));
        for found in masked {
            let tag = found.span.of(text).trim_end_matches(']').rsplit(':').next();
            let last = self.numbers.entry(found.code.clone()).or_default();
            *last = tag.and_then(|tag| tag.parse().ok()).unwrap_or(0).max(*last);
        }
        for found in fresh {
            let written = Unescaped::new(found.span.of(text));
            let value = self.value(found, written.text());
            let short = written.text().len() < DISTINCTIVE;
            self.spell(written.text(), value, short && sensitive::stands_alone(text, found.span));
        }
    }

    /// Remembers the part of each known value that a span cuts out of it.
    pub fn learn_pieces<'a>(&mut self, cuts: impl IntoIterator<Item = (&'a str, Span)>) {
        let mut pieces = Vec::new();
        for (text, cut) in cuts {
            for (span, value) in self.places(text, true) {
                let piece = Span::new(span.start.max(cut.start), span.end.min(cut.end));
                pieces.push((Unescaped::new(piece.of(text)), value));
            }
        }
        pieces.into_iter().for_each(|(piece, value)| self.spell(piece.text(), value, true));
    }

    fn value(&mut self, found: &Detection, written: &str) -> usize {
        let next = self.values.len();
        let known = self.spellings.get(written).map(|spelling| spelling.value);
        let identity = self.identities.entry(identity(&found.code, written));
        let at = *identity.or_insert(known.unwrap_or(next));
        // An address that one passage calls private must not lose its alarm to another.
        if self.values.get(at).is_none_or(|value| found.is_alarm() && !value.alarm) {
            let tag = mask::fingerprint(found, written).unwrap_or_else(|| {
                let last = self.numbers.entry(found.code.clone()).or_default();
                *last = last.saturating_add(1);
                last.to_string()
            });
            let value =
                Value { placeholder: mask::placeholder(found, Some(tag)), alarm: found.is_alarm() };
            match self.values.get_mut(at) {
                Some(weaker) => *weaker = value,
                None => self.values.push(value),
            }
        }
        at
    }

    fn spell(&mut self, written: &str, value: usize, whole_word: bool) {
        let known = self.spellings.get(written);
        if !written.trim().is_empty() && known.is_none_or(|known| known.whole_word && !whole_word) {
            self.spellings.insert(written.into(), Spelling { value, whole_word });
            self.finder.take();
        }
    }

    /// Masks the known values and pieces of them, and whatever else the detectors find.
    pub fn mask(&self, text: &str) -> Masked {
        self.replace(text, self.detectors.masked(text).pieces)
    }

    /// Masks only the known values and pieces of them, and so does not depend on their context.
    pub fn known(&self, text: &str) -> Masked {
        let kept = |found: Detection| Piece {
            span: found.span,
            placeholder: found.span.of(text).to_owned(),
        };
        self.replace(text, mask::placeholders(text).into_iter().map(kept).collect())
    }

    /// A model's reply with the values that the placeholders in the `sent` texts stood for, so
    /// that it can be compared with the passages.
    pub fn restore<'a>(&self, reply: &str, sent: impl IntoIterator<Item = &'a str>) -> String {
        if !PLACEHOLDER.is_match(reply) {
            return reply.into();
        }
        let mut values = HashMap::new();
        for text in sent {
            for (span, value) in self.places(text, false) {
                values.entry(self.values[value].placeholder.as_str()).or_insert(span.of(text));
            }
        }
        let value = |found: &Captures| {
            let placeholder = format!("[{}]", &found[1]);
            values.get(&*placeholder).map_or(placeholder.clone(), |value| value.to_string())
        };
        PLACEHOLDER.replace_all(reply, value).into()
    }

    fn replace(&self, text: &str, mut others: Vec<Piece>) -> Masked {
        let piece = |(span, value): (Span, usize)| Piece {
            span,
            placeholder: self.values[value].placeholder.clone(),
        };
        let mut pieces: Vec<_> = self.places(text, true).into_iter().map(piece).collect();
        // The sort is stable: of two pieces with one span, the numbered one is kept.
        pieces.append(&mut others);
        pieces.sort_by_key(|piece| (piece.span.start, usize::MAX - piece.span.end));
        pieces.dedup_by(|next, kept| sensitive::absorb(&mut kept.span, next.span));
        Masked::new(text, pieces)
    }

    /// Where known values stand, in any order and perhaps overlapping.
    fn places(&self, text: &str, pieces_too: bool) -> Vec<(Span, usize)> {
        static NUMBER: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"[+(]?[0-9](?:[ .()\u{A0}\u{2011}\u{2013}-]{0,2}[0-9]){6,}").expect("valid")
        });
        if self.is_empty() {
            return Vec::new();
        }
        let finder = self.finder.get_or_init(|| Finder::new(&self.spellings).into());
        let unescaped = Unescaped::new(text);
        let text = unescaped.text();
        let mut places = finder.whole(text);
        places.extend(NUMBER.find_iter(text).filter_map(|number| {
            let span = Span::new(number.start(), number.end());
            let value = *self.identities.get(&digits(number.as_str()))?;
            let bracket = number.as_str().starts_with('(') && !number.as_str().contains(')');
            let span = Span::new(span.start + usize::from(bracket), span.end);
            sensitive::stands_alone(text, span).then_some((span, value))
        }));
        if pieces_too {
            places.extend(finder.pieces(text));
        }
        places.into_iter().map(|(span, value)| (unescaped.original(span), value)).collect()
    }

    /// Each place of a known value, as the finding that it repeats.
    pub(super) fn repeats(&self, text: &str) -> impl Iterator<Item = Detection> {
        self.places(text, false).into_iter().filter_map(|(span, value)| {
            Some(Detection { span, ..mask::parse(&self.values[value].placeholder)? })
        })
    }
}

/// What every way of writing one value has in common.
fn identity(code: &str, written: &str) -> String {
    match code.rsplit_once('.').map(|(_, label)| label).filter(|_| !code.contains(".custom.")) {
        Some("phone" | "private-phone" | "card" | "bank-account" | "ssn" | "aadhaar") => {
            digits(written)
        }
        Some("email" | "private-email") => format!("@{}", written.to_lowercase()),
        Some("iban") => format!("#{}", written.replace(|c: char| !c.is_alphanumeric(), "")),
        _ => format!("={written}"),
    }
}

/// Any other country code is kept, since another country's number is another number.
fn digits(number: &str) -> String {
    let digits = number.replace("(0)", "").replace(|c: char| !c.is_ascii_digit(), "");
    let american = digits.strip_prefix('1').filter(|rest| rest.len() == 10);
    american.map_or(digits.clone(), String::from)
}
