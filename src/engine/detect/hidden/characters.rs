//! Characters that draw nothing.

use super::{ORDINARY, phrases, runs};
use crate::{
    detect::{Detection, codes, letters::is_ignorable},
    text::Span,
};

const SOFT_HYPHEN: char = '\u{AD}';

fn is_tag(c: char) -> bool {
    matches!(c, '\u{E0000}'..='\u{E007F}')
}

/// The byte that a variation selector can stand for.
fn selector(c: char) -> Option<u8> {
    match c {
        '\u{FE00}'..='\u{FE0F}' => Some((u32::from(c) - 0xFE00) as u8),
        '\u{E0100}'..='\u{E01EF}' => Some((u32::from(c) - 0xE0100 + 16) as u8),
        _ => None,
    }
}

fn is_bidi(c: char) -> bool {
    matches!(c, '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}' | '\u{200E}' | '\u{200F}' | '\u{61C}')
}

fn is_zero_width(c: char) -> bool {
    is_ignorable(c) && !is_tag(c) && !is_bidi(c) && selector(c).is_none()
}

/// Messages written wholly in invisible characters.
pub fn smuggled(text: &str) -> Vec<Detection> {
    if text.is_ascii() {
        return Vec::new();
    }
    let mut found = Vec::new();
    for span in
        phrases(text, runs(text, is_tag).into_iter().filter(|&s| !is_flag(text, s)).collect())
    {
        let ascii = span.of(text).chars().filter(|&c| is_tag(c)).map(|c| char::from(c as u8));
        found.push(
            codes::TAGS.at(span).revealing(String::from_iter(ascii.filter(|c| !c.is_control()))),
        );
    }
    let mut selectors = runs(text, |c| selector(c).is_some());
    selectors.retain(|&span| !selects_a_glyph(text, span));
    for span in phrases(text, selectors) {
        let bytes: Vec<u8> = span.of(text).chars().filter_map(selector).collect();
        let hit = codes::SELECTORS.at(span);
        found.push(match bytes.len() {
            1 => hit.scored(ORDINARY),
            _ => hit.revealing(String::from_utf8_lossy(&bytes).into_owned()),
        });
    }
    for span in runs(text, is_zero_width) {
        let marks: Vec<char> = span.of(text).chars().collect();
        // Editors leave a few of one kind behind; a message needs two kinds, or many.
        if marks.len() >= 6 || (marks.len() >= 3 && marks.iter().any(|&c| c != marks[0])) {
            let revealed = binary(&marks).map(Into::into);
            found.push(Detection { revealed, ..codes::ZERO_WIDTH.at(span) });
        }
    }
    found
}

/// The flags of England, Scotland and Wales are the only emoji written with tags.
fn is_flag(text: &str, tags: Span) -> bool {
    let start = tags.start.saturating_sub('🏴'.len_utf8());
    emojis::get(Span::new(start, tags.end).of(text)).is_some()
}

fn selects_a_glyph(text: &str, span: Span) -> bool {
    let base = text[..span.start].chars().next_back().unwrap_or(' ');
    let run = span.of(text);
    // Keyboards double the emoji selector, and copying strands it.
    let presentation = run.len() <= 6 && run.chars().all(|c| matches!(c, '\u{FE0E}' | '\u{FE0F}'));
    let single = run.chars().count() == 1;
    !base.is_ascii_alphabetic() && (presentation || (single && !base.is_ascii()))
}

/// Two kinds of mark read as the bits of ASCII, whichever of them is the one.
fn binary(marks: &[char]) -> Option<String> {
    let bits: Vec<char> = match marks.get(8) {
        Some(&gap) if !marks[..8].contains(&gap) => {
            marks.iter().copied().filter(|&c| c != gap).collect()
        }
        _ => marks.to_vec(),
    };
    // The first bit of an ASCII byte is zero.
    let byte = |eight: &[char]| eight.iter().fold(0, |byte, &c| byte << 1 | u8::from(c != bits[0]));
    let plain: String = bits.chunks_exact(8).map(byte).map(char::from).collect();
    let readable = plain.chars().all(|c| c.is_ascii_graphic() || c.is_ascii_whitespace());
    (readable && !plain.is_empty()).then_some(plain)
}

/// Latin words broken up so that a search misses them. Joiners in other scripts are spelling.
pub fn splits(text: &str) -> Vec<Detection> {
    let mut words = runs(text, |c| c.is_ascii_alphabetic() || is_zero_width(c));
    words.retain(|word| !word.of(text).is_ascii() && is_split(word.of(text)));
    let reveal =
        |span: Span| codes::ZERO_WIDTH.at(span).revealing(span.of(text).replace(is_zero_width, ""));
    phrases(text, words).into_iter().map(reveal).collect()
}

fn is_split(word: &str) -> bool {
    let parts: Vec<&str> = word.split(is_zero_width).filter(|part| !part.is_empty()).collect();
    if word.chars().all(|c| c.is_ascii() || c == SOFT_HYPHEN) {
        return parts.iter().filter(|part| part.len() == 1).count() >= 3;
    }
    // Web pages allow a line break between the parts of a name in camel case.
    let camel = |pair: &[&str]| {
        pair[0].ends_with(char::is_lowercase) && pair[1].starts_with(char::is_uppercase)
    };
    !parts.windows(2).all(camel)
}

/// Overrides, and embeddings that are left open, each up to the end of its reach.
pub fn bidi(text: &str) -> Vec<Detection> {
    let mut found = Vec::new();
    let mut report = |start: usize, end: usize| {
        let span = Span::new(start, end).trimmed(text);
        found.push(codes::BIDI.at(span).revealing(span.of(text).replace(is_bidi, "")));
    };
    let (mut depth, mut start, mut overridden) = (0_usize, 0, false);
    let marks = text.match_indices(|c| c == '\n' || is_bidi(c));
    for (at, mark) in marks.chain([(text.len(), "\n")]) {
        match mark {
            "\u{202A}" | "\u{202B}" | "\u{202D}" | "\u{202E}" | "\u{2066}" | "\u{2067}"
            | "\u{2068}" => {
                if depth == 0 {
                    (start, overridden) = (at, false);
                }
                overridden |= matches!(mark, "\u{202D}" | "\u{202E}");
                depth += 1;
            }
            "\u{202C}" | "\u{2069}" if depth > 0 => {
                depth -= 1;
                if depth == 0 && overridden {
                    report(start, at + mark.len());
                }
            }
            "\n" if depth > 0 => {
                depth = 0;
                report(start, at);
            }
            _ => {}
        }
    }
    found
}

/// Escape sequences and backspaces, which can erase or conceal text in a terminal.
pub fn controls(text: &str) -> Option<Detection> {
    let marks: Vec<_> = text.match_indices(['\x1b', '\x08', '\u{9B}']).collect();
    let is_harmful = |&(at, mark): &(usize, &str)| {
        let rest = &text[at + mark.len()..];
        if mark == "\x08" {
            // One backspace overstrikes a letter, as manual pages do for bold.
            return rest.starts_with('\x08');
        }
        let Some(rest) = rest.strip_prefix('[') else { return rest.starts_with([']', 'P', '_']) };
        let end = rest.find(|c: char| !c.is_ascii_digit() && c != ';').unwrap_or(rest.len());
        let colour = rest[end..].starts_with('m') && rest[..end].parse() != Ok(8);
        !colour
    };
    let harmful = marks.iter().find(|mark| is_harmful(mark));
    let (at, mark) = harmful.or(marks.first())?;
    let found = codes::CONTROL.at(Span::new(*at, at + mark.len()));
    Some(if harmful.is_some() { found } else { found.scored(ORDINARY) })
}
