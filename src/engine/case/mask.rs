//! Secrets and personal data as placeholders, in everything that is shown or stored.

use std::{
    cell::LazyCell,
    collections::{BTreeSet, HashMap},
};

use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;

use crate::{
    corpus::Passage,
    defence::derive::Inputs,
    detect::{Detectors, Masker},
    findings::{Answer, AnswerSentence, Findings},
    settings::{Feature, Settings},
    text::{Span, Text, digest},
};

/// A shorter id, such as a row's number, could match the start of a hash by chance.
const SHORTEST_HASH: usize = 8;
/// Fields that hold our own names and never anyone's text.
const FIXED_FIELDS: [&str; 12] = [
    "state", "status", "finding", "kind", "action", "verdict", "code", "model", "judge", "api",
    "revised", "time",
];

/// The findings with every secret masked, and every span still over the same words.
pub fn masked(findings: &Findings, detectors: &Detectors) -> Findings {
    Mask::of(findings, detectors).findings(findings)
}

/// The secrets of one investigation.
#[derive(Clone, Default)]
pub struct Mask {
    masker: Masker,
    /// Each passage's [masked id](Passage::masked_id), by its own.
    ids: HashMap<String, Text>,
}

impl Mask {
    pub fn new(detectors: &Detectors) -> Self {
        Self { masker: Masker::new(detectors), ids: HashMap::new() }
    }

    pub fn of(findings: &Findings, detectors: &Detectors) -> Self {
        let passages: Vec<_> = findings.all_passages().map(|found| &found.passage).collect();
        Self::with(findings, &passages, detectors)
    }

    /// For a case, whose recorded replies hold the placeholders that its prompts had.
    pub(super) fn of_case(findings: &Findings, inputs: &Inputs) -> Self {
        let passages: Vec<_> = inputs.passages.iter().chain(&inputs.reserve).collect();
        let mut mask = Self::with(findings, &passages, &inputs.settings.detectors);
        let Settings { user, tenant, trust, .. } = &inputs.settings;
        let names = user.iter().chain(tenant).map(Text::raw);
        names.chain(trust.patterns().iter().map(String::as_str)).for_each(|name| mask.learn(name));
        mask
    }

    fn with(findings: &Findings, passages: &[&Passage], detectors: &Detectors) -> Self {
        let question = findings.question.raw();
        let masker = Masker::of(detectors, passages.iter().copied(), question);
        let mut mask = Self { masker, ids: HashMap::new() };
        passages.iter().for_each(|passage| mask.learn_facts(passage));
        // Sorted, so that the same findings get the same numbers.
        let mut texts =
            BTreeSet::from([&findings.id, &findings.answer.text, &findings.repaired.text]);
        texts.extend(findings.reported.iter().map(|reported| &reported.own.text));
        texts.extend(findings.attribution.removals.iter().map(|removal| &removal.text));
        texts.extend(findings.notes.iter().chain(&findings.errors));
        texts.extend(findings.all_passages().flat_map(|found| &found.leak));
        texts.into_iter().for_each(|text| mask.learn(text.raw()));
        findings
            .rewritten
            .iter()
            .for_each(|query| mask.masker.learn_rewritten(query.raw(), question));
        mask
    }

    pub fn learn(&mut self, text: &str) {
        self.masker.learn(text);
    }

    pub fn learn_passage(&mut self, passage: &Passage) {
        self.masker.learn_passage(passage);
        self.learn_facts(passage);
    }

    fn learn_facts(&mut self, passage: &Passage) {
        self.ids.extend(passage.masked_id().map(|masked| (passage.id.raw().into(), masked)));
        let commits = passage.origins().filter_map(|(_, origin)| origin.last_known());
        let Passage { title, section, owner, date, url, record, tenant, .. } = passage;
        let facts = ([title, section, owner, date, url, record, tenant].into_iter().flatten())
            .chain(&passage.readers)
            .chain(&passage.copies)
            .chain(commits.flat_map(|commit| [&commit.author, &commit.subject]))
            .chain([&passage.source, &passage.id]);
        self.learn(&facts.map(Text::raw).collect::<Vec<_>>().join("\n\n"));
    }

    pub fn is_empty(&self) -> bool {
        self.masker.is_empty()
    }

    /// Masks a loose string, such as a reply that is still arriving: the known secrets, pieces
    /// of them, and whatever the detectors find in it.
    pub fn loose(&self, text: &str) -> String {
        self.masker.mask(text).text
    }

    pub(crate) fn text(&self, text: &Text) -> Text {
        if self.is_empty() { text.clone() } else { self.masker.known(text.raw()).text.into() }
    }

    /// Moves spans of a text to where their words are once it is masked. One that cuts into a
    /// secret grows to hold the whole placeholder.
    pub(crate) fn move_spans<'a>(
        &self,
        text: &Text,
        spans: impl IntoIterator<Item = &'a mut Span>,
    ) {
        let masked = LazyCell::new(|| self.masker.known(text.raw()));
        spans.into_iter().for_each(|span| *span = masked.span(*span));
    }

    /// Masks every string in a value, so that a field added later cannot leak.
    pub(crate) fn strings<T: Serialize + DeserializeOwned>(&self, value: &T) -> T {
        fn walk(mask: &Mask, value: &mut Value) {
            match value {
                Value::String(text) => match mask.ids.get(text) {
                    Some(id) => *text = id.raw().into(),
                    None => *text = mask.masker.known(text).text,
                },
                Value::Array(items) => items.iter_mut().for_each(|item| walk(mask, item)),
                Value::Object(fields) => fields
                    .iter_mut()
                    .filter(|(name, _)| !FIXED_FIELDS.contains(&name.as_str()))
                    .for_each(|(_, field)| walk(mask, field)),
                _ => {}
            }
        }
        let mut value = serde_json::to_value(value).expect("plain data has string keys");
        walk(self, &mut value);
        serde_json::from_value(value).expect("only free text has changed")
    }

    pub fn passage(&self, passage: &Passage) -> Passage {
        let mut masked = self.strings(passage);
        self.move_spans(&passage.text, masked.concealed.iter_mut().map(|hidden| &mut hidden.span));
        self.move_spans(&passage.text, masked.reviewed_spans());
        if !self.is_empty() {
            // The placeholders now say what the document did.
            masked.sensitive.clear();
        }
        masked
    }

    pub(crate) fn inputs(&self, inputs: &Inputs) -> Inputs {
        let mut masked = inputs.clone();
        let settings = std::mem::take(&mut masked.settings);
        masked = self.strings(&masked);
        masked.passages = inputs.passages.iter().map(|passage| self.passage(passage)).collect();
        masked.reserve = inputs.reserve.iter().map(|passage| self.passage(passage)).collect();
        masked.settings = settings;
        self.forget_question(&inputs.question, &mut masked.id, &mut masked.rewritten);
        // A pattern may spell out its secret, and placeholders are recognised without it.
        masked.settings.detectors.patterns.clear();
        for name in [&mut masked.settings.user, &mut masked.settings.tenant] {
            *name = self.strings(name);
        }
        let patterns = inputs.settings.trust.patterns().iter().map(|pattern| {
            let masked = self.masker.known(pattern).text;
            if masked == *pattern { masked } else { globset::escape(&masked) }
        });
        masked.settings.trust = Vec::from_iter(patterns).try_into().expect("they were valid");
        // A pattern may stop matching a source that has a placeholder in it.
        for Passage { source, .. } in inputs.passages.iter().chain(&inputs.reserve) {
            let renamed = self.text(source);
            let trusted = inputs.settings.trust.trusts(source.raw());
            if trusted && renamed != *source && masked.overrides.trust(&renamed).is_none() {
                masked.overrides.set_trust(renamed, true);
            }
        }
        masked
    }

    pub fn findings(&self, findings: &Findings) -> Findings {
        if self.is_empty() {
            return findings.clone();
        }
        let wider = self.with_claimed_pieces(findings);
        let mut masked = wider.strings(findings);
        (masked.id, masked.question) = (self.text(&findings.id), self.text(&findings.question));
        self.forget_question(&findings.question, &mut masked.id, &mut masked.rewritten);
        self.move_spans(&findings.question, masked.question_flags.iter_mut().map(|f| &mut f.span));
        let all = masked.passages.iter_mut().chain(&mut masked.replacements);
        for (found, original) in all.zip(findings.all_passages()) {
            found.passage = self.passage(&original.passage);
            found.repaired_text = original.repaired_text.as_ref().map(|text| self.text(text));
            let text = &original.passage.text;
            self.move_spans(text, found.detections.iter_mut().map(|detection| &mut detection.span));
            self.move_spans(
                text,
                found.claim.iter_mut().flat_map(|c| [&mut c.span, &mut c.sentence]),
            );
            for feature in Feature::ALL {
                self.move_spans(text, &mut found.signals[feature].spans);
            }
        }
        let answer = |masked: &mut Answer, original: &Answer| {
            wider.move_spans(&original.text, masked.sentences.iter_mut().map(|s| &mut s.span));
            for (passage, span) in masked.sentences.iter_mut().flat_map(AnswerSentence::cited_spans)
            {
                if let Some(cited) = findings.passage(passage) {
                    self.move_spans(&cited.passage.text, [span]);
                }
            }
        };
        answer(&mut masked.answer, &findings.answer);
        answer(&mut masked.repaired, &findings.repaired);
        if let Some((masked, original)) = masked.reported.as_mut().zip(findings.reported.as_ref()) {
            answer(&mut masked.own, &original.own);
        }
        masked
    }

    /// Drops what was made from a question with a secret: its keywords hold the secret in lower
    /// case and in pieces, and its hash would confirm a guess.
    fn forget_question(&self, question: &Text, id: &mut Text, rewritten: &mut Option<Text>) {
        let masked = self.text(question);
        if masked == *question {
            return;
        }
        *rewritten = None;
        if id.raw().len() >= SHORTEST_HASH && digest([question.raw()]).starts_with(id.raw()) {
            *id = digest([masked.raw()])[..id.raw().len()].into();
        }
    }

    /// The reader may give half of a secret as its answer.
    fn with_claimed_pieces(&self, findings: &Findings) -> Self {
        let mut wider = self.clone();
        wider.masker.learn_pieces(
            findings
                .all_passages()
                .filter_map(|found| Some((found.passage.text.raw(), found.claim.as_ref()?.span))),
        );
        wider
    }
}
