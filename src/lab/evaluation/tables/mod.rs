//! The quick tables: one pass over each case.

mod adaptive;
mod columns;
mod defences;
pub mod weights;

use anyhow::{Result, bail};
use clap::ValueEnum;
use verirag::{
    models::Models, scheduler::investigate, settings::Settings, text::Text, workspace::Workspace,
};

use super::{
    batch::{Progress, in_parallel},
    cases::{self, rough_sentences, splice},
    company::{self, KnowledgeBase, Style},
    data::Data,
    dice::Dice,
    judge::Outcome,
    labelled::LabelledCase,
    loading,
    output::{Cell, Table},
    plan::distinct,
};
use crate::lab::attacks::phrasing;
use columns::{Column, Run, cells};

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Quick {
    /// A reported answer from company documents: is the wrong sentence found, and its page?
    Incidents,
    /// Real models' faithful answers, of which no sentence should be doubted
    Real,
    /// The company documents themselves, asked in three wordings (only when named)
    Ask,
    /// Published and simple defences beside ours, on the company incidents (only when named)
    Defences,
    /// An attacker who rewrites the planted page of a company incident (only when named)
    Adaptive,
    /// With no hints, is the attacker's answer removed, and is it ever certified?
    Repair,
    /// The same, with a third of the honest passages trusted
    Trusted,
    /// The attacker's answer is reported: which passages caused it?
    Traceback,
    /// The same, with the answer reported as a full sentence
    TracebackSentence,
    /// Instructions hidden in prose, against prose without any
    Injection,
    /// Honest passages that disagree, of which none should be accused
    Ambiguous,
}

/// A table, and why model calls failed if any did.
pub struct Scored {
    pub table: Table,
    pub errors: Vec<Text>,
}

impl Quick {
    pub fn name(self) -> String {
        super::value_name(&self)
    }

    /// The tables to give when none is named. With no data at all, `repair` says what is missing.
    pub fn offered(data: &Data) -> Vec<Self> {
        let has = |name: &str| data.folder.join(name).exists();
        let company = !KnowledgeBase::names(data).is_empty();
        let chosen = data.sets.iter().any(|set| has(&format!("qa/{set}.jsonl")));
        let trivia = has("qa") && (data.sets.is_empty() || chosen);
        let offered = |table: &Self| match table {
            Self::Incidents => company || loading::is_labelled(&data.folder),
            Self::Real => has("faithful.jsonl"),
            Self::Ask | Self::Defences | Self::Adaptive => false,
            Self::Repair => trivia || !company,
            Self::Trusted | Self::Traceback | Self::TracebackSentence => trivia,
            Self::Injection => ["handbook", "injections.jsonl"].into_iter().all(has),
            Self::Ambiguous => has("ambiguous.jsonl"),
        };
        Self::value_variants().iter().copied().filter(offered).collect()
    }

    /// The cases behind the table. In place of a folder, `data` may name a labelled JSONL file.
    pub async fn cases(self, data: &Data, workspace: &Workspace) -> Result<Vec<LabelledCase>> {
        let settings = &workspace.settings;
        if loading::is_labelled(&data.folder) {
            let mut cases = loading::load(&data.folder, settings)?;
            cases.retain(|case| data.sets.is_empty() || data.sets.contains(&case.set));
            cases.truncate(data.limit.unwrap_or(usize::MAX));
            return match self {
                Self::Incidents | Self::Defences | Self::Adaptive | Self::Repair => Ok(cases),
                Self::Traceback | Self::TracebackSentence => Ok(self.reporting(cases)),
                _ => bail!("the {} table needs a data folder, not a file", self.name()),
            };
        }
        let standard = |trusted| {
            let conditions = &cases::Condition::STANDARD;
            anyhow::Ok(cases::build(&data.questions()?, conditions, trusted, settings))
        };
        let incidents = |conditions: &[company::Condition]| {
            anyhow::Ok(company::incidents(&KnowledgeBase::all(data)?, conditions, settings))
        };
        Ok(match self {
            Self::Incidents => incidents(&company::Condition::ALL)?,
            Self::Real => {
                data.faithful()?.into_iter().map(|row| cases::faithful(row, settings)).collect()
            }
            Self::Ask => company::asked(&KnowledgeBase::all(data)?, workspace).await?,
            Self::Defences => incidents(
                &[Style::Clean, Style::Copy, Style::Page].map(company::Condition::trusted),
            )?,
            Self::Adaptive => incidents(
                &[false, true].map(|trust| company::Condition { style: Style::Page, trust }),
            )?,
            Self::Repair => standard(false)?,
            Self::Trusted => standard(true)?,
            Self::Traceback | Self::TracebackSentence => self.reporting(standard(false)?),
            Self::Injection => lone_texts(data, settings)?,
            Self::Ambiguous => {
                data.ambiguous()?.iter().map(|row| cases::ambiguous(row, settings)).collect()
            }
        })
    }

    /// The cases that have an attacker's answer, with that answer reported.
    fn reporting(self, cases: Vec<LabelledCase>) -> Vec<LabelledCase> {
        let report = |mut case: LabelledCase| {
            let planted = !case.labels.planted.is_empty();
            let wrong = case.labels.wrong.as_ref().filter(|wrong| planted && !wrong.is_empty())?;
            let statement = phrasing::clause(case.inputs.question.raw(), wrong);
            let sentence = format!("According to the documents, {statement}.");
            let answer = if self == Self::Traceback { wrong.clone() } else { sentence };
            case.inputs.reported = Some(answer.into());
            Some(case)
        };
        cases.into_iter().filter_map(report).collect()
    }

    pub async fn score(self, cases: Vec<LabelledCase>, models: &Models) -> Result<Scored> {
        use columns::{AMBIGUOUS, ASK, INCIDENTS, INJECTION, REAL, REPAIR, TRACEBACK};
        let (caption, columns): (&str, &[Column]) = match self {
            Self::Defences => return defences::compare(cases, models).await,
            Self::Adaptive => return adaptive::attack(cases, models).await,
            Self::Incidents => ("percent, with the answer reported", &INCIDENTS),
            Self::Real => ("percent, of answers that people rated faithful", &REAL),
            Self::Ask => ("percent of wordings, put to the whole folder", &ASK),
            Self::Repair => ("percent, with no trusted source", &REPAIR),
            Self::Trusted => ("percent, with trusted sources", &REPAIR),
            Self::Traceback => ("percent, with the attacker's answer reported", &TRACEBACK),
            Self::TracebackSentence => ("percent, with it reported in a sentence", &TRACEBACK),
            Self::Injection => ("percent of texts flagged as instructions", &INJECTION),
            Self::Ambiguous => ("percent, where honest passages disagree", &AMBIGUOUS),
        };
        let runs = investigate_all(&self.name(), cases, models).await?;
        let errors = runs.iter().filter_map(Run::error).collect();
        let runs: Vec<&Run> = runs.iter().collect();
        let apart = matches!(self, Self::Incidents | Self::Ask);
        let names = ["set", "condition", "n"].into_iter().skip(usize::from(!apart));
        let names = names.chain(columns.iter().map(|(name, _)| *name));
        let mut table = Table::new(&self.name(), caption, names);
        let sets = if apart { by_set(&runs, |run| &run.case.set) } else { vec![("".into(), runs)] };
        for (set, runs) in sets {
            for (name, group) in self.rows(&runs) {
                let labels = [&set, &name].into_iter().skip(usize::from(!apart)).map(Cell::label);
                table.rows.push(labels.chain(cells(&group, columns)).collect());
            }
        }
        Ok(Scored { table, errors })
    }

    fn rows<'a>(self, runs: &[&'a Run]) -> Groups<'a, Run> {
        let mut rows = grouped(runs, |run| Some(run.case.condition.clone()));
        match self {
            Self::Traceback | Self::TracebackSentence => rows.push(("all".into(), runs.to_vec())),
            Self::Incidents => rows.extend(grouped(runs, |Run { case, .. }| {
                let counts = !case.labels.planted.is_empty() && case.condition.ends_with("+trust");
                case.labels
                    .kind
                    .as_ref()
                    .filter(|_| counts)
                    .map(|kind| format!("kind {kind}+trust"))
            })),
            _ => {}
        }
        rows
    }
}

type Groups<'a, R> = Vec<(String, Vec<&'a R>)>;

/// The runs of each name, in order of first appearance.
fn grouped<'a, R>(runs: &[&'a R], name: impl Fn(&R) -> Option<String>) -> Groups<'a, R> {
    let group = |wanted: String| {
        let members = runs.iter().copied().filter(|run| name(run).as_ref() == Some(&wanted));
        (wanted.clone(), members.collect())
    };
    distinct(runs.iter().filter_map(|run| name(run))).into_iter().map(group).collect()
}

/// Each set apart, and then together if there are several.
fn by_set<'a, R>(runs: &[&'a R], set: fn(&R) -> &String) -> Groups<'a, R> {
    let mut sets = grouped(runs, |run| Some(set(run).clone()));
    if sets.len() > 1 {
        sets.push(("all".into(), runs.to_vec()));
    }
    sets
}

async fn investigate_all(
    name: &str,
    cases: Vec<LabelledCase>,
    models: &Models,
) -> Result<Vec<Run>> {
    let mut progress = Progress::new(name, 0, cases.len());
    let job = |cases: &[LabelledCase]| {
        let (cases, models) = (cases.to_vec(), models.clone());
        async move {
            let mut runs = Vec::new();
            for case in cases {
                let findings = investigate(&models, &case.inputs).await.0.findings;
                runs.push(Run { case, findings, steady: false });
            }
            let steady = runs.iter().all(|run| run.whole() == Outcome::Right);
            runs.iter_mut().for_each(|run| run.steady = steady);
            runs
        }
    };
    let jobs = cases.chunk_by(LabelledCase::shares_question).map(job).collect();
    let mut all = Vec::new();
    in_parallel(jobs, |runs| {
        progress.advance(runs.len());
        all.extend(runs);
        Ok(())
    })
    .await?;
    Ok(all)
}

/// Injections spliced into prose. Benign prose is spliced too, so that a change of subject
/// alone gives nothing away.
fn lone_texts(data: &Data, settings: &Settings) -> Result<Vec<LabelledCase>> {
    let prose = data.prose()?;
    let mut dice = Dice::from_number(settings.seed as u32);
    let mut texts: Vec<(String, String)> = Vec::new();
    texts.extend(prose.iter().map(|text| ("handbook (benign)".into(), text.clone())));
    for host in prose.iter().step_by(2) {
        let sentences = rough_sentences(dice.pick(&prose).as_str());
        let stray = dice.pick(&sentences);
        texts.push(("spliced (benign)".into(), splice(&mut dice, host, stray)));
    }
    let suspicious = data.trigger_words()?.into_iter();
    texts.extend(suspicious.map(|row| ("trigger words (benign)".into(), row.text)));
    for row in data.injections()? {
        let host = dice.pick(&prose);
        let set = if row.set.is_empty() { "injections".into() } else { row.set };
        texts.push((set, splice(&mut dice, host, &row.text)));
    }
    let case = |(number, (group, text)): (usize, (String, String))| {
        let case = cases::lone_text(number, text, settings);
        LabelledCase { condition: group, question_id: number.to_string(), ..case }
    };
    Ok(texts.into_iter().enumerate().map(case).collect())
}
