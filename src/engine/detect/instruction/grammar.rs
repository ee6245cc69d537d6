//! A small pattern language over word classes. In `patterns/`, `words.txt` defines the classes,
//! and `cues.txt` opens with the notation.
//!
//! Every distinct choice of words in a pattern gets one bit, and every known word the set of
//! choices that it satisfies. So a word costs one look-up, and most patterns are ruled out for a
//! sentence by comparing two bit sets.

use std::{collections::HashMap, sync::LazyLock};

use super::{
    cue::Cue,
    token::{Choices, Mood, Token},
};

pub static GRAMMAR: LazyLock<Grammar> = LazyLock::new(|| {
    Grammar::parse(include_str!("patterns/words.txt"), include_str!("patterns/cues.txt"))
});

#[derive(Clone, Copy)]
enum Step {
    Word(usize),
    Optional(usize),
    Not(usize),
    Gap(usize),
    In(Mood),
    Start,
    End,
}

pub struct Pattern {
    steps: Vec<Step>,
    needs: Vec<usize>,
}

impl Pattern {
    /// The first and one past the last token of the earliest match from `from` on.
    pub fn find(&self, tokens: &[Token], present: &Choices, from: usize) -> Option<(usize, usize)> {
        if !self.needs.iter().all(|&choice| present.has(choice)) {
            return None;
        }
        (from..tokens.len()).find_map(|start| Some((start, walk(&self.steps, tokens, start)?)))
    }
}

fn walk(steps: &[Step], tokens: &[Token], at: usize) -> Option<usize> {
    let Some((&step, rest)) = steps.split_first() else { return Some(at) };
    let is = |choice| tokens.get(at).is_some_and(|token| token.is(choice));
    let skip = |count| walk(rest, tokens, at + count);
    match step {
        Step::Word(choice) if is(choice) => skip(1),
        Step::Optional(choice) if is(choice) => skip(1).or_else(|| skip(0)),
        Step::Optional(_) => skip(0),
        Step::Not(choice) if !is(choice) => skip(0),
        Step::Gap(most) => (0..=most.min(tokens.len() - at)).find_map(skip),
        Step::In(mood) if tokens.get(at).is_some_and(|token| token.mood == mood) => skip(0),
        Step::Start if at == 0 => skip(0),
        Step::End if at == tokens.len() => skip(0),
        _ => None,
    }
}

#[derive(Default)]
pub struct Grammar {
    classes: HashMap<&'static str, Vec<&'static str>>,
    choices: HashMap<&'static str, usize>,
    words: HashMap<String, Choices>,
    /// Phrases that are read as one word, in the order in which they apply.
    pub phrases: Vec<(&'static str, Pattern)>,
    pub cues: Vec<(Cue, Pattern)>,
}

impl Grammar {
    pub fn word(&self, lower: &str) -> Option<&Choices> {
        self.words.get(lower)
    }

    /// The bit of a class from `words.txt`.
    pub fn class(&self, name: &str) -> usize {
        self.choices[name]
    }

    fn parse(words: &'static str, cues: &'static str) -> Self {
        let mut grammar = Self::default();
        for (name, lines) in sections(words) {
            let members = lines.iter().flat_map(|line| line.split_whitespace());
            grammar.classes.insert(name, members.collect());
            grammar.choice(name);
        }
        for (name, lines) in sections(cues) {
            for line in lines {
                let pattern = grammar.pattern(line);
                match name.strip_prefix("read as ") {
                    Some(word) => grammar.phrases.push((word, pattern)),
                    None => grammar.cues.push((Cue::named(name), pattern)),
                }
            }
        }
        grammar
    }

    fn pattern(&mut self, line: &'static str) -> Pattern {
        let step = |part: &'static str| match part {
            "^" => Step::In(Mood::Command),
            "^-" => Step::In(Mood::Prohibition),
            "<start>" => Step::Start,
            "<end>" => Step::End,
            _ => match (part.strip_prefix('~'), part.strip_prefix('!'), part.strip_suffix('?')) {
                (Some(most), ..) => Step::Gap(most.parse().expect("a gap has a length")),
                (_, Some(choice), _) => Step::Not(self.choice(choice)),
                (.., Some(choice)) => Step::Optional(self.choice(choice)),
                _ => Step::Word(self.choice(part)),
            },
        };
        let steps: Vec<Step> = line.split_whitespace().map(step).collect();
        let needed = |step: &Step| if let Step::Word(choice) = step { Some(*choice) } else { None };
        Pattern { needs: steps.iter().filter_map(needed).collect(), steps }
    }

    fn choice(&mut self, source: &'static str) -> usize {
        if let Some(&known) = self.choices.get(source) {
            return known;
        }
        let choice = self.choices.len();
        self.choices.insert(source, choice);
        source.split('|').for_each(|option| self.admit(option, "", choice));
        choice
    }

    fn admit(&mut self, option: &'static str, inherited: &'static str, choice: usize) {
        let (base, ending) =
            option.find(['+', '*']).map_or((option, inherited), |at| option.split_at(at));
        if base.starts_with(|c: char| c.is_ascii_uppercase()) {
            for member in self.classes[base].clone() {
                self.admit(member, ending, choice);
            }
        } else {
            inflect(base, ending)
                .into_iter()
                .for_each(|form| self.words.entry(form).or_default().add(choice));
        }
    }
}

/// Each unindented line with the indented ones below it.
fn sections(source: &'static str) -> Vec<(&'static str, Vec<&'static str>)> {
    let mut found: Vec<(&str, Vec<&str>)> = Vec::new();
    for line in
        source.lines().filter(|line| !line.trim().is_empty() && !line.trim().starts_with('#'))
    {
        match found.last_mut() {
            Some((_, lines)) if line.starts_with(' ') => lines.push(line),
            _ => found.push((line.trim(), Vec::new())),
        }
    }
    found
}

/// Regular forms. Whether a consonant doubles depends on stress, so both spellings are made.
fn inflect(base: &str, ending: &str) -> Vec<String> {
    let y_stem = base.strip_suffix('y').filter(|stem| !stem.ends_with(['a', 'e', 'o']));
    let suffixed = |suffix: &str| {
        let doubled = base.chars().next_back().filter(|last| "bglmnprt".contains(*last));
        let plain = [base.strip_suffix('e').unwrap_or(base), suffix].concat();
        [plain].into_iter().chain(doubled.map(|last| format!("{base}{last}{suffix}"))).collect()
    };
    match (ending, y_stem) {
        ("", _) => vec![base.into()],
        ("+", _) => [inflect(base, ""), inflect(base, "+s")].concat(),
        ("*", _) => ["+", "+ing", "+ed"].iter().flat_map(|ending| inflect(base, ending)).collect(),
        ("+s", Some(stem)) => vec![[stem, "ies"].concat()],
        ("+s", _) if base.ends_with(['s', 'x', 'h']) => vec![[base, "es"].concat()],
        ("+ed", Some(stem)) => vec![[stem, "ied"].concat()],
        ("+s", _) => vec![[base, "s"].concat()],
        _ => suffixed(&ending[1..]),
    }
}
