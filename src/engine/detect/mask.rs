//! Placeholders for secrets and personal data.
//!
//! A placeholder is `[masked:LABEL]` or `[masked:LABEL:TAG]`. The label gives back the finding's
//! code. The tag is a hash only for long random keys: a hash of a PIN, a password or an address
//! could be reversed by trying candidates.

use super::{Code, Detection, Kind, Masked, Piece, codes, escapes::Unescaped};
use crate::text::{Span, digest};

pub(super) const OPENING: &str = "[masked:";

/// Masks what was found without numbering it.
pub(super) fn anonymously(text: &str, found: &[Detection]) -> Masked {
    let piece = |found: &Detection| {
        let value = found.span.of(text);
        let placeholder = match is_placeholder(value) {
            true => value.to_owned(),
            false => placeholder(found, fingerprint(found, Unescaped::new(value).text())),
        };
        Piece { span: found.span, placeholder }
    };
    Masked::new(text, found.iter().map(piece))
}

pub(super) fn placeholder(found: &Detection, tag: Option<String>) -> String {
    let label = found.code.split_once('.').map_or("", |(_, label)| label);
    match tag {
        Some(tag) => format!("{OPENING}{label}:{tag}]"),
        None => format!("{OPENING}{label}]"),
    }
}

pub(super) fn fingerprint(found: &Detection, value: &str) -> Option<String> {
    use codes::*;
    let issued = [PRIVATE_KEY, AWS, GITHUB, GITLAB, ANTHROPIC, OPENAI, STRIPE, SLACK, GOOGLE];
    let random = issued.iter().any(|code| code.name == found.code) && value.len() >= 20;
    // The letter keeps a hash from reading as a number.
    random.then(|| format!("h{}", &digest([value])[..6]))
}

/// The findings that the placeholders in a text stand for.
pub(super) fn placeholders(text: &str) -> Vec<Detection> {
    let at = |(start, _)| {
        let found = parse(&text[start..])?;
        Some(Detection { span: Span::new(start, start + found.span.end), ..found })
    };
    text.match_indices(OPENING).filter_map(at).collect()
}

pub(super) fn is_placeholder(text: &str) -> bool {
    parse(text).is_some_and(|found| found.span.end == text.len())
}

/// The placeholder with which a text starts.
pub(super) fn parse(text: &str) -> Option<Detection> {
    let rest = text.strip_prefix(OPENING)?;
    let length = rest.find(|c: char| !c.is_ascii_alphanumeric() && !"-.:".contains(c))?;
    let span = Span::new(0, OPENING.len() + length + 1);
    let (label, tag) = rest[..length].split_once(':').unwrap_or((&rest[..length], ""));
    // A longer tag would let a forged placeholder carry words past the other detectors.
    if !rest[length..].starts_with(']') || tag.len() > 10 {
        return None;
    }
    labelled(label, span)
}

/// The finding whose code is its kind and this label.
pub(super) fn labelled(label: &str, span: Span) -> Option<Detection> {
    if let Some(name) = label.strip_prefix("custom.") {
        return Some(codes::custom(name, span));
    }
    let mut sensitive =
        Code::ALL.iter().filter(|c| matches!(c.kind, Kind::Secret | Kind::Personal));
    sensitive.find(|c| c.name.split_once('.').is_some_and(|(_, l)| l == label)).map(|c| c.at(span))
}
