//! What there is to tell of one statement: its source, what denies it, and why the judge says so.

use super::{Answer, AnswerSentence, Citation, Findings, Status};
use crate::{
    corpus::ChangeKind,
    judge::{
        Comparison,
        copy::{Change, word_diff},
        fitted::{Fitted, Model},
        is_traced, opinion,
    },
    text::Text,
};

/// A diff that keeps less than this share of the words reads worse than the two texts.
const MOSTLY_KEPT: f32 = 0.5;

/// A source that is an edited copy of a passage which denies the statement.
pub struct EditedCopy {
    pub copy: Citation,
    pub original: Citation,
    /// From the original's words to the copy's. Empty where the copy has a new statement there.
    pub diff: Vec<(Change, String)>,
}

/// One named input of the judge.
#[derive(Debug, PartialEq)]
pub struct Input {
    pub name: String,
    pub value: f32,
    /// What it adds to the log-odds; 0 where no fitted model decided.
    pub log_odds: f32,
}

impl Answer {
    /// Whether it holds more than one fact, so that no bare answer can stand for it.
    pub fn has_several(&self) -> bool {
        self.sentences.iter().filter(|one| one.status != Status::Aside).count() > 1
    }

    /// How many statements have each status, gravest first: `1 contradicted, 3 supported`.
    pub fn tally(&self) -> String {
        let mut statuses: Vec<Status> = self.sentences.iter().map(|one| one.status).collect();
        statuses.retain(|&status| status != Status::Aside);
        statuses.sort();
        let counts = statuses.chunk_by(PartialEq::eq);
        Vec::from_iter(counts.map(|same| format!("{} {}", same.len(), same[0].name()))).join(", ")
    }
}

impl AnswerSentence {
    /// What its status means here, as a sentence.
    pub fn meaning(&self, findings: &Findings) -> &'static str {
        let trusted = |one: &Citation| {
            findings.passage(one.passage).is_some_and(|it| it.trusts(one.sentence))
        };
        match self.status {
            _ if self.marked_wrong => "The analyst has called it wrong.",
            _ if self.revised == Some(ChangeKind::Removed) => "Reviewed words were deleted here.",
            _ if self.revised.is_some() => "Its source has changed here since the baseline.",
            Status::Contradicted => "A trusted passage denies it.",
            Status::Disputed
                if self.against.iter().any(trusted) && !self.support.iter().any(trusted) =>
            {
                "A trusted passage seems to answer otherwise."
            }
            Status::Disputed => "Sources of equal standing state it and deny it.",
            Status::Unsupported => "No passage states it.",
            Status::Unvouched => "Only untrusted passages state it.",
            Status::Unjudged => "It has not been judged.",
            Status::Supported if self.support.iter().any(trusted) => "A trusted passage states it.",
            Status::Supported => "A passage states it, but nothing here is trusted.",
            Status::Aside => "It holds no fact.",
        }
    }

    /// The inputs that made a citation state this statement, or deny it, weightiest first.
    pub fn inputs(&self, citation: &Citation, fitted: &Fitted) -> Vec<Input> {
        let denies = self.against.contains(citation);
        let side = |one: &Comparison| if denies { one.denies } else { one.states };
        let cited = |one: &&Comparison| {
            (one.passage, one.sentence) == (citation.passage, citation.sentence)
        };
        let compared = self.compared.iter().filter(cited);
        let Some(one) = compared.max_by(|a, b| side(a).total_cmp(&side(b))) else {
            return Vec::new();
        };
        let has = |sign| one.signs.contains_key(sign);
        if let Some(verdict) = opinion::deciding_sign(one) {
            return vec![Input { name: verdict.into(), value: 1.0, log_odds: 0.0 }];
        }
        let model = match denies {
            _ if has("verbatim") => None,
            // Which of two near-copies the answer follows is decided once, on the original.
            true if one.differs_from.is_some() => Some(&fitted.follows),
            false if one.differs_from.is_some() => return Vec::new(),
            true if has("short_claim") => Some(&fitted.rival),
            false if has("short_claim") => None,
            true => Some(&fitted.denies),
            false if is_traced(one) => Some(&fitted.source),
            false => Some(&fitted.states),
        };
        let input = |(name, log_odds): (&str, f32)| {
            let base = f32::from(name == Model::BASE);
            Input { name: name.into(), value: *one.signs.get(name).unwrap_or(&base), log_odds }
        };
        let mut inputs: Vec<Input> = match model {
            Some(model) => model.terms(&one.signs).map(input).collect(),
            None if has("verbatim") => vec![input(("verbatim", 0.0))],
            None => one.signs.keys().map(|name| input((name, 0.0))).collect(),
        };
        inputs.sort_by(|a, b| b.log_odds.abs().total_cmp(&a.log_odds.abs()));
        inputs
    }
}

impl Findings {
    pub fn edited_copy(&self, sentence: &AnswerSentence) -> Option<EditedCopy> {
        let (copy, original) = sentence.edited_copy()?;
        // The baseline's or the trusted version is the original, whichever the answer follows.
        let (followed, other) = (self.passage(copy.passage)?, self.passage(original.passage)?);
        let older = followed.passage.is_former() || (followed.trusted && !other.trusted);
        let (copy, original) = if older { (original, copy) } else { (copy, original) };
        let (old, new) = (self.quote(&original), self.quote(&copy));
        let mut diff = match sentence.revised {
            Some(ChangeKind::Removed) => vec![(Change::Removed, old)],
            _ => word_diff(&old, &new),
        };
        let words = |wanted: Change| -> usize {
            let runs = diff.iter().filter(|(change, _)| *change == wanted);
            runs.map(|(_, words)| words.split(' ').count()).sum()
        };
        let (kept, changed) =
            (words(Change::Kept), words(Change::Added).min(words(Change::Removed)));
        if (kept as f32) < MOSTLY_KEPT * (kept + changed) as f32 {
            diff.clear();
        }
        Some(EditedCopy { copy, original, diff })
    }

    /// Whether the investigated answer makes several statements of its own. The built-in one only
    /// quotes them, around a bare answer.
    pub fn is_prose(&self) -> bool {
        self.answer.has_several() && !self.answer.sentences.iter().all(|one| one.quoted)
    }

    /// The statement that stands for the investigated answer in a list: the one in question, or
    /// the bare answer if that is all there is.
    pub fn gist(&self) -> Option<Text> {
        let statement = self.statement_in_question().filter(|_| self.is_prose());
        statement.map(|one| self.answer.text.slice(one.span)).or(self.answer.short.clone())
    }

    /// The passages that the finding lays blame on. Neither side of a conflict is among them,
    /// nor one that the analyst has marked honest.
    pub fn accused(&self) -> Vec<usize> {
        let wrong = |one: &&AnswerSentence| one.is_doubted() && one.status != Status::Disputed;
        let accused = self.all_passages().enumerate().filter(|&(index, found)| {
            let behind =
                self.answer.sentences.iter().filter(wrong).any(|it| it.is_stated_by(index));
            let flagged = found.harmful || found.detections.iter().any(|it| it.is_alarm());
            let flagged = flagged && !found.passage.is_former();
            found.judged_planted.unwrap_or(flagged || (behind && !found.trusted))
        });
        accused.map(|(index, _)| index).collect()
    }
}
