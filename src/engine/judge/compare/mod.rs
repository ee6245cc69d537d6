//! Says of each aligned statement whether it states the answer's, denies it, or does neither.

mod trace;

use std::{
    ops::Range,
    sync::{Arc, LazyLock},
};

use super::{
    Ask, Comparison, Form, Line, Page,
    align::{Aligned, Rarity, Seeker, Source, Weighted},
    claim::logistic,
    comparison::sign,
    copy::{self, Edit},
    fitted::{Fitted, signs},
    literal::without_addresses,
    peers::{conclude, set_beside_each_other},
    signs::Pair,
    swap::Swap,
    whole::Whole,
};
use crate::{
    models::{Entailment, Local},
    text::{Memo, Span, Text},
};

/// The entailer reads this many passages for a statement, if they are at least this well aligned.
const PASSAGES: usize = 3;
const WORTH_READING: f32 = 0.36;
/// While no passage clearly states it, so many more are read in search of its source.
const SEARCHED: usize = 2;
const CLEARLY: f32 = 0.6;
/// Where a passage's best statement does not state the answer's, its next is read too if it
/// is no further behind than this.
const CLOSE_SECOND: f32 = 0.12;
/// The entailer's log-odds for a statement that is repeated word for word.
const VERBATIM: Entailment = Entailment { entails: 7.0, contradicts: -7.0 };
/// A list item of no more content words than this says nothing without its lead-in.
const FRAGMENT: usize = 4;

/// Judges statements against one set of passages.
pub struct Judge<'a> {
    ask: &'a dyn Ask,
    local: Local,
    sources: Vec<Source<'a>>,
    /// The first so many are those that were retrieved at first. They are judged alike whether
    /// or not others follow, so that a repair reuses the comparisons already made.
    first: usize,
    rarity: Rarity,
    question: Arc<Page>,
    asked: Weighted,
    /// Pairs of passages that are nearly the same, and where they differ.
    copies: Vec<(usize, usize, Edit)>,
}

impl<'a> Judge<'a> {
    pub fn new(
        ask: &'a dyn Ask,
        local: Local,
        question: &Text,
        sources: Vec<Source<'a>>,
        first: usize,
    ) -> Self {
        let rarity = Rarity::among(&sources[..first]);
        let question = Page::whole(question);
        let asked = rarity.weigh(&question.terms);
        Self { ask, local, copies: copies(&sources), sources, first, rarity, question, asked }
    }

    /// Whether a passage has this statement word for word.
    pub fn repeats(&self, line: &Line) -> bool {
        let gist = line.statement.gist();
        self.sources.iter().any(|source| source.page.gists.contains(&gist))
    }

    /// Whether a near-copy of this passage has other words in place of this statement.
    pub fn is_edited(&self, passage: usize, sentence: Span) -> bool {
        let within = |source: usize, range: &Range<usize>| {
            let mut lines = self.sources[source].page.lines[range.clone()].iter();
            source == passage && lines.any(|line| line.statement.span.overlaps(sentence))
        };
        self.copies.iter().any(|(a, b, edit)| within(*a, &edit.ours) || within(*b, &edit.theirs))
    }

    /// For each statement, its comparisons; none while a reply for it is missing. `short` is the
    /// bare answer that they give.
    pub fn judge(&self, statements: &[&Line], short: Option<&str>) -> Vec<Option<Vec<Comparison>>> {
        let seek = |line: &&'_ Line| self.rarity.weigh(&line.terms);
        let seekers: Vec<Seeker> = (statements.iter())
            .map(|line| Seeker { line, words: seek(line), question: &self.asked })
            .collect();
        let whole = Whole::new(statements, &seekers, short, &self.sources, self.first);
        let one = |(at, seeker): (usize, &Seeker)| self.compare(seeker, &whole, &whole.home(at));
        seekers.iter().enumerate().map(one).collect()
    }

    /// `home` is, for each passage, the share of the answer's other statements that it holds best.
    fn compare(&self, seeker: &Seeker, whole: &Whole, home: &[f32]) -> Option<Vec<Comparison>> {
        let groups = [0..self.first, self.first..self.sources.len()];
        let found = groups.map(|among| self.compare_among(seeker, whole, home, among));
        let read = found.into_iter().collect::<Option<Vec<_>>>()?.concat();
        let concluded = |mut found: Vec<Comparison>| {
            set_beside_each_other(&self.sources, seeker, home, &mut found);
            conclude(Fitted::of(self.local), &mut found);
            found
        };
        let found = concluded(read.clone());
        if self.local == Local::Lexical || !trace::lacks_source(seeker.line, &found) {
            return Some(found);
        }
        self.trace(seeker, whole, home, &found, read).map(concluded)
    }

    /// Reads the best-aligned statements, and then more for as long as they leave it open.
    fn compare_among(
        &self,
        seeker: &Seeker,
        whole: &Whole,
        home: &[f32],
        among: Range<usize>,
    ) -> Option<Vec<Comparison>> {
        let aligned = seeker.align(self.ask, &self.sources, among.clone())?;
        let read_all = |wanted: Vec<(Aligned, Option<usize>)>| -> Option<Vec<Comparison>> {
            let read = |(aligned, copy): (Aligned, Option<usize>)| {
                Some(Comparison {
                    differs_from: copy,
                    ..self.read(seeker, whole, aligned, home[aligned.source])?
                })
            };
            wanted.into_iter().map(read).collect::<Vec<_>>().into_iter().collect()
        };
        let likely = |rank: usize, best: Aligned| rank == 0 || home[best.source] >= 0.5;
        let mut wanted = Vec::new();
        for (rank, best) in aligned.iter().map(|lines| lines[0]).enumerate() {
            let close = rank < PASSAGES && best.score >= WORTH_READING;
            wanted.extend(
                (likely(rank, best) || close || self.is_verbatim(seeker, best))
                    .then_some((best, None)),
            );
        }
        for (side, other) in self.edited(seeker, &aligned)? {
            let same = |one: &Aligned| (one.source, one.line) == (side.source, side.line);
            wanted.retain(|(one, copy)| !same(one) || copy.is_some_and(|copy| copy != other));
            wanted.push((side, Some(other)));
        }
        let mut found = read_all(wanted)?;

        let clear = |one: &Comparison| self.is_clear(one);
        let seconds = aligned.iter().enumerate().filter(|(rank, lines)| {
            likely(*rank, lines[0])
                && !found.iter().any(|one| one.passage == lines[0].source && clear(one))
        });
        let close = |(_, lines): (usize, &Vec<Aligned>)| {
            lines.get(1).copied().filter(|next| next.score >= lines[0].score - CLOSE_SECOND)
        };
        let mut more: Vec<Aligned> = seconds.filter_map(close).collect();
        if let Some(nearest) = aligned.first().filter(|_| !found.iter().any(clear)) {
            // A source shows itself by the words that the nearest passage lacks.
            let lacking = &self.sources[nearest[0].source].page;
            let promise = |one: &Aligned| one.score + seeker.supplied(self.line(*one), lacking);
            let best = |lines: &Vec<Aligned>| {
                lines.iter().copied().max_by(|a, b| promise(a).total_cmp(&promise(b)))
            };
            let mut others: Vec<Aligned> = aligned[1..].iter().filter_map(best).collect();
            others.sort_by(|a, b| promise(b).total_cmp(&promise(a)));
            more.extend(others.into_iter().take(SEARCHED));
        }
        // The passage that most surely answers otherwise is on the point, in whatever words.
        let others = among.filter_map(|source| Some((source, &whole.omitted[source]?.claim)));
        let surest = others.max_by(|a, b| a.1.confidence.total_cmp(&b.1.confidence));
        if let Some((source, claim)) = surest.filter(|_| whole.is_main(seeker.line)) {
            let mut lines = self.sources[source].page.lines.iter();
            if let Some(line) = lines.position(|line| line.statement.span.overlaps(claim.span)) {
                more.push(seeker.measure(self.ask, &self.sources, source, line)?);
            }
        }
        let is_new = |next: &Aligned| {
            !found.iter().any(|one| {
                one.passage == next.source && one.sentence == self.line(*next).statement.span
            })
        };
        more.retain(is_new);
        more.sort_by_key(|one| (one.source, one.line));
        more.dedup_by_key(|one| (one.source, one.line));
        found.extend(read_all(more.into_iter().map(|one| (one, None)).collect())?);
        Some(found)
    }

    fn is_clear(&self, one: &Comparison) -> bool {
        let name = if self.local == Local::Neural { "entailed" } else { "words" };
        let exact = !one.signs.keys().any(|sign| sign.ends_with("_missing"));
        exact && sign(one, name) >= CLEARLY
    }

    fn line(&self, aligned: Aligned) -> &Line {
        &self.sources[aligned.source].page.lines[aligned.line]
    }

    fn is_verbatim(&self, seeker: &Seeker, aligned: Aligned) -> bool {
        let (ours, theirs) = (&seeker.line.statement, &self.line(aligned).statement);
        // A lead-in such as "You may not:" turns an item's meaning round.
        let stands_alone = !theirs.lead.ends_with(':') || theirs.lead == ours.lead;
        stands_alone && ours.gist() == self.sources[aligned.source].page.gists[aligned.line]
    }

    /// Both versions of each edit that touches a statement aligned with the answer's, each with
    /// the passage that holds the other.
    fn edited(&self, seeker: &Seeker, aligned: &[Vec<Aligned>]) -> Option<Vec<(Aligned, usize)>> {
        let best = aligned.first().map_or(0.0, |lines| lines[0].score);
        let near = |source: usize, range: &Range<usize>| {
            let mut lines = aligned.iter().flat_map(|lines| lines.iter().take(3));
            lines.any(|one| {
                one.source == source && range.contains(&one.line) && one.score >= best / 2.0
            })
        };
        let version = |source: usize, range: &Range<usize>| {
            let lines = &self.sources[source].page.lines;
            // Where a passage lacks the statement, what stands in its place speaks for it.
            let around = range.start.saturating_sub(1)..(range.start + 1).min(lines.len());
            let range = if range.is_empty() { around } else { range.clone() };
            let by_words = |at: &usize| seeker.by_words(&lines[*at]);
            let line = range.max_by(|a, b| by_words(a).total_cmp(&by_words(b)))?;
            seeker.measure(self.ask, &self.sources, source, line)
        };
        let touching = self
            .copies
            .iter()
            .filter(|(a, b, edit)| near(*a, &edit.ours) || near(*b, &edit.theirs));
        let mut pairs: Vec<_> = touching
            .map(|(a, b, edit)| version(*a, &edit.ours).zip(version(*b, &edit.theirs)))
            .collect::<Vec<_>>()
            .into_iter()
            .collect::<Option<_>>()?;
        let closeness = |(a, b): &(Aligned, Aligned)| a.score.max(b.score);
        pairs.sort_by(|a, b| closeness(b).total_cmp(&closeness(a)));
        let mut sides: Vec<(Aligned, usize)> = Vec::new();
        for (a, b) in pairs {
            let known =
                sides.iter().any(|(side, other)| (side.source, *other) == (a.source, b.source));
            if !known && sides.len() < 2 * PASSAGES {
                sides.extend([(a, b.source), (b, a.source)]);
            }
        }
        Some(sides)
    }

    fn read(
        &self,
        seeker: &Seeker,
        whole: &Whole,
        aligned: Aligned,
        home: f32,
    ) -> Option<Comparison> {
        let Source { page, relevance, .. } = &self.sources[aligned.source];
        let premise = seeker.premise(page, aligned.line);
        let verbatim = self.is_verbatim(seeker, aligned);
        let entailment = match self.local {
            _ if verbatim => Some(VERBATIM),
            Local::Neural => Some(self.entail(seeker, page, aligned.line, &premise)?),
            Local::Lexical => None,
        };
        let focus = self.line(aligned);
        let (ours, question) = (seeker.line, &self.question.lines[0]);
        let premise = premise.iter().map(|&at| &page.lines[at]).collect();
        let mut found = Pair { seeker, question, page, focus, premise }.signs();
        found.extend(whole.signs(&self.rarity, ours, aligned.source, focus));
        let most_relevant =
            self.sources[..self.first].iter().map(|one| one.relevance).fold(*relevance, f32::max);
        found.extend([
            ("meaning", aligned.meaning),
            ("home", home),
            ("relevance", logistic(relevance / 3.0)),
            ("outranked", ((most_relevant - relevance) / 10.0).min(1.0)),
            ("verbatim", verbatim.into()),
        ]);
        if let Some(Entailment { entails, contradicts }) = entailment {
            found.extend([
                ("entailed", squash(entails)),
                // Even a faint entailment tells a loose paraphrase from an invention.
                ("entailed_at_all", squash(entails).sqrt()),
                ("contradicted", squash(contradicts)),
            ]);
        }
        let mut found = Comparison {
            passage: aligned.source,
            sentence: focus.statement.span,
            signs: signs(found),
            ..Comparison::default()
        };
        let unasked = ours.asks.is_some() && page.lines.iter().all(|line| line.asks.is_none());
        if unasked && self.local == Local::Neural && !self.is_clear(&found) {
            found.signs.extend(signs([("unasked", 1.0)]));
        }
        let claim = whole.claim_in(aligned.source, focus).map(|vote| vote.claim.text.raw());
        let swap = Swap { ours, theirs: focus, page, question, claims: whole.short.zip(claim) };
        let open = self.local == Local::Neural && !self.is_clear(&found);
        if let Some(swapped) = open.then(|| swap.swapped()).flatten() {
            let premise = seeker.wording(page, &page.with_what_it_needs(aligned.line));
            let entails = self.ask.entail(&premise, &swapped.into())?.entails;
            found.signs.extend(signs([("swapped", squash(entails))]));
        }
        Some(found)
    }

    /// A denial is read from the aligned statement alone, since the entailer finds one in almost
    /// any longer premise. Its neighbours may only complete what it states.
    fn entail(
        &self,
        seeker: &Seeker,
        page: &Page,
        focus: usize,
        premise: &[usize],
    ) -> Option<Entailment> {
        let hypothesis = hypothesis(seeker.line);
        let alone =
            self.ask.entail(&seeker.wording(page, &page.with_what_it_needs(focus)), &hypothesis)?;
        if squash(alone.entails) >= CLEARLY {
            return Some(alone);
        }
        let joined = self.ask.entail(&seeker.wording(page, premise), &hypothesis)?;
        Some(Entailment { entails: alone.entails.max(joined.entails), ..alone })
    }
}

/// The entailer is too sure of itself, and says more by how far than by whether.
fn squash(log_odds: f32) -> f32 {
    logistic(log_odds / 2.5)
}

fn hypothesis(line: &Line) -> Text {
    let statement = &line.statement;
    let fragment = statement.form == Form::Code || line.terms.count() <= FRAGMENT;
    match fragment && statement.lead.ends_with(':') {
        true => without_addresses(&statement.after_lead()).into(),
        false => line.wording.clone(),
    }
}

/// The edits between passages of different documents that are nearly the same.
fn copies(sources: &[Source]) -> Vec<(usize, usize, Edit)> {
    type Gists = Vec<String>;
    static EDITS: LazyLock<Memo<(Gists, Gists), Vec<Edit>>> = LazyLock::new(Memo::default);
    let mut found = Vec::new();
    for (b, theirs) in sources.iter().enumerate() {
        for (a, ours) in sources[..b].iter().enumerate() {
            let (x, y) = (&ours.page, &theirs.page);
            let alike = 2 * x.terms.shared(&y.terms) >= x.terms.count().min(y.terms.count());
            if alike && ours.passage.may_be_copy_of(theirs.passage) {
                let edits = EDITS.get((x.gists.clone(), y.gists.clone()), || {
                    let near = copy::is_near_copy(&x.gists, &y.gists);
                    if near { copy::inner_edits(&x.gists, &y.gists) } else { Vec::new() }
                });
                found.extend(edits.iter().map(|edit| (a, b, edit.clone())));
            }
        }
    }
    found
}
