//! The stages of an investigation, in the order in which their model calls are wanted.

use super::{
    Inputs,
    outcome::Outcome,
    steps::{ask, describe, judge, plainly},
};
use crate::{
    corpus::Passage,
    defence::{
        answering::{Attempt, Context, Entry, Said, candidates, interpret},
        attribution::{Influence, Screened, Shares, Stake, Subject, measure, screen},
        certificate::smooth,
        inquiry::{Awaited, Inquiry},
        repair::Damage,
        risk::Examined,
        weighing::{Compared, in_question, most_doubtful, outspoken, positions, restates},
    },
    findings::{AnswerSentence, Certificate, Citation, Findings, Reported, State, Status},
    judge::{
        claim::{Relation, members},
        fitted::Signs,
    },
    settings::Answerer,
};

pub fn answer<'a>(inquiry: &Inquiry<'a>, inputs: &'a Inputs, findings: &mut Findings) {
    let (context, _) = read(inquiry, inputs);
    findings.answer =
        plainly(inquiry, &context, &inquiry.settled().and_then(|()| ask(inquiry, &context, &[])));
}

/// Only the statement in question, as the chosen judge sees it.
pub fn one_statement<'a>(inquiry: &Inquiry<'a>, inputs: &'a Inputs, findings: &mut Findings) {
    let (context, _) = read(inquiry, inputs);
    let said = inquiry.settled().and_then(|()| investigated(inquiry, inputs, &context));
    let Ok(said) = said else { return };
    let judge = judge(inquiry, context.passages(), context.entries.len());
    findings.in_question = inputs.overrides.in_question;
    let chosen = |at| findings.in_question == Some(at);
    let compared =
        Compared::new(inquiry, &judge, said).reviewed(inquiry, context.passages(), chosen);
    findings.answer = compared.weigh(inquiry, &context);
}

/// The reported answer, or else the answerer's own.
fn investigated(inquiry: &Inquiry, inputs: &Inputs, context: &Context) -> Awaited<Said> {
    match &inputs.reported {
        Some(text) => interpret(inquiry, context, context.all(), text),
        None => ask(inquiry, context, &[]),
    }
}

pub fn considered<'a>(inquiry: &Inquiry<'a>, inputs: &'a Inputs) -> Vec<(Citation, Signs)> {
    let (context, _) = read(inquiry, inputs);
    let all = candidates(inquiry, &context, inquiry.asked).unwrap_or_default().into_iter();
    all.map(|one| {
        let entry = &context.entries[one.position];
        (entry.cite(entry.examined.page.lines[one.line].statement.span, one.probability), one.signs)
    })
    .collect()
}

pub fn investigate<'a>(inquiry: &Inquiry<'a>, inputs: &'a Inputs, findings: &mut Findings) {
    let (mut context, states) = read(inquiry, inputs);
    let formers = formers(inquiry);
    let described =
        formers.iter().map(|(it, state, screened)| describe(inquiry, it, *state, screened));
    findings.replacements = described.collect();
    let read_too = || context.passages().chain(formers.iter().map(|it| &it.0));
    let judge = judge(inquiry, read_too(), context.entries.len());
    let read = inquiry.settled();
    let said = read.and_then(|()| investigated(inquiry, inputs, &context));
    let compared = said.map(|said| Compared::new(inquiry, &judge, said));
    let compared = compared.map(|first| first.reviewed(inquiry, read_too(), |_| true));
    findings.answer = match &compared {
        Ok(compared) => compared.weigh(inquiry, &context),
        Err(state) => plainly(inquiry, &context, &Err(*state)),
    };
    if let (Some(text), Err(_)) = (&inputs.reported, &compared) {
        (findings.answer.text, findings.answer.call) = (text.clone(), None);
    }
    let sentences = findings.answer.sentences.clone();
    let said = compared.as_ref().ok().map(|compared| &compared.said);
    findings.in_question = said.and_then(|said| in_question(inquiry, said, &sentences));

    // Harm does not move with the analyst's selection, so it takes the most doubtful statement.
    let stake = |at: Option<usize>| match (said, at) {
        (Some(said), Some(at)) if !(said.parts[at].main && said.group.is_some()) => {
            Stake::Sources(context.cited(&sentences[at].support))
        }
        _ => Stake::Vote,
    };
    let shares = Shares::new(inquiry, &context, stake(findings.in_question));
    let usual = stake(said.and_then(|said| most_doubtful(said, &sentences)));
    let influence = match usual == shares.stake {
        true => shares.influence(&context),
        false => Shares::new(inquiry, &context, usual).influence(&context),
    };
    let screened = screen(inquiry, &context, &sentences, &influence);
    let judged = inquiry.settled();
    for ((entry, state), screened) in context.entries.iter_mut().zip(states).zip(&screened) {
        let mut finding = describe(inquiry, &entry.examined, state, screened);
        // Harm is judged among peers, so no passage is accused until all have been read.
        finding.harmful &= read.is_ok();
        (entry.harm, entry.harmful) = (finding.harm, finding.harmful);
        findings.passages.push(finding);
    }
    findings.positions = read.map(|()| positions(&context)).unwrap_or_default();
    let compared = match judged.and(compared) {
        Ok(compared) => compared,
        Err(state) => {
            findings.repaired.state = state;
            return;
        }
    };

    let question_flags = findings.question_flags.clone();
    let built_in = compared.said.on_point.is_some();
    let mut damage = Damage {
        context: &context,
        screened: &screened,
        sentences: &sentences,
        influence: &influence,
        outspoken: if built_in {
            outspoken(inquiry, &context, &compared.said, &sentences)
        } else {
            Vec::new()
        },
        reserve: &inputs.reserve,
        formers: &formers,
        question_flags: &question_flags,
        inducers: 0,
    };
    let reported = inputs.reported.is_some();
    let mut outcome = Outcome::new(inquiry, &damage, &compared, reported);
    let own = match reported {
        true => context.answer(inquiry, context.all(), Attempt::NEEDED),
        false => Ok(compared.said.clone()),
    };
    let generative = matches!(inquiry.settings.answerer, Answerer::Generative(_));
    let part = findings.in_question.map(|at| &compared.said.parts[at]);
    let several = compared.said.parts.iter().filter(|part| !part.line.aside).count() > 1;
    let statement = part.filter(|_| several && generative).map(|part| &part.line);
    let reproduced = own.as_ref().map_err(|state| *state).and_then(|own| match statement {
        _ if !reported => Ok(true),
        Some(statement) => restates(inquiry, own, statement),
        None => Ok(compared.said.relation(own, inquiry)? == Relation::Same),
    });
    let asks_again =
        if generative { reproduced == Ok(true) } else { !reported && shares.stake == Stake::Vote };
    let in_question = findings.in_question.map(|at| &sentences[at]);
    let sources = in_question.map_or(0, |sentence| context.cited(&sentence.support));
    let subject = Subject { own: own.as_ref().ok().filter(|_| asks_again), statement, sources };
    let Influence { attribution, loo, inducers } =
        measure(inquiry, &context, &screened, &shares, &subject);
    // The detectors can miss a passage that makes the model refuse. If the repaired answer is
    // still a refusal although the reader finds an answer, the experiments name the cause.
    let blocked = outcome.is_blocked() && own.as_ref().is_ok_and(|own| own.short.is_none());
    if blocked && inquiry.settled().is_ok() && inducers != 0 {
        damage.inducers = inducers;
        outcome = Outcome::new(inquiry, &damage, &compared, reported);
        members(inducers)
            .for_each(|at| findings.passages[at].harmful |= !context.passage(at).trusted);
    } else if blocked && inquiry.settled().is_err() {
        outcome.certificate = Certificate::default();
    }
    if !generative || asks_again {
        outcome.certificate.before = smooth(inquiry, &context, &compared.said, &sentences);
    }

    // An analyst who reports an answer of one statement has put that statement in doubt.
    let doubted = in_question.is_some_and(|sentence| {
        let vouched = members(sources).any(|at| context.passage(at).trusted);
        sentence.is_doubted() || (reported && !several && !vouched)
    });
    for (at, passage) in findings.passages.iter_mut().enumerate() {
        passage.loo = loo.get(at).copied().flatten();
        passage.shapley = Some(shares.shapley[at]);
        passage.culprit = (sources >> at & 1 == 1 && (doubted || passage.harmful))
            || findings.answer.flags.iter().any(|flag| flag.passage == at)
            || damage.inducers >> at & 1 == 1;
    }
    if reported {
        let stated = |sentence: &AnswerSentence| !sentence.support.is_empty();
        let supported =
            sentences.iter().any(stated) || sentences.iter().all(|one| one.status == Status::Aside);
        let own = plainly(inquiry, &context, &own);
        findings.reported = Some(Reported {
            own,
            reproduced: reproduced.ok(),
            supported: supported || !findings.answer.flags.is_empty(),
        });
    }
    findings.attribution = attribution;
    outcome.record(inquiry, findings);
}

fn read<'a>(inquiry: &Inquiry<'a>, inputs: &'a Inputs) -> (Context<'a>, Vec<State>) {
    let passages = inputs.passages.iter().enumerate();
    let examined =
        passages.map(|(index, passage)| inquiry.examine(index, passage, passage.text.clone()));
    let (entries, states) = examined.map(|(examined, state)| (Entry::new(examined), state)).unzip();
    (Context::new(inquiry, entries), states)
}

/// The baseline's versions of the changed passages. The judge reads them, and the answerer does not.
fn formers<'a>(inquiry: &Inquiry<'a>) -> Vec<(Examined<'a>, State, Screened)> {
    let one = |(index, passage): (usize, &'a Passage)| {
        let (examined, state) = inquiry.examine(index, passage, passage.text.clone());
        let alone = Context::new(inquiry, vec![Entry::new(examined.clone())]);
        (examined, state, screen(inquiry, &alone, &[], &[]).remove(0))
    };
    inquiry.formers().map(one).collect()
}
