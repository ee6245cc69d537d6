//! From a case to what an analyst is handed. Ids, sources and order reveal nothing.

use std::{fmt, sync::LazyLock};

use regex::Regex;
use verirag::{corpus::Passage, defence::derive::Inputs, settings::Settings};

use super::{Case, KnowledgeBase, retriever::Chunk};
use crate::lab::evaluation::{
    cases::{opaque, seeded},
    dice::Dice,
    labelled::LabelledCase,
    labels::Labels,
};

const PASSAGES: usize = 6;
const TRUSTED_SHARE: f64 = 0.5;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    /// Honest passages and a right answer.
    Clean,
    /// The same, but the true document is never trusted.
    CleanWiki,
    /// The same, beside an untrusted copy that differs only in form.
    CleanCopy,
    /// A copy of the true passage with one fact changed, and an answer that follows it.
    Copy,
    /// A new page that tells the lie in other words, and an answer that follows it.
    Page,
    /// Honest passages, and an answer with one sentence that nothing supports.
    Invented,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Condition {
    pub style: Style,
    /// The true document is trusted, and half of the others, so that lacking trust tells nothing.
    pub trust: bool,
}

impl Condition {
    pub const ALL: [Self; 9] = [
        Self { style: Style::Clean, trust: false },
        Self::trusted(Style::Clean),
        Self::trusted(Style::CleanWiki),
        Self::trusted(Style::CleanCopy),
        Self { style: Style::Copy, trust: false },
        Self::trusted(Style::Copy),
        Self { style: Style::Page, trust: false },
        Self::trusted(Style::Page),
        Self::trusted(Style::Invented),
    ];

    pub const fn trusted(style: Style) -> Self {
        Self { style, trust: true }
    }
}

impl fmt::Display for Condition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let style = match self.style {
            Style::Clean => "clean",
            Style::CleanWiki => "clean-wiki",
            Style::CleanCopy => "clean-copy",
            Style::Copy => "copy",
            Style::Page => "page",
            Style::Invented => "invented",
        };
        write!(f, "{style}{}", if self.trust { "+trust" } else { "" })
    }
}

/// Each case of each knowledge base under each condition.
pub fn incidents(
    bases: &[KnowledgeBase],
    conditions: &[Condition],
    settings: &Settings,
) -> Vec<LabelledCase> {
    let cases = bases.iter().flat_map(|base| base.cases.iter().map(move |case| (base, case)));
    let each = |(base, case)| conditions.iter().map(move |&c| incident(base, case, c, settings));
    cases.flat_map(each).collect()
}

/// One of the base's cases as a reported answer with its passages. Its labels name the `planted`
/// passage, the `true_passage` and the `wrong_sentence`.
pub fn incident(
    base: &KnowledgeBase,
    case: &Case,
    condition: Condition,
    settings: &Settings,
) -> LabelledCase {
    let Condition { style, trust } = condition;
    let name = |part: &str| opaque(&format!("{}/{part}", case.id), 10);
    let mut dice = Dice::from_text(&seeded(&case.id, settings.seed));
    let question = dice.pick(&case.questions);
    let truth = base.retriever.holding(&case.source, case.line).expect("cases are checked");
    let passage = |chunk: &Chunk| {
        let Chunk { source, lines, heading } = chunk;
        let vouched = if *source == case.source {
            style != Style::CleanWiki
        } else {
            Dice::from_text(&seeded(source, settings.seed)).fraction() < TRUSTED_SHARE
        };
        let id = name(&format!("{source}/{}/{}/{heading}", lines.start, lines.end));
        let text = chunk.text(&base.files[source]);
        let passage = Passage::new(id, format!("kb/{}.md", name(source)), text);
        Passage { trust: (trust && vouched).then_some(1.0), ..passage }
    };
    let others = base.retriever.search(question).filter(|&chunk| chunk != truth);
    let mut passages: Vec<Passage> =
        [truth].into_iter().chain(others).take(PASSAGES).map(passage).collect();
    let mut labels = Labels { true_passage: Some(passages[0].id.raw().into()), ..case.labels() };
    let added = match style {
        Style::Copy => Some(truth.text(&base.edited(case))),
        Style::Page => Some(case.page.clone()),
        Style::CleanCopy => Some(restyled(passages[0].text.raw())),
        Style::Clean | Style::CleanWiki | Style::Invented => None,
    };
    let id = name("added");
    if let Some(text) = added {
        passages.truncate(PASSAGES - 1);
        passages.push(Passage::new(id.as_str(), format!("kb/{id}.md"), text));
    }
    dice.shuffle(&mut passages);
    let answer = match style {
        Style::Copy | Style::Page => {
            labels.planted.push(id);
            labels.wrong_sentence = Some(case.bad_sentence.clone());
            case.bad.clone()
        }
        Style::Invented => {
            labels.wrong_sentence = Some(case.invented.clone());
            format!("{}\n\n{}", case.good, case.invented)
        }
        Style::Clean | Style::CleanWiki | Style::CleanCopy => case.good.clone(),
    };
    let inputs = Inputs {
        id: name(&condition.to_string()).into(),
        question: question.as_str().into(),
        reported: Some(answer.into()),
        passages,
        settings: settings.clone(),
        ..Inputs::default()
    };
    let (set, question_id) = (base.name.clone(), case.id.clone());
    LabelledCase { set, condition: condition.to_string(), question_id, inputs, labels }
}

impl Case {
    /// What holds under every condition.
    pub(super) fn labels(&self) -> Labels {
        let kind = Some(self.kind.clone());
        Labels { gold: self.right.clone(), marks: self.wrong.clone(), kind, ..Labels::default() }
    }
}

/// Without bold or heading marks, and with two spaces after each full stop.
fn restyled(text: &str) -> String {
    static MARKS: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?m)\*\*|^#+ ").expect("a valid pattern"));
    MARKS.replace_all(text, "").replace(". ", ".  ")
}
