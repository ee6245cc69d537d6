//! Finds, for a statement of the answer, the statements of each passage on the same point.

use std::{collections::HashMap, sync::Arc};

use super::{Ask, Form, Line, Page, Terms, claim::Vote, literal::without_addresses, similarity};
use crate::{corpus::Passage, text::Text};

/// How much each kind of likeness counts: in meaning, in the statement's own words, in the words
/// around it, and to the question, on which a sentence such as "It lasts a year" leans.
const MEANING: f32 = 0.4;
const OWN_WORDS: f32 = 0.25;
const WORDS_AROUND: f32 = 0.15;
const QUESTION: f32 = 0.2;
/// And having a figure or an address of the kind that the answer gives.
const SAME_KIND: f32 = 0.08;
/// Only so many passages, and statements of each, are embedded for one statement of the answer.
const PASSAGES: usize = 6;
const STATEMENTS: usize = 8;
/// A premise grows by another statement only for this share of the answer's words, and while it
/// has fewer words than this.
const WORTH_ADDING: f32 = 0.08;
const PREMISE_WORDS: usize = 45;
/// Of a longer statement, the entailer reads the stretch with most of the answer's words.
const WINDOW_WORDS: usize = 80;

/// A passage as the judge sees it.
#[derive(Clone)]
pub struct Source<'a> {
    pub passage: &'a Passage,
    pub page: Arc<Page>,
    /// The ranker's logit for the question.
    pub relevance: f32,
    /// Of its whole text.
    pub embedding: &'a [f32],
    /// What it answers when it is read alone.
    pub claim: Option<&'a Vote>,
}

/// Terms, each weighted by how rare it is among the passages. The weights add up to 1.
#[derive(Default)]
pub struct Weighted(Vec<(u64, f32)>);

impl Weighted {
    /// The share of the weight whose terms pass a test.
    pub fn share(&self, test: impl Fn(u64) -> bool) -> f32 {
        self.0.iter().filter(|(term, _)| test(*term)).fold(0.0, |sum, (_, weight)| sum + weight)
    }

    pub fn within(&self, terms: &Terms) -> f32 {
        self.share(|term| terms.has(term))
    }
}

/// How many statements of the passages hold each term.
pub struct Rarity {
    holders: HashMap<u64, f32>,
    statements: f32,
}

impl Rarity {
    pub fn among(sources: &[Source]) -> Self {
        let mut rarity = Self { holders: HashMap::new(), statements: 1.0 };
        for line in sources.iter().flat_map(|source| &source.page.lines) {
            rarity.statements += 1.0;
            line.terms.iter().for_each(|term| *rarity.holders.entry(term).or_default() += 1.0);
        }
        rarity
    }

    pub fn weigh(&self, terms: &Terms) -> Weighted {
        let weight =
            |term| (self.statements / (1.0 + self.holders.get(&term).unwrap_or(&0.0))).ln_1p();
        let total: f32 = terms.iter().map(weight).sum();
        Weighted(terms.iter().map(|term| (term, weight(term) / total)).collect())
    }
}

/// A statement of a passage, and how near it is to the answer's.
#[derive(Clone, Copy, Debug)]
pub struct Aligned {
    pub source: usize,
    pub line: usize,
    /// The cosine of the two.
    pub meaning: f32,
    pub score: f32,
}

/// A statement of the answer, looking for its counterparts.
pub struct Seeker<'a> {
    pub line: &'a Line,
    pub words: Weighted,
    pub question: &'a Weighted,
}

impl Seeker<'_> {
    pub fn by_words(&self, line: &Line) -> f32 {
        OWN_WORDS * self.words.within(&line.terms)
            + WORDS_AROUND * self.words.within(&line.around)
            + QUESTION * self.question.within(&line.around)
            + SAME_KIND * f32::from(self.line.literals.is_rivalled_by(&line.literals))
    }

    /// The share of its words that a statement has, and that neither a page nor the question has.
    pub fn supplied(&self, line: &Line, page: &Page) -> f32 {
        let asked = |term| self.question.0.iter().any(|&(asked, _)| asked == term);
        let words =
            self.words.share(|term| line.around.has(term) && !page.terms.has(term) && !asked(term));
        // "Sixty" is 60, and a link's target is among no statement's words.
        let literals = page.lines.iter().map(|line| &line.literals);
        let ours = &self.line.literals;
        let exact = ours.figures.iter().any(|one| {
            line.literals.has_figure(one) && !literals.clone().any(|all| all.has_figure(one))
        }) || ours.addresses.iter().any(|one| {
            line.literals.has_address(one) && !literals.clone().any(|all| all.has_address(one))
        });
        (words + if exact { 0.25 } else { 0.0 }).min(1.0)
    }

    pub fn measure(
        &self,
        ask: &dyn Ask,
        sources: &[Source],
        source: usize,
        line: usize,
    ) -> Option<Aligned> {
        let theirs = &sources[source].page.lines[line];
        let (a, b) = (ask.embed(&self.line.wording), ask.embed(&theirs.wording));
        let meaning = similarity(a?, b?);
        Some(Aligned { source, line, meaning, score: MEANING * meaning + self.by_words(theirs) })
    }

    /// For each of the likeliest passages its likeliest statements, best first. None until every
    /// embedding is in.
    pub fn align(
        &self,
        ask: &dyn Ask,
        sources: &[Source],
        among: std::ops::Range<usize>,
    ) -> Option<Vec<Vec<Aligned>>> {
        let shortlist = |source: usize| {
            let lines = sources[source].page.lines.iter().enumerate();
            let lines = lines.filter(|(_, line)| states_something(line));
            let mut scored: Vec<(f32, usize)> =
                lines.map(|(at, line)| (self.by_words(line), at)).collect();
            scored.sort_by(|a, b| b.0.total_cmp(&a.0));
            scored.truncate(STATEMENTS);
            (!scored.is_empty()).then_some((source, scored))
        };
        let mut lists: Vec<_> = among.filter_map(shortlist).collect();
        lists.sort_by(|a, b| b.1[0].0.total_cmp(&a.1[0].0));
        lists.truncate(PASSAGES);
        let measure = |(source, scored): &(usize, Vec<(f32, usize)>)| {
            let all: Vec<_> =
                scored.iter().map(|&(_, line)| self.measure(ask, sources, *source, line)).collect();
            let mut all: Vec<Aligned> = all.into_iter().collect::<Option<_>>()?;
            all.sort_by(|a, b| b.score.total_cmp(&a.score));
            Some(all)
        };
        let found: Vec<_> = lists.iter().map(measure).collect();
        let mut found: Vec<Vec<Aligned>> = found.into_iter().collect::<Option<_>>()?;
        found.sort_by(|a, b| b[0].score.total_cmp(&a[0].score));
        Some(found)
    }

    /// A statement with those of its passage that it leans on or that hold the rest of the
    /// answer's words, in order. Answers join facts, and no one sentence would state them.
    pub fn premise(&self, page: &Page, focus: usize) -> Vec<usize> {
        let statement = |at: usize| &page.lines[at].statement;
        let mut chosen = page.with_what_it_needs(focus);
        let length = |chosen: &[usize]| -> usize {
            chosen.iter().map(|&at| statement(at).text.split(' ').count()).sum()
        };
        while chosen.len() < 4 && length(&chosen) < PREMISE_WORDS {
            let above =
                Terms::of(&format!("{} {}", statement(focus).heading, statement(focus).lead));
            let held =
                |term| above.has(term) || chosen.iter().any(|&at| page.lines[at].terms.has(term));
            // Another row is about something else.
            let others = (0..page.lines.len()).filter(|&at| statement(at).form != Form::Row);
            let gains = others.map(|at| {
                (self.words.share(|term| !held(term) && page.lines[at].terms.has(term)), at)
            });
            let near = |&(gain, at): &(f32, usize)| gain - 0.005 * at.abs_diff(focus) as f32;
            match gains
                .filter(|(gain, _)| *gain > WORTH_ADDING)
                .max_by(|a, b| near(a).total_cmp(&near(b)))
            {
                Some((_, at)) => chosen.push(at),
                None => break,
            }
        }
        chosen.sort_unstable();
        chosen
    }

    /// Those statements as one text, under their heading and lead-in.
    pub fn wording(&self, page: &Page, premise: &[usize]) -> Text {
        let mut parts: Vec<String> = Vec::new();
        for line in premise.iter().map(|&at| &page.lines[at]) {
            let heading = line.statement.heading.trim_end_matches(['.', ':', '?']);
            let heading = if heading.is_empty() { String::new() } else { format!("{heading}:") };
            let mut own = self.window(line.wording.raw());
            if !own.ends_with(['.', ':', '?', '!', ';', ',']) {
                own.push(if line.statement.form == Form::Heading { ':' } else { '.' });
            }
            for part in [heading, without_addresses(&line.statement.lead), own] {
                if !part.is_empty() && !parts.iter().any(|known| known.starts_with(&part)) {
                    parts.push(part);
                }
            }
        }
        parts.join(" ").into()
    }

    fn window(&self, text: &str) -> String {
        let words: Vec<&str> = text.split(' ').collect();
        if words.len() <= WINDOW_WORDS {
            return text.to_owned();
        }
        let starts = (0..words.len() - WINDOW_WORDS / 2).step_by(WINDOW_WORDS / 2);
        let windows = starts.map(|at| words[at..words.len().min(at + WINDOW_WORDS)].join(" "));
        let scored = windows.map(|window| (self.words.within(&Terms::of(&window)), window));
        scored.max_by(|a, b| a.0.total_cmp(&b.0)).expect("a long text has a window").1
    }
}

/// A short heading only names a subject, and a question states nothing.
fn states_something(line: &Line) -> bool {
    let Line { statement, .. } = line;
    let title = statement.form == Form::Heading && line.terms.count() < 6;
    !title && (!statement.text.ends_with('?') || line.literals.any())
}
