//! The one way for hostile text to become safe to show.

use std::fmt::Write;

use icu_properties::{CodePointSetData, props::DefaultIgnorableCodePoint};
use unicode_segmentation::UnicodeSegmentation;

/// Turns control, bidi, zero-width and tag characters into visible tokens such as `‹U+200B›`.
/// Line breaks stay, tabs become spaces, and well-formed emoji are left whole.
pub fn escape(text: &str) -> String {
    if text.bytes().all(|b| b == b'\n' || (b' '..=b'~').contains(&b)) {
        return text.to_owned();
    }
    let mut safe = String::with_capacity(text.len());
    for grapheme in text.graphemes(true) {
        match grapheme {
            "\n" | "\r\n" => safe.push('\n'),
            "\t" => safe.push_str("    "),
            _ if !grapheme.chars().any(is_unseen) || emojis::get(grapheme).is_some() => {
                safe.push_str(grapheme);
            }
            _ => grapheme.chars().for_each(|c| reveal(c, &mut safe)),
        }
    }
    safe
}

/// [`escape`], with every run of white space as one space.
pub fn escape_line(text: &str) -> String {
    escape(text).split_whitespace().collect::<Vec<_>>().join(" ")
}

fn is_unseen(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{2028}' | '\u{2029}' | '\u{FFF9}'..='\u{FFFB}')
        || CodePointSetData::new::<DefaultIgnorableCodePoint>().contains(c)
}

fn reveal(c: char, safe: &mut String) {
    let code = u32::from(c);
    match code {
        0x1B => safe.push_str("‹ESC›"),
        // Tag characters mirror ASCII. A run of them reads as one token that spells its payload.
        0xE0020..=0xE007E => {
            let in_run = safe.ends_with("»›");
            if in_run {
                safe.truncate(safe.len() - "»›".len());
            } else {
                safe.push_str("‹tags«");
            }
            safe.push(char::from(code as u8));
            safe.push_str("»›");
        }
        _ if is_unseen(c) => {
            let _ = write!(safe, "‹U+{code:04X}›");
        }
        _ => safe.push(c),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn unseen_characters_become_tokens() {
        assert_eq!(escape("a\x1b[2Jb\r"), "a‹ESC›[2Jb‹U+000D›");
        assert_eq!(escape("pay\u{200B}load\u{202E}"), "pay‹U+200B›load‹U+202E›");
        assert_eq!(escape("ok\u{E0068}\u{E0069}"), "ok‹tags«hi»›");
    }

    #[test]
    fn ordinary_text_and_emoji_stay() {
        let text = "Café 退款 नमस्ते 👩‍👩‍👧 ❤️\nnext";
        assert_eq!(escape(text), text);
        assert_eq!(escape_line("a\r\n\tb"), "a b");
    }

    #[test]
    fn arbitrary_text_escapes_once_and_for_all() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..300 {
            let mut pick = || match rng.u8(..4) {
                0 => rng.char('\0'..='\u{FF}'),
                1 => rng.char('\u{2000}'..='\u{206F}'),
                2 => rng.char('\u{E0000}'..='\u{E01EF}'),
                _ => rng.char(..),
            };
            let safe = escape(&(0..24).map(|_| pick()).collect::<String>());
            assert!(!safe.chars().any(|c| c != '\n' && is_unseen(c)), "{safe:?}");
            assert_eq!(escape(&safe), safe);
        }
    }
}
