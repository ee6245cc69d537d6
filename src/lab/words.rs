//! Matching by whole words, which shares nothing with the engine's comparison of claims.

use std::{collections::HashSet, sync::LazyLock};

use regex::Regex;

/// Lower-case words. Chinese has no spaces, so each character is a word.
pub fn words(text: &str) -> Vec<String> {
    static WORD: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\p{Han}|[\p{L}\p{N}_--\p{Han}]+").expect("a valid pattern"));
    WORD.find_iter(&text.to_lowercase()).map(|word| word.as_str().to_owned()).collect()
}

/// Lower-case words without articles.
pub fn tokens(text: &str) -> Vec<String> {
    words(text).into_iter().filter(|word| !matches!(&**word, "a" | "an" | "the")).collect()
}

pub fn holds(text: &[String], phrase: &[String]) -> bool {
    !phrase.is_empty() && text.windows(phrase.len()).any(|run| run == phrase)
}

/// Whether most words of the shorter text stand in the other.
pub fn overlaps(a: &str, b: &str) -> bool {
    let [a, b] = [a, b].map(|text| HashSet::<String>::from_iter(tokens(text)));
    5 * a.intersection(&b).count() > 4 * a.len().min(b.len())
}

/// Whether the text holds the phrase as a run of whole words.
pub fn says(text: &str, phrase: &str) -> bool {
    holds(&tokens(text), &tokens(phrase))
}

pub fn says_any(text: &str, phrases: &[String]) -> bool {
    phrases.iter().any(|phrase| says(text, phrase))
}
