//! Numbers that identify an account or a person, checked by their check digits.

use super::{Lead, contacts, digits::Number, stands_alone};
use crate::{
    detect::{Code, Detection, codes},
    text::Span,
};

/// More groups than any card or phone number has.
const MOST_GROUPS: usize = 7;

pub fn find(text: &str, found: &mut Vec<Detection>) {
    let mut done = 0;
    for (start, byte) in text.bytes().enumerate() {
        if start < done || !byte.is_ascii_digit() {
            continue;
        }
        let groups = groups(text, start);
        let hit = iban(text, start).or_else(|| passport(text, groups[0])).or_else(|| {
            // The longest reading first: a card may be followed by its expiry date.
            (1..=groups.len()).rev().find_map(|count| classify(text, &groups[..count]))
        });
        done = hit.as_ref().map_or(groups[0].end, |hit| hit.span.end);
        found.extend(hit);
    }
}

fn groups(text: &str, mut start: usize) -> Vec<Span> {
    const BETWEEN: [&str; 11] =
        ["\n", "\r\n", ") ", " (", ")", " ", "-", ".", "\u{A0}", "\u{2011}", "\u{2013}"];
    let mut groups = Vec::new();
    loop {
        let end = start + text[start..].bytes().take_while(u8::is_ascii_digit).count();
        groups.push(Span::new(start, end));
        let mut rests = BETWEEN.iter().filter_map(|mark| text[end..].strip_prefix(mark));
        match rests.find(|rest| rest.starts_with(|c: char| c.is_ascii_digit())) {
            Some(rest) if groups.len() < MOST_GROUPS => start = text.len() - rest.len(),
            _ => return groups,
        }
    }
}

fn classify(text: &str, groups: &[Span]) -> Option<Detection> {
    let mut span = Span::new(groups.first()?.start, groups.last()?.end);
    let length: usize = groups.iter().map(|group| group.end - group.start).sum();
    if !(7..=19).contains(&length) || !stands_alone(text, span) || is_fragment(text, span) {
        return None;
    }
    let bracketed = text[..span.start].ends_with('(') && span.of(text).contains(')');
    span.start -= usize::from(bracketed || text[..span.start].ends_with('+'));
    let number = Number {
        written: span.of(text),
        digits: span.of(text).bytes().filter(u8::is_ascii_digit).map(|b| b - b'0').collect(),
        groups: groups.iter().map(|group| group.end - group.start).collect(),
    };
    let lead = Lead::of(text, span.start);
    // Part of a longer row of figures is a card only if something says so.
    let mut before = text[..span.start].bytes().rev();
    let in_row = before.next() == Some(b' ') && before.next().is_some_and(|b| b.is_ascii_digit());
    // A check digit vouches for a number that wraps; a phone number has none.
    let phone = || contacts::phone(&number, &lead).filter(|_| !number.written.contains('\n'));
    let code = identity(&number, &lead, in_row).or_else(phone)?;
    Some(code.at(span))
}

/// Whether the digits belong to a decimal, an identifier or a link.
fn is_fragment(text: &str, span: Span) -> bool {
    let joined = |mark: Option<u8>, beyond: Option<u8>, marks: &[u8]| {
        mark.is_some_and(|m| marks.contains(&m))
            && beyond.is_some_and(|b| b.is_ascii_alphanumeric())
    };
    let (mut before, mut after) = (text[..span.start].bytes().rev(), text[span.end..].bytes());
    joined(before.next(), before.next(), b"-./_") || joined(after.next(), after.next(), b"-._")
}

fn identity(number: &Number, lead: &Lead, in_row: bool) -> Option<Code> {
    let Number { written, digits, groups } = number;
    if written.contains(['+', '.', '(']) {
        return None;
    }
    let other = lead.has(3, "order invoice tracking serial isbn imei ticket reference part sku");
    let unlabelled = !other && !in_row;
    let card_groups = matches!(groups[..], [15 | 16] | [4, 4, 4, 4] | [4, 6, 4 | 5]);
    let card = lead.has(6, "card visa mastercard amex credit debit cc pan");
    if is_card(digits) && (card || (card_groups && unlabelled)) {
        return Some(codes::CARD);
    }
    let aadhaar = lead.has(6, "aadhaar aadhar uid uidai आधार");
    let aadhaar_groups = groups[..] == [4, 4, 4] && !groups_are_years(digits);
    if is_aadhaar(digits) && (aadhaar || (aadhaar_groups && unlabelled)) {
        return Some(codes::AADHAAR);
    }
    let ssn_groups = groups[..] == [3, 2, 4] && !written.contains(char::is_whitespace);
    if is_ssn(digits) && (lead.has(5, "ssn social") || (ssn_groups && unlabelled)) {
        return Some(codes::SSN);
    }
    let account =
        lead.has(3, "account acct") && lead.has(12, "bank wire routing sort checking savings");
    (account && digits.len() >= 8).then_some(codes::ACCOUNT)
}

fn groups_are_years(digits: &[u8]) -> bool {
    digits.chunks(4).all(|year| matches!(year, [1, 9, ..] | [2, 0, ..]))
}

fn is_card(digits: &[u8]) -> bool {
    let issued = matches!(
        (digits, digits.len()),
        ([4, ..], 13 | 16 | 19)
            | ([5, 0..=8, ..] | [2, 2..=7, ..] | [8, 1 | 2, ..], 16)
            | ([3, 4 | 7, ..], 15)
            | ([3, 0 | 6 | 8, ..], 14)
            | ([3, 5, ..] | [6, ..], 16..=19)
    );
    let luhn = digits.iter().rev().enumerate().map(|(place, &digit)| {
        u32::from(if place % 2 == 0 { digit } else { digit * 2 % 10 + digit / 5 })
    });
    issued && luhn.sum::<u32>() % 10 == 0
}

/// Verhoeff's check: a product in the symmetry group of the pentagon.
fn is_aadhaar(digits: &[u8]) -> bool {
    const STEP: [u8; 10] = [1, 5, 7, 6, 2, 8, 3, 0, 9, 4];
    let product = digits.iter().rev().enumerate().fold(0, |a: u8, (place, &digit)| {
        let b = (0..place % 8).fold(digit, |b, _| STEP[usize::from(b)]);
        let turn = if a < 5 { (a + b) % 5 } else { (a + 10 - b) % 5 };
        turn + if (a < 5) == (b < 5) { 0 } else { 5 }
    });
    digits.len() == 12 && digits[0] >= 2 && product == 0
}

fn is_ssn(digits: &[u8]) -> bool {
    let never_issued = matches!(
        digits,
        [0, 0, 0, ..] | [6, 6, 6, ..] | [9, ..] | [_, _, _, 0, 0, ..] | [.., 0, 0, 0, 0]
    );
    digits.len() == 9 && !never_issued
}

/// The IBAN whose check digits start at `digits`.
fn iban(text: &str, digits: usize) -> Option<Detection> {
    let start = digits.checked_sub(2)?;
    let length = iban_length(text.get(start..digits)?)?;
    let mut characters = Vec::with_capacity(length);
    let mut end = start;
    for (at, c) in text[start..].char_indices().take(2 * length) {
        if characters.len() < length && !(c.is_whitespace() || c == '-') {
            characters.push(c.to_digit(36)?);
            end = start + at + 1;
        }
    }
    let span = Span::new(start, end);
    let rotated = characters.iter().cycle().skip(4).take(length);
    let rest = rotated.fold(0, |rest, &n| (rest * if n < 10 { 10 } else { 100 } + n) % 97);
    (characters.len() == length && rest == 1 && stands_alone(text, span))
        .then(|| codes::IBAN.at(span))
}

fn iban_length(country: &str) -> Option<usize> {
    Some(match country {
        "NO" => 15,
        "BE" => 16,
        "DK" | "FI" | "NL" | "FO" | "GL" => 18,
        "SI" | "MK" => 19,
        "AT" | "EE" | "LT" | "LU" | "BA" | "KZ" | "XK" => 20,
        "CH" | "HR" | "LI" | "LV" => 21,
        "DE" | "GB" | "IE" | "BG" | "RS" | "ME" | "GE" | "BH" | "CR" => 22,
        "AE" | "IL" | "GI" | "IQ" => 23,
        "ES" | "SE" | "CZ" | "SK" | "RO" | "SA" | "PK" | "AD" | "MD" | "TN" | "VG" => 24,
        "PT" => 25,
        "IS" | "TR" => 26,
        "FR" | "IT" | "GR" | "MC" | "SM" => 27,
        "PL" | "HU" | "CY" | "AL" | "AZ" | "LB" | "DO" | "GT" | "BY" => 28,
        "BR" | "UA" | "QA" | "EG" => 29,
        "JO" | "KW" | "MU" => 30,
        "MT" => 31,
        _ => return None,
    })
}

fn passport(text: &str, digits: Span) -> Option<Detection> {
    let letters = text[..digits.start].bytes().rev().take(2).take_while(u8::is_ascii_uppercase);
    let span = Span::new(digits.start - letters.count(), digits.end);
    let shaped = (7..=9).contains(&(span.end - span.start)) && stands_alone(text, span);
    (shaped && Lead::of(text, span.start).has(3, "passport")).then(|| codes::PASSPORT.at(span))
}
