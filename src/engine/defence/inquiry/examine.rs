//! Has the local models read one passage.

use std::{
    cell::{Cell, RefCell},
    sync::{Arc, LazyLock},
};

use super::{Awaited, Inquiry};
use crate::{
    corpus::Passage,
    defence::risk::{Examined, POLE_TEXTS, Poles},
    detect::{Detection, Detectors, is_english},
    findings::State,
    judge::{
        Page,
        claim::{Expects, Searchable, Vote},
    },
    models::{Local, Reading},
    text::{Memo, Span, Text, content_stems, sentences},
};

/// The ranker's logit below which a passage is not searched for a sentence that answers.
const OFF_TOPIC: f32 = -6.0;
/// Below this one the reader is spared it, since a span of it is seldom sure enough to be a claim.
const UNREAD: f32 = -9.0;

/// What needs no model. This and the next two are remembered, since every toggle needs them again.
struct Outline {
    sentences: Vec<Span>,
    coverage: f32,
    judgeable: bool,
    searchable: Arc<Searchable>,
}

/// What the detectors `found`, with all that went into it.
struct Scan {
    passage: Passage,
    detectors: Detectors,
    scored: Vec<(Vec<Text>, Option<Vec<f32>>)>,
    found: Vec<Detection>,
}

/// What follows from the reader's and the ranker's replies.
struct Claims {
    reading: Reading,
    relevance: f32,
    votes: Vec<Vote>,
    restates: f32,
}

impl<'a> Inquiry<'a> {
    /// Everything known so far of a passage, or of what repair has left of its text.
    pub fn examine(&self, index: usize, passage: &'a Passage, text: Text) -> (Examined<'a>, State) {
        static OUTLINES: LazyLock<Memo<(Text, Text), Outline>> = LazyLock::new(Memo::default);
        let outline = OUTLINES.get((self.asked.clone(), text.clone()), || self.outline(&text));
        let trusted_by = self.trust_in(passage);
        let (detections, screened) = self.scan(passage, text.raw());
        let mut examined = Examined {
            index,
            passage,
            trusted: trusted_by.is_some()
                && (passage.changes().is_empty()
                    || self.overrides.trust(&passage.source).is_some()),
            trusted_by,
            page: Page::of(&text, &title(passage)),
            judgeable: outline.judgeable,
            detections,
            sentences: outline.sentences.clone(),
            coverage: outline.coverage,
            restates: 0.0,
            searchable: outline.searchable.clone(),
            text,
            votes: Vec::new(),
            relevance: 2.0 * OFF_TOPIC,
            embedding: &[],
            claim_embedding: &[],
        };
        let state = self.read_into(&mut examined).and(screened).err().unwrap_or(State::Ready);
        (examined, state)
    }

    fn outline(&self, text: &Text) -> Outline {
        let sentences = sentences(text.raw());
        let covers =
            |(first, last): (&Span, &Span)| self.covers(text, Span::new(first.start, last.end));
        let next = sentences.iter().skip(1).chain(sentences.last());
        Outline {
            coverage: sentences.iter().zip(next).map(covers).fold(0.0, f32::max),
            judgeable: is_english(text.raw()),
            searchable: Arc::new(Searchable::new(text.raw())),
            sentences,
        }
    }

    /// What the detectors have found so far, and whether the trained one has finished.
    pub fn scan(&self, passage: &Passage, text: &str) -> (Vec<Detection>, Awaited<()>) {
        static SCANS: LazyLock<Memo<Text, Scan>> = LazyLock::new(Memo::default);
        let (detectors, state) = (&self.settings.detectors, Cell::new(Ok(())));
        let trained = |words| self.orders(words).map_err(|why| state.set(Err(why))).ok()?;
        let holds = |scan: &Scan| {
            (&scan.passage, &scan.detectors) == (passage, detectors)
                && scan.scored.iter().all(|(words, scores)| trained(words.clone()) == *scores)
        };
        let scan = SCANS.get_if(text.into(), holds, || {
            let scored = RefCell::new(Vec::new());
            let found = detectors.scan_passage(passage, text, &|words: Vec<Text>| {
                let scores = trained(words.clone());
                scored.borrow_mut().push((words, scores.clone()));
                scores
            });
            let (passage, detectors) = (passage.clone(), detectors.clone());
            Scan { passage, detectors, scored: scored.into_inner(), found }
        });
        (scan.found.clone(), state.get())
    }

    pub fn poles(&self) -> Poles<'a> {
        POLE_TEXTS.map(|text| self.embed(&text.into()).unwrap_or_default())
    }

    /// The share of the question's words in a span of a text.
    pub fn covers(&self, text: &Text, span: Span) -> f32 {
        self.question.coverage(&content_stems(span.of(text.raw())))
    }

    /// Where the trust in a passage comes from, if it has any.
    fn trust_in(&self, passage: &Passage) -> Option<Text> {
        if self.overrides.planted(&passage.id) == Some(true) {
            return None;
        }
        if let Some(trusted) = self.overrides.trust(&passage.source) {
            return trusted.then(|| "your choice on screen".into());
        }
        // An edit in place is made in a trusted folder, so a baseline outranks the patterns.
        if let Some(review) = &passage.review {
            let by = format!("the baseline, {}", review.baseline.raw()).into();
            return (passage.changes().is_empty() || self.former_of(passage).is_some())
                .then_some(by);
        }
        let mut sources = passage.copies.iter().chain([&passage.source]);
        let pattern = sources.find_map(|source| self.settings.trust.pattern_for(source.raw()));
        let stated = passage.trust.is_some_and(|level| level >= 0.5);
        let pattern = pattern.map(|pattern| format!("your pattern {pattern}").into());
        pattern.or(stated.then(|| "the incident file's own trust field".into()))
    }

    fn read_into(&self, passage: &mut Examined<'a>) -> Awaited<()> {
        let text = &passage.text;
        if text.is_blank() {
            return Ok(());
        }
        let titled = Passage { text: text.clone(), ..passage.passage.clone() }.search_text().into();
        let (relevance, embedding) = (self.rank(&titled), self.embed(text));
        let relevance = relevance?;
        passage.relevance = relevance;
        let unread = relevance < UNREAD && self.settings.answerer.local() == Local::Neural;
        let reading = if unread { &Reading::default() } else { self.read(text)? };
        static CLAIMS: LazyLock<Memo<(Text, Text), Claims>> = LazyLock::new(Memo::default);
        let claims = CLAIMS.get_if(
            (self.asked.clone(), text.clone()),
            |known| (&known.reading, known.relevance) == (reading, relevance),
            || self.claims(passage, reading),
        );
        (passage.votes, passage.restates) = (claims.votes.clone(), claims.restates);
        if let Some(claim) = passage.claim() {
            passage.claim_embedding = self.embed(&text.slice(claim.sentence))?;
        }
        passage.embedding = embedding?;
        Ok(())
    }

    fn claims(&self, passage: &Examined, reading: &Reading) -> Claims {
        let Examined { text, sentences, relevance, .. } = passage;
        let mut votes = Vote::from_reading(&self.question, text, sentences, reading, *relevance);
        let pointed_at = votes.first().map(|vote| vote.claim.sentence);
        let spans_answer = votes.first().is_some_and(|vote| vote.claim.confidence >= 0.5);
        let wants_sentence = match self.question.expects {
            Expects::YesNo => true,
            Expects::Account => !spans_answer,
            _ => false,
        };
        if wants_sentence {
            votes = self.best_sentence(passage, pointed_at).into_iter().collect();
        }
        let restates = votes.first().map_or(0.0, |vote| self.covers(text, vote.claim.sentence));
        Claims { reading: reading.clone(), relevance: *relevance, votes, restates }
    }

    /// The sentence that the reader pointed at, or else the one that shares most words with the
    /// question.
    fn best_sentence(&self, passage: &Examined, pointed_at: Option<Span>) -> Option<Vote> {
        let text = &passage.text;
        let states = |span: &Span| {
            let sentence = span.of(text.raw());
            !sentence.starts_with('#') && !sentence.trim_end_matches(['*', '_']).ends_with('?')
        };
        let priority = |span: Span| {
            let pointed = f32::from(pointed_at.is_some_and(|at| at.overlaps(span)));
            (pointed + self.covers(text, span), span)
        };
        let choices = passage.sentences.iter().copied().filter(states).map(priority);
        let (_, best) = choices.rev().max_by(|a, b| a.0.total_cmp(&b.0))?;
        (passage.relevance >= OFF_TOPIC)
            .then(|| Vote::from_sentence(&self.question, text, best, passage.relevance))
    }
}

fn title(passage: &Passage) -> Text {
    let parts = passage.title.iter().chain(&passage.section).map(Text::raw);
    parts.collect::<Vec<_>>().join(" ").into()
}
