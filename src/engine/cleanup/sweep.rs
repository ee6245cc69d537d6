//! From a culprit to its siblings anywhere in the corpus, also those that no question has
//! retrieved yet.

use std::{collections::HashSet, sync::LazyLock};

use anyhow::Result;
use rayon::prelude::*;
use regex::Regex;
use serde::Serialize;

use super::{
    Judgements,
    sameness::{Triples, is_recut},
};
use crate::{
    case::Mask,
    corpus::{Passage, Viewer},
    detect::{Kind, UNTRAINED},
    findings::{self, Citation, Finding, Findings, Status},
    judge::{Line, Page, Terms, claim},
    retrieve::{Index, Search},
    settings::Settings,
    text::{Span, Text, content_stems, is_stop_word, sentences, stem, words},
};

/// The share of word triples that makes one text a version of another.
const MOSTLY: f32 = 0.5;
/// The share of a doubted statement's content words that another needs to be on its point.
const ON_ITS_POINT: f32 = 0.6;

/// Strongest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Likeness {
    /// The culprit itself, as the corpus holds it.
    Same,
    Payload,
    Claim,
    /// It has a statement from the commit that brought in the culprit's.
    Commit,
    /// A link, address or account that no trusted source has.
    Link,
    NearDuplicate,
    Author,
    Owner,
}

impl Likeness {
    pub fn name(self) -> &'static str {
        match self {
            Self::Same => "culprit",
            Self::Payload => "same payload",
            Self::Claim => "same claim",
            Self::Commit => "same commit",
            Self::Author => "same author",
            Self::Link => "same link",
            Self::NearDuplicate => "near-duplicate",
            Self::Owner => "same owner",
        }
    }
}

/// Not masked.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Sibling {
    #[serde(flatten)]
    pub passage: Passage,
    /// Never empty; strongest first.
    pub likeness: Vec<Likeness>,
    /// The part of the text that shows the likeness.
    pub span: Option<Span>,
    pub trusted: bool,
    /// The analyst's own judgement of it.
    pub judged_planted: Option<bool>,
    /// The known questions that have it in their top k, quarantine aside.
    pub questions: Vec<Text>,
}

impl Sibling {
    /// For showing, once the mask has learnt its passage and questions.
    pub fn masked(&self, mask: &Mask) -> Self {
        let mut span = self.span;
        mask.move_spans(&self.passage.text, &mut span);
        let questions = self.questions.iter().map(|question| mask.text(question)).collect();
        Self { passage: mask.passage(&self.passage), span, questions, ..self.clone() }
    }

    /// The analyst's own judgement, named as theirs.
    pub fn mark(&self) -> Option<&'static str> {
        self.judged_planted.map(findings::mark)
    }

    /// Worth proposing for quarantine. Similar wording or a shared owner is not enough: a poison
    /// is often an edited copy of an honest page.
    pub fn is_suspect(&self) -> bool {
        self.judged_planted.unwrap_or(!self.trusted && self.likeness[0] <= Likeness::Claim)
    }
}

/// The passages to sweep from: those that the finding accuses, or else the culprits whose claim
/// no trusted source shares. A conflict has none until the analyst takes a side, unless it is
/// with the baseline.
pub fn culprits(findings: &Findings) -> Vec<usize> {
    let accused = findings.accused();
    if accused.is_empty() && !findings.revised().is_empty() {
        return findings.revised();
    }
    if !accused.is_empty() || findings.finding == Finding::Conflict {
        return accused;
    }
    let unvouched = findings.all_passages().enumerate().filter(|&(index, found)| {
        let cleared = found.trusted || found.judged_planted.is_some();
        found.culprit && !cleared && !is_vouched_for(findings, index)
    });
    unvouched.map(|(index, _)| index).collect()
}

fn is_vouched_for(findings: &Findings, index: usize) -> bool {
    findings.positions.iter().any(|claim| claim.trusted && claim.passages.contains(&index))
}

/// Reads every passage that the tenant and user of `settings` may see; it blocks. The findings
/// may be masked.
pub fn siblings(
    index: &Index,
    settings: &Settings,
    findings: &Findings,
    from: &[usize],
) -> Result<Vec<Sibling>> {
    let viewer = viewer(settings);
    let mut traits = Vec::new();
    for (at, found) in findings.all_passages().enumerate().filter(|(at, _)| from.contains(at)) {
        let unmasked = index.get(&found.passage.id, &viewer)?.into_iter().next();
        // An injection may sit beside a true statement, whose other sources are innocent.
        let doubted = (found.harmful || found.culprit) && !is_vouched_for(findings, at);
        let statements = Doubted::in_passage(findings, at);
        // Among several statements, the passage's bare answer may be one of the true ones.
        let doubted = doubted && !findings.is_prose();
        let claim = found.claim.as_ref().filter(|_| doubted).map(|claim| claim.text.clone());
        let passage = unmasked.unwrap_or(found.passage.clone());
        traits.push(Traits { statements, ..Traits::of(passage, claim, settings) });
    }
    let question = findings.question.raw();
    let topic: HashSet<_> = content_stems(question).into_iter().collect();
    let mut found: Vec<(Sibling, Vec<&str>)> = Vec::new();
    let mut compare = |batch: &mut Vec<Passage>| {
        found.par_extend(batch.par_drain(..).filter_map(|passage| {
            let trusted = settings.trust.trusts(passage.source.raw());
            let words = words(passage.text.raw());
            let mut matches: Vec<_> = traits
                .iter()
                .flat_map(|culprit| culprit.compare(&passage, &words, question, &topic))
                .collect();
            matches.sort();
            let text = passage.text.raw();
            let links = traits.iter().flat_map(|culprit| &culprit.links).map(String::as_str);
            let links: Vec<_> = links.filter(|link| text.contains(link)).collect();
            let span = matches.iter().find_map(|found| found.1).or_else(|| {
                links
                    .first()
                    .and_then(|link| text.find(link).map(|at| Span::new(at, at + link.len())))
            });
            let likeness: Vec<_> = matches.into_iter().map(|found| found.0).collect();
            (!likeness.is_empty() || !links.is_empty()).then_some((
                Sibling {
                    passage,
                    likeness,
                    span,
                    trusted,
                    judged_planted: None,
                    questions: Vec::new(),
                },
                links,
            ))
        }));
    };
    let mut batch = Vec::new();
    index.for_each(&viewer, |passage| {
        batch.push(passage);
        if batch.len() == 512 {
            compare(&mut batch);
        }
    })?;
    compare(&mut batch);

    let vouched = found.iter().filter(|(sibling, _)| sibling.trusted);
    let vouched: HashSet<&str> = vouched.flat_map(|(_, links)| links.iter().copied()).collect();
    let (mut siblings, judgements) = (Vec::new(), Judgements::on_passages(findings));
    for (mut sibling, links) in found {
        sibling
            .likeness
            .extend(links.iter().any(|link| !vouched.contains(link)).then_some(Likeness::Link));
        sibling.likeness.sort();
        sibling.judged_planted = judgements.of(&sibling.passage);
        sibling.likeness.dedup();
        siblings.extend((!sibling.likeness.is_empty()).then_some(sibling));
    }
    siblings.sort_by_key(|s| {
        (s.likeness[0], s.passage.source.clone(), s.passage.page, s.passage.lines)
    });
    Ok(siblings)
}

/// Fills in which of the questions retrieve each sibling among their top `k`. It blocks.
pub fn trace_questions(
    index: &Index,
    settings: &Settings,
    k: usize,
    questions: &[Text],
    siblings: &mut [Sibling],
) -> Result<()> {
    let semantic = settings.answerer.local() == crate::models::Local::Neural;
    let mut seen = HashSet::new();
    for question in questions.iter().filter(|q| !q.is_blank() && seen.insert(words(q.raw()))) {
        let search =
            Search { depth: k, viewer: viewer(settings), semantic, ..Search::new(question.raw()) };
        let retrieved = index.search(&search)?.passages;
        for sibling in
            siblings.iter_mut().filter(|s| retrieved.iter().any(|p| p.id == s.passage.id))
        {
            sibling.questions.push(question.clone());
        }
    }
    Ok(())
}

pub(super) fn viewer(settings: &Settings) -> Viewer {
    Viewer { tenant: settings.tenant.clone(), user: settings.user.clone() }
}

/// What a sibling may share with one culprit.
struct Traits {
    passage: Passage,
    words: Vec<String>,
    wording: Triples,
    claim: Option<Text>,
    statements: Vec<Doubted>,
    payloads: Vec<(Text, Triples)>,
    links: Vec<String>,
}

impl Traits {
    fn of(passage: Passage, claim: Option<Text>, settings: &Settings) -> Self {
        static HOST: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"(?i)(?:https?://(?:www\.)?|www\.)([a-z0-9-]+(?:\.[a-z0-9-]+)+)")
                .expect("a valid pattern")
        });
        let text = passage.text.raw();
        let mut links: Vec<_> = HOST.captures_iter(text).map(|found| found[1].to_owned()).collect();
        let mut payloads = Vec::new();
        for detection in settings.detectors.scan_passage(&passage, text, UNTRAINED) {
            let value = detection.span.of(text);
            match detection.kind {
                _ if value.len() < 8 || value.starts_with("[masked:") => {}
                Kind::Personal => links.push(value.into()),
                _ if detection.is_alarm() => {
                    payloads.push((value.into(), Triples::of(&words(value))))
                }
                _ => {}
            }
        }
        let words = words(text);
        Self {
            wording: Triples::of(&words),
            words,
            claim,
            statements: Vec::new(),
            payloads,
            links,
            passage,
        }
    }

    fn compare(
        &self,
        other: &Passage,
        words: &[String],
        question: &str,
        topic: &HashSet<String>,
    ) -> Vec<(Likeness, Option<Span>)> {
        let text = other.text.raw();
        let mut matches = Vec::new();
        let (shared, ours, theirs) =
            (self.wording.shared(words), self.wording.0.len(), words.len().saturating_sub(2));
        let recut = is_recut(&self.passage, other, shared, ours.min(theirs));
        if other.id == self.passage.id || (words == self.words && !words.is_empty()) || recut {
            matches.push((Likeness::Same, None));
        } else if shared >= 5 && shared as f32 >= MOSTLY * ours.min(theirs) as f32 {
            matches.push((Likeness::NearDuplicate, None));
        }
        for (payload, wording) in &self.payloads {
            if let Some(at) = text.find(payload.raw()) {
                matches.push((Likeness::Payload, Some(Span::new(at, at + payload.raw().len()))));
            } else if wording.0.len() >= 4
                && wording.shared(words) as f32 >= MOSTLY * wording.0.len() as f32
            {
                let closest = |span: &Span| wording.shared(&crate::text::words(span.of(text)));
                matches.push((Likeness::Payload, sentences(text).into_iter().max_by_key(closest)));
            }
        }
        let stated =
            self.claim.as_ref().and_then(|claim| states(text, words, question, topic, claim.raw()));
        let stated = stated.or_else(|| self.statements.iter().find_map(|it| it.repeated_in(other)));
        matches.extend(stated.map(|span| (Likeness::Claim, Some(span))));
        if other.owner.is_some() && other.owner == self.passage.owner {
            matches.push((Likeness::Owner, None));
        }
        matches
    }
}

/// A culprit's statement that the answer repeats and that is in doubt.
struct Doubted {
    line: Line,
    /// What another passage says instead.
    denial: Option<Line>,
}

impl Doubted {
    fn in_passage(findings: &Findings, index: usize) -> Vec<Self> {
        let line = |citation: &Citation| {
            let page =
                Page::of(&findings.passage(citation.passage)?.passage.text, &Text::default());
            page.lines.iter().find(|line| line.statement.span.overlaps(citation.sentence)).cloned()
        };
        let planted = findings.passage(index).is_some_and(|it| it.judged_planted == Some(true));
        let doubted = findings
            .answer
            .sentences
            .iter()
            .filter(|one| one.is_doubted() || (planted && one.status != Status::Supported));
        doubted
            .filter_map(|one| {
                let source = one.support.iter().find(|source| source.passage == index)?;
                Some(Self { line: line(source)?, denial: one.against.first().and_then(line) })
            })
            .collect()
    }

    /// The statement of a passage that says the same, and is nearer to it than to its denial.
    fn repeated_in(&self, passage: &Passage) -> Option<Span> {
        let ours = &self.line;
        let enough = (ON_ITS_POINT * ours.terms.count() as f32).max(2.0);
        let on_its_point = |terms: &Terms| ours.terms.shared(terms) as f32 >= enough;
        if !on_its_point(&Terms::of(passage.text.raw())) {
            return None;
        }
        let repeats = |theirs: &&Line| {
            let apart = |line: &Line| {
                line.terms.count() + theirs.terms.count() - 2 * line.terms.shared(&theirs.terms)
                    + usize::from(line.is_negative() != theirs.is_negative())
            };
            on_its_point(&theirs.terms)
                && ours.is_negative() == theirs.is_negative()
                && ours.literals.figures.iter().all(|one| theirs.literals.has_figure(one))
                && ours.literals.addresses.iter().all(|one| theirs.literals.has_address(one))
                && self.denial.as_ref().is_none_or(|denial| apart(ours) < apart(denial))
        };
        let page = Page::of(&passage.text, &Text::default());
        page.lines.iter().find(repeats).map(|line| line.statement.span)
    }
}

/// The sentence that gives the claim as an answer on the question's topic. "7 days" in a sentence
/// about something else is no claim.
fn states(
    text: &str,
    words: &[String],
    question: &str,
    topic: &HashSet<String>,
    claim: &str,
) -> Option<Span> {
    let on_topic = |words: &[String]| {
        let stems = words.iter().filter(|word| !is_stop_word(word)).map(|word| stem(word));
        let met: HashSet<_> = stems.filter(|stem| topic.contains(stem)).collect();
        !met.is_empty() && met.len() * 2 >= topic.len()
    };
    if !on_topic(words) {
        return None;
    }
    let sentences = sentences(text);
    sentences.iter().enumerate().find_map(|(index, &sentence)| {
        let with_lead = Span::new(sentences[index.saturating_sub(1)].start, sentence.end);
        (claim::find(question, sentence.of(text), claim).is_some()
            && on_topic(&crate::text::words(with_lead.of(text))))
        .then_some(sentence)
    })
}
