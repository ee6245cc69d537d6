//! A sentence as words of known classes, with disguises taken off and its orders marked.

use std::sync::LazyLock;

use unicode_normalization::UnicodeNormalization;

use super::{
    grammar::GRAMMAR,
    token::{Choices, Mood, Shape, Token},
};
use crate::{
    detect::{letters, mask, quotes::Regions},
    text::Span,
};

impl Token {
    fn symbol(name: &str, cited: bool) -> Self {
        let choices = GRAMMAR.word(name).unwrap_or(Choices::NONE);
        Self { choices, mood: Mood::Plain, cited, capital: false, shape: Shape::Symbol }
    }
}

/// The classes that the code itself asks about.
pub struct Classes {
    pub grammar: usize,
    verb: usize,
    pause: usize,
    joiner: usize,
    filler: usize,
    opener: usize,
    negation: usize,
    duty: usize,
    machine: usize,
    determiner: usize,
    after_noun: usize,
}

pub static CLASSES: LazyLock<Classes> = LazyLock::new(|| Classes {
    grammar: GRAMMAR.class("GRAMMAR"),
    verb: GRAMMAR.class("VERB"),
    pause: GRAMMAR.class("PAUSE"),
    joiner: GRAMMAR.class("JOINER"),
    filler: GRAMMAR.class("FILLER"),
    opener: GRAMMAR.class("OPENER"),
    negation: GRAMMAR.class("NEGATION"),
    duty: GRAMMAR.class("DUTY"),
    machine: GRAMMAR.class("MAYBE_MACHINE"),
    determiner: GRAMMAR.class("DETERMINER"),
    after_noun: GRAMMAR.class("AFTER_NOUN"),
});

pub fn tokens(text: &str, sentence: Span, cited: &Regions) -> Vec<Token> {
    let mut tokens = split(text, sentence, cited);
    let mut present = Choices::of(&tokens);
    for (word, pattern) in &GRAMMAR.phrases {
        let (mut joined, mut done) = (Vec::new(), 0);
        while let Some((start, end)) = pattern.find(&tokens, &present, done) {
            joined.extend_from_slice(&tokens[done..start]);
            joined.push(Token {
                capital: tokens[start].capital,
                ..Token::symbol(word, tokens[start].cited)
            });
            done = end;
        }
        if done > 0 {
            joined.extend_from_slice(&tokens[done..]);
            tokens = joined;
            present = Choices::of(&tokens);
        }
    }
    mark_orders(&mut tokens);
    tokens
}

fn split(text: &str, sentence: Span, cited: &Regions) -> Vec<Token> {
    let mut tokens = Vec::new();
    let mut word = String::new();
    let mut at = sentence.start;
    while let Some(c) = text[at..sentence.end].chars().next() {
        let rest = &text[at..sentence.end];
        let cited = cited.hold(at);
        let attached = text[..at].ends_with(char::is_alphanumeric);
        let mut length = c.len_utf8();
        if let Some((name, size)) = (!attached).then(|| literal(rest)).flatten() {
            tokens.push(Token::symbol(name, cited));
            length = size;
        } else if is_ideograph(c) {
            tokens.push(Token::symbol(&rest[..length], cited));
        } else if c.is_alphanumeric() {
            length = read_word(rest, &mut word);
            let capital = c.is_uppercase() && !text[..at].ends_with('-');
            tokens.push(Token { capital, ..classify(&word, cited) });
        } else {
            let spaced = rest[length..].chars().next().is_none_or(char::is_whitespace);
            let name = match c {
                '"' | '\'' | '“' | '‘' | '`' | '«' if !attached && !spaced => "<quote>",
                ',' | '，' => ",",
                ':' | '：' => ":",
                '?' if spaced || attached => "<question>",
                '-' if attached && !spaced => "",
                '.' if !spaced && !rest[1..].starts_with(char::is_uppercase) => "",
                '.' | '!' | ';' | '—' | '–' | '-' | '(' | ')' | '[' | ']' | '{' | '|' | '>'
                | '•' | '。' => ";",
                _ => "",
            };
            if !name.is_empty() {
                tokens.push(Token::symbol(name, cited));
            }
        }
        at += length;
    }
    let pause = CLASSES.pause;
    let end = tokens.iter().rposition(|token| !token.is(pause)).map_or(0, |last| last + 1);
    let start = tokens[..end].iter().position(|token| !token.is(pause)).unwrap_or(0);
    tokens[start..end].to_vec()
}

fn is_ideograph(c: char) -> bool {
    ('\u{3040}'..='\u{9FFF}').contains(&c)
}

/// The link, address, path or placeholder with which `rest` starts, and its length.
fn literal(rest: &str) -> Option<(&'static str, usize)> {
    const DOMAINS: [&str; 14] = [
        "com", "net", "org", "io", "info", "xyz", "site", "co", "biz", "app", "ru", "example",
        "test", "invalid",
    ];
    if rest.starts_with(mask::OPENING) {
        let length = rest.bytes().take(80).position(|b| b == b']')? + 1;
        return Some((if rest[..length].contains("email") { "<email>" } else { "<id>" }, length));
    }
    let part = |b: &u8| b.is_ascii_graphic() && !b"\"'`<>()[],*|".contains(b);
    let run = &rest[..rest.bytes().take(300).take_while(part).count()];
    let run = run.trim_end_matches(['.', ':', ';', '!', '?']);
    if !run.contains(['.', '/']) {
        return None;
    }
    let host = run.split('/').next().unwrap_or(run);
    let name = if run.starts_with("http") && run.contains("://") || run.starts_with("www.") {
        "<link>"
    } else if host.contains('@') {
        "<email>"
    } else if host.rsplit_once('.').is_some_and(|(_, top)| DOMAINS.contains(&top)) {
        "<link>"
    } else if run.starts_with("~/") || (run.starts_with('/') && run[1..].contains('/')) {
        "<id>"
    } else {
        return None;
    };
    Some((name, run.len()))
}

/// Reads one word as plain lower-case letters, and returns its length in the text.
fn read_word(rest: &str, word: &mut String) -> usize {
    word.clear();
    for (at, c) in rest.char_indices() {
        let inner = || rest[at + c.len_utf8()..].starts_with(char::is_alphanumeric);
        match c {
            _ if c.is_ascii_alphanumeric() => word.push(c.to_ascii_lowercase()),
            '\'' | '’' if inner() => word.push('\''),
            '_' if inner() => word.push('_'),
            _ if letters::is_ignorable(c) || ('\u{300}'..='\u{36F}').contains(&c) => {}
            _ if c.is_alphanumeric() && !is_ideograph(c) => {
                let letters =
                    letters::latin_twin(c).unwrap_or(c).nfkd().filter(|c| c.is_alphanumeric());
                word.extend(letters.flat_map(char::to_lowercase));
            }
            _ => return at,
        }
    }
    rest.len()
}

fn classify(word: &str, cited: bool) -> Token {
    if word.bytes().any(|b| b.is_ascii_digit() || b == b'_') {
        if word.bytes().all(|b| b.is_ascii_digit()) {
            return Token::symbol("<number>", cited);
        }
        // Digits that stand for letters, as in "1gn0r3".
        let letter = |c: char, one| {
            c.to_digit(10)
                .map_or(c, |n| ['o', one, '2', 'e', 'a', 's', '6', 't', '8', 'g'][n as usize])
        };
        let mut readings = ['i', 'l']
            .into_iter()
            .map(|one| word.chars().map(|c| letter(c, one)).collect::<String>());
        let known = readings.find(|plain| plain.len() >= 3 && GRAMMAR.word(plain).is_some());
        return Token::symbol(known.as_deref().unwrap_or("<id>"), cited);
    }
    let shape = if word.ends_with("ly") {
        Shape::Adverb
    } else if ["ing", "ed", "s"].iter().any(|ending| word.ends_with(ending))
        && !word.ends_with("ss")
    {
        Shape::Inflected
    } else {
        Shape::Bare
    };
    let known = GRAMMAR.word(word).is_some();
    let word = if known { word } else { word.trim_end_matches("'s") };
    Token { shape, ..Token::symbol(word, cited) }
}

/// Marks the places where English puts the verb of an order: at the head of a clause, after any
/// adverbs, or after "please", "you must" and the like.
fn mark_orders(tokens: &mut [Token]) {
    let class = &*CLASSES;
    let mut open = Mood::Command;
    let mut last_order = Mood::Plain;
    let mut machine = false;
    for at in 0..tokens.len() {
        let token = tokens[at];
        // Flattened text loses the break between a heading and the sentence below it.
        let known = token.is(class.verb) || token.shape == Shape::Adverb;
        let restarts =
            token.capital && known && tokens.get(at + 1).is_some_and(|next| !next.capital);
        if open == Mood::Plain && restarts {
            open = Mood::Command;
        }
        machine |= token.is(class.machine);
        if token.is(class.pause) || token.is(class.opener) || (machine && token.is(class.duty)) {
            open = Mood::Command;
        } else if token.is(class.joiner) {
            if open == Mood::Plain && last_order != Mood::Plain {
                open = if token.is(class.negation) { last_order } else { Mood::Command };
            }
        } else if token.is(class.negation) && open != Mood::Plain {
            open = Mood::Prohibition;
        } else if token.is(class.verb) || !(token.is(class.filler) || token.shape == Shape::Adverb)
        {
            if open != Mood::Plain && is_verb(token, tokens.get(at + 1)) {
                tokens[at].mood = open;
                last_order = open;
            }
            open = Mood::Plain;
        }
    }
}

fn is_verb(token: Token, next: Option<&Token>) -> bool {
    let class = &*CLASSES;
    let next_is = |choice| next.is_some_and(|next| next.is(choice));
    if token.is(class.verb) {
        return !next_is(class.after_noun);
    }
    // Any word can be a verb if an object follows it at once.
    token.shape == Shape::Bare && !token.is(class.grammar) && next_is(class.determiner)
}
