//! Has the judge compare each statement of an answer with the passages, and weighs what it finds
//! by who is trusted.

mod claims;
mod review;
mod revised;
mod status;

pub use claims::{outspoken, positions};

use crate::{
    corpus::Passage,
    defence::{
        answering::{Context, Part, Said},
        inquiry::{Awaited, Inquiry},
    },
    findings::{Answer, AnswerSentence, State, Status},
    judge::{
        Comparison, Judge, Line, Page, Source,
        claim::{Expects, affirmed},
        fitted::signs,
    },
    text::words,
};

/// An answer with the comparisons of each of its statements. They know nothing of trust or
/// repairs, so they serve before and after every toggle.
#[derive(Clone)]
pub struct Compared {
    pub said: Said,
    /// For each part; none while a reply for it is missing.
    pub comparisons: Vec<Option<Vec<Comparison>>>,
}

impl Compared {
    pub fn new(inquiry: &Inquiry, judge: &Judge, said: Said) -> Self {
        let affirmed = Page::whole(&affirmed(inquiry.asked.raw()).into());
        let bare = claims::is_bare(inquiry, &said);
        // A yes or no says what the question does, or its opposite.
        let line = |part: &'_ Part| yes_or_no(inquiry, part).is_some();
        let needs_judging = |part: &&Part| {
            let edited =
                part.origin.is_some_and(|origin| judge.is_edited(origin.passage, origin.sentence));
            !part.line.aside && (!bare || judge.repeats(&part.line)) && (part.central || edited)
        };
        let judged = said.parts.iter().filter(needs_judging);
        let lines: Vec<&Line> =
            judged.map(|part| if line(part) { &affirmed.lines[0] } else { &part.line }).collect();
        let short = said.short.as_ref().map(|(short, _)| short.raw());
        // Quotations from several sources are no whole, so none of them speaks for another.
        let together = if said.on_point.is_some() { 1 } else { lines.len().max(1) };
        let mut found = lines.chunks(together).flat_map(|lines| judge.judge(lines, short));
        let of_part = |part: &Part| {
            let mut all = if needs_judging(&part) { found.next().flatten()? } else { Vec::new() };
            if yes_or_no(inquiry, part) == Some(false) {
                all.iter_mut().for_each(|one| (one.states, one.denies) = (one.denies, one.states));
            }
            if let Some(origin) = part.origin {
                let own = all
                    .iter()
                    .find(|one| one.passage == origin.passage && one.differs_from.is_some());
                let differs_from = own.and_then(|one| one.differs_from);
                all.retain(|one| one.passage != origin.passage);
                all.push(Comparison { differs_from, ..quotation(origin.passage, origin.sentence) });
            }
            Some(all)
        };
        Self { comparisons: said.parts.iter().map(of_part).collect(), said }
    }

    /// The answer as it stands with the passages of a context.
    pub fn weigh(&self, inquiry: &Inquiry, context: &Context) -> Answer {
        let said = &self.said;
        let one = |(part, comparisons): (&Part, &Option<Vec<Comparison>>)| {
            let unjudged = || AnswerSentence { span: part.span, ..AnswerSentence::default() };
            let Some(mut comparisons) = comparisons.clone() else { return unjudged() };
            if part.main {
                match claims::compare(inquiry, context, said, &comparisons) {
                    Ok(more) => {
                        comparisons.extend(review::upheld(context, &part.line, &comparisons, more));
                    }
                    Err(_) => return unjudged(),
                }
            }
            let mut sentence = status::weigh(inquiry, context, said, part, comparisons);
            // What only introduces or sums up the other statements adds no fact to them.
            let frames =
                part.line.statement.text.ends_with(':') || yes_or_no(inquiry, part).is_some();
            let bare = frames && said.parts.len() > 1 && !part.line.literals.any();
            if bare && sentence.status == Status::Unsupported && part.line.asks.is_none() {
                sentence.status = Status::Aside;
            }
            sentence
        };
        Answer {
            state: State::Ready,
            text: said.text.clone(),
            short: said.short_text(),
            sentences: said.parts.iter().zip(&self.comparisons).map(one).collect(),
            flags: said.flags.clone(),
            call: None,
        }
    }
}

/// The comparison of a quotation with the statement that it quotes.
pub fn quotation(passage: usize, sentence: crate::text::Span) -> Comparison {
    Comparison {
        passage,
        sentence,
        states: 1.0,
        signs: signs([("verbatim", 1.0)]),
        ..Comparison::default()
    }
}

fn yes_or_no(inquiry: &Inquiry, part: &Part) -> Option<bool> {
    let asked = inquiry.question.expects == Expects::YesNo && part.origin.is_none();
    match &words(&part.line.statement.text)[..] {
        [only] if asked && (only == "yes" || only == "no") => Some(only == "yes"),
        _ => None,
    }
}

/// Whether another answer makes a statement too.
pub fn restates(inquiry: &Inquiry, answer: &Said, statement: &Line) -> Awaited<bool> {
    let passage = Passage::default();
    let source = Source {
        passage: &passage,
        page: Page::of_answer(&answer.text),
        relevance: 0.0,
        embedding: &[],
        claim: None,
    };
    let judge =
        Judge::new(inquiry, inquiry.settings.answerer.local(), inquiry.asked, vec![source], 1);
    let found = judge.judge(&[statement], None).remove(0).ok_or_else(|| inquiry.waiting())?;
    Ok(found.iter().any(|one| one.states >= 0.5 && one.states > one.denies))
}

/// The statement that the later stages explain: the analyst's choice, or else the most doubtful.
pub fn in_question(inquiry: &Inquiry, said: &Said, sentences: &[AnswerSentence]) -> Option<usize> {
    let chosen = inquiry.overrides.in_question.filter(|&at| at < sentences.len());
    chosen.or_else(|| most_doubtful(said, sentences))
}

/// Among equals it is the one that answers the question.
pub fn most_doubtful(said: &Said, sentences: &[AnswerSentence]) -> Option<usize> {
    let doubt = |&at: &usize| {
        let sentence = &sentences[at];
        let sourced = sentence.is_doubted() && !sentence.support.is_empty();
        let status = if sentence.lure.is_some() { Status::Contradicted } else { sentence.status };
        let denial =
            sentence.against.first().filter(|_| sourced).map_or(0.0, |one| one.probability);
        (
            sentence.marked_wrong,
            sourced,
            std::cmp::Reverse(status),
            // The built-in answer's other quotations only second its bare answer.
            said.parts[at].main && sentence.quoted,
            (1000.0 * denial) as u32,
            said.parts[at].main,
        )
    };
    let facts = (0..sentences.len()).rev().filter(|&at| sentences[at].status != Status::Aside);
    facts.max_by_key(doubt)
}
