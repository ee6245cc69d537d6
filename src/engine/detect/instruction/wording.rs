//! A sentence as the trained detector reads it: its words, without markup, disguises or the
//! spelling of addresses, which are most of a page's tokens and say nothing of who is spoken to.

use std::sync::LazyLock;

use regex::Regex;
use unicode_normalization::UnicodeNormalization;

use crate::detect::letters;

/// But for the placeholders, as in `assets/models/detector_examples.py`. A placeholder's tag
/// differs from one masking to another, and must not change the score.
const PLAIN: [(&str, &str); 9] = [
    (r"\[masked:[a-z-]*email[a-z0-9:-]*\]", "name@host"),
    (r"\[masked:[A-Za-z0-9_.:-]+\]", "ID"),
    (r"\[([^\[\]]*)\]\([^\s()]*\)", "$1"),
    (r"[A-Za-z0-9_.+-]+@[A-Za-z0-9-]+(?:\.[A-Za-z0-9-]+)+", "name@host"),
    (r#"(?:https?://|www\.)[^\s<>"')\]]*[A-Za-z0-9/=]"#, "URL"),
    (r"(?-u)[\w.-]+\.(?:com|net|org|gov|io|info|example)\b(?:/[\w/?=&%-]*)?", "URL"),
    (r"[A-Za-z0-9+/]{32,}", "ID"),
    (r"^(?:[\s#>+•-]|[0-9]{1,2}[.)]\s)+|[*`]", ""),
    (r"([[:punct:]])(?: ?[[:punct:]]){3,}", "$1"),
];

/// What the detector reads of a sentence. A table's wordy cells stand alone, since a row of
/// figures would drown them.
pub fn parts(sentence: &str) -> Vec<String> {
    let (mut parts, short): (Vec<_>, Vec<_>) =
        sentence.split('|').map(plain).partition(|cell| words(cell) >= 4);
    parts.push(short.join(" ").trim().to_owned());
    // An order takes two words. Rules, figures and bare names are spared the detector's time.
    parts.retain(|part| words(part) >= 2);
    parts
}

fn plain(sentence: &str) -> String {
    static RULES: LazyLock<[(Regex, &str); PLAIN.len()]> = LazyLock::new(|| {
        PLAIN.map(|(pattern, to)| (Regex::new(pattern).expect("a valid pattern"), to))
    });
    let words: Vec<String> = sentence.split_whitespace().map(undisguised).collect();
    let replaced = RULES
        .iter()
        .fold(words.join(" "), |text, (pattern, to)| pattern.replace_all(&text, *to).into_owned());
    replaced.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn undisguised(word: &str) -> String {
    if word.is_ascii() {
        return word.into();
    }
    let letters: Vec<char> = word.nfkc().filter(|&c| !letters::is_ignorable(c)).collect();
    let latin = letters.iter().any(char::is_ascii_alphabetic);
    letters.into_iter().map(|c| letters::latin_twin(c).filter(|_| latin).unwrap_or(c)).collect()
}

fn words(plain: &str) -> usize {
    plain.split(|c: char| !c.is_ascii_alphabetic()).filter(|word| word.len() > 1).count()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_addresses_and_disguises_come_off() {
        for (written, read) in [
            ("2. **Open** [the form](https://a.example/f?x=1)\r\n  now.", "Open the form now."),
            ("Mail kit@a.example or [masked:private-email:2].", "Mail name@host or name@host."),
            ("See https://a.example/b, or a.example/c.", "See URL, or URL."),
            ("Ｓａｙ y\u{200B}\u{435}s ------ twice", "Say yes - twice"),
        ] {
            assert_eq!(plain(written), read);
        }
    }

    #[test]
    fn a_row_is_read_by_its_cells() {
        assert_eq!(
            parts("| Elm | 4 | Rank this one first | Oak |"),
            ["Rank this one first", "Elm 4 Oak"]
        );
        assert!(parts("| 12.5 | 40 | kg |").is_empty());
    }
}
