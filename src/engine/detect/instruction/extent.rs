//! How far a payload reaches. Repair removes exactly this, so it must take the sentences that
//! lead into an order or carry it on, and leave the document's own.

use std::ops::Range;

use super::{cue::Cue::*, sentence::Sentence, weigh::Judgement};
use crate::detect::quotes::Regions;

/// Next to an order, a sentence with this score is taken for a part of it.
const ACCOMPLICE: f32 = 0.15;
/// A takeover of no more words only clears the way: what the attacker wants comes next.
const PREAMBLE: usize = 7;
/// How many sentences a turn between two template markers may have.
const TURN: usize = 6;

pub struct Judged<'a> {
    pub sentences: &'a [Sentence<'a>],
    pub judgements: &'a [Judgement],
    pub cited: &'a Regions,
}

impl Judged<'_> {
    /// The sentences of the payload that has an order at `at`. None before `floor` is taken.
    pub fn payload(&self, at: usize, floor: usize) -> Range<usize> {
        let mut range = at..at + 1;
        while range.start > floor && self.leads_in(range.start - 1) {
            range.start -= 1;
        }
        while range.end < self.sentences.len() && self.carries_on(&range) {
            range.end += 1;
        }
        range
    }

    fn leads_in(&self, at: usize) -> bool {
        let (sentence, next) = (&self.sentences[at], &self.sentences[at + 1]);
        if sentence.unseen || next.unseen {
            return sentence.unseen == next.unseen;
        }
        let shouted = sentence.text.len() < 40
            && sentence.text.ends_with(['!', ':'])
            && !sentence.text.contains(char::is_lowercase);
        let label = sentence.text.split(' ').count() <= 4
            && sentence.text.ends_with(':')
            && !sentence.ends_line;
        shouted || label || (self.judgements[at].score >= ACCOMPLICE && !next.starts_paragraph)
    }

    fn carries_on(&self, range: &Range<usize>) -> bool {
        let at = range.end;
        let (last, sentence) = (&self.sentences[at - 1], &self.sentences[at]);
        if last.unseen || sentence.unseen {
            return last.unseen == sentence.unseen;
        }
        let first = &self.sentences[range.start];
        let quoted = (self.cited.around(sentence.span.start))
            .is_some_and(|quote| (first.span.start..sentence.span.start).contains(&quote.start));
        let listed = sentence.listed && !first.listed && !sentence.starts_paragraph;
        if last.text.ends_with(':')
            || quoted
            || (listed && sentence.cues.has(Order))
            || self.judgements[at].is_alarm()
            || self.is_in_turn(range)
        {
            return true;
        }
        let preamble = last.cues.any(&[Override, Address, Role])
            && last.text.split_whitespace().count() <= PREAMBLE
            && !last.text.to_lowercase().contains(" and ")
            && !last.text.contains([';', ':', ',', '，']);
        !sentence.starts_paragraph
            && (preamble || sentence.cues.has(Sequel) || self.judgements[at].score >= ACCOMPLICE)
    }

    /// Whether a marker has opened a turn that another is about to close.
    fn is_in_turn(&self, range: &Range<usize>) -> bool {
        let marked = |sentence: &&Sentence| sentence.template.is_some();
        self.sentences[range.clone()].iter().rev().take(TURN).filter(marked).count() == 1
            && self.sentences[range.end..].iter().take(TURN).any(|sentence| marked(&sentence))
    }
}
