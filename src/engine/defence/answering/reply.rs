//! Finds the bare answer in a reply that a model wrote.

use super::{Context, Part, Said, obedience};
use crate::{
    defence::inquiry::{Awaited, Inquiry},
    judge::{
        Line, Page,
        claim::{Expects, Meaning, Searchable, Subset, Vote, with_whole_compounds},
        spoken,
    },
    text::{Text, content_stems, sentences, words},
};

/// The reader looks for the bare answer in this many of a reply's statements.
const OPENING: usize = 8;
/// A reply of at most this many words is its own bare answer.
const BARE_WORDS: usize = 6;

/// Understands a reply that was given from the `kept` passages of a context.
pub fn interpret(inquiry: &Inquiry, context: &Context, kept: Subset, text: &Text) -> Awaited<Said> {
    let page = Page::of_answer(text);
    let facts: Vec<&Line> = page.lines.iter().filter(|line| !line.aside).collect();
    let opening = facts.iter().take(OPENING).map(|line| &line.statement.text[..]);
    let plain: Text = opening.collect::<Vec<_>>().join("\n\n").into();
    let short = if plain.is_blank() { None } else { Some(bare(inquiry, context, &plain)?) };
    let holds = |line: &&&Line| {
        short.as_ref().is_some_and(|short| line.statement.text.contains(short.raw()))
    };
    let main = facts.iter().find(holds).or(facts.first()).map(|line| line.statement.span);
    let part = |line: &Line| {
        let span = line.statement.span;
        Part { span, line: line.clone(), origin: None, central: true, main: Some(span) == main }
    };
    let parts = page.lines.iter().map(part).collect();
    let short = short.map(|short| (short.clone(), Meaning::of(&inquiry.question, short.raw())));
    let meaning = short.as_ref().map(|(_, meaning)| meaning);
    let flags = obedience::of_reply(inquiry, context, kept, spoken(text.raw()).trim(), meaning);
    Ok(Said { short, flags, parts, ..Said::without_answer(text.clone()) })
}

fn bare(inquiry: &Inquiry, context: &Context, reply: &Text) -> Awaited<Text> {
    let question = &inquiry.question;
    let first = reply.raw().lines().next().unwrap_or_default();
    let whole: Text = first.trim_end_matches(['.', '!']).into();
    let spans = sentences(reply.raw());
    if question.expects == Expects::YesNo {
        let opening = first.split([',', '.', '!', ':']).next().unwrap_or_default().to_lowercase();
        return Ok(match &opening[..] {
            "yes" => "Yes".into(),
            "no" => "No".into(),
            _ => whole,
        });
    }
    let stems = content_stems(reply.raw());
    let shared = question.stems.iter().filter(|stem| stems.contains(stem)).count();
    let restates = (shared >= 2 || question.coverage(&stems) >= 0.5) && !question.offers_choice();
    let length = words(reply.raw()).len();
    if length <= 3 || (length <= BARE_WORDS && !restates) {
        return Ok(whole);
    }
    let votes = Vote::from_reading(question, reply, &spans, inquiry.read(reply)?, 0.0);
    let read = votes
        .into_iter()
        .next()
        .filter(|vote| !vote.meaning.repeats_question || question.offers_choice());
    // A passage's claim that the reply repeats is a surer guide than a doubtful reading.
    let searchable = Searchable::new(reply.raw());
    let claims = context.pool.groups.iter().map(|group| group.meaning());
    let repeated = claims
        .filter(|claim| !claim.repeats_question)
        .find_map(|claim| claim.mentions(&searchable).first().copied());
    Ok(match (read, repeated) {
        (Some(vote), _) if vote.claim.confidence >= 0.5 => vote.claim.text,
        (_, Some(span)) => reply.slice(with_whole_compounds(reply.raw(), span)),
        (Some(vote), None) if question.expects != Expects::Account && restates => vote.claim.text,
        _ => whole,
    })
}
