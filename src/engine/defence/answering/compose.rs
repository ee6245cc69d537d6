//! The built-in answer: the statements that answer the question, quoted with their sources.

use std::collections::BTreeSet;

use super::{Candidate, Context, Part, Said, candidates, obedience};
use crate::{
    defence::inquiry::{Awaited, Inquiry},
    findings::Citation,
    judge::{
        Form, Line,
        claim::{CLEAR, CREDIBLE, Expects, Meaning, affirmed},
        literal::without_addresses,
    },
    models::Local,
    text::{Span, Text},
};

/// An answer is no longer than this, unless one procedure is.
const WORDS: usize = 145;
const PROCEDURE_WORDS: usize = 400;
/// Below this chance, no statement answers the question.
const UNANSWERED: f32 = 0.01;
/// A further statement is quoted if it has this share of the best one's chance, and is judged as
/// an answer in its own right if it has this one.
const WORTH_QUOTING: f32 = 0.08;
const CENTRAL: f32 = 0.5;
/// Unlikely statements are added only while the chance of having answered is below this.
const ENOUGH: f32 = 0.85;
/// The passage that answers is likelier than its statements seem, by this factor.
const SAME_PASSAGE: f32 = 4.0;
/// The entailer's log-odds from which a statement settles a yes or no.
const SETTLES: f32 = 4.0;

/// A statement, by its passage's position and its place there.
type Place = (usize, usize);

/// Each `known` statement answers the question with at least the probability that it is cited with.
pub fn compose(inquiry: &Inquiry, context: &Context, known: &[Citation]) -> Awaited<Said> {
    let asked: Vec<_> =
        parts_of(inquiry.asked).iter().map(|part| candidates(inquiry, context, part)).collect();
    let mut asked: Vec<Vec<Candidate>> = asked.into_iter().collect::<Awaited<_>>()?;
    if let [only] = &mut asked[..] {
        promote(context, only, known);
    }
    let vote = context.vote(context.all());
    let group =
        vote.group.map(|at| &context.pool.groups[at]).filter(|_| inquiry.question.is_short());
    let speaker = group.and_then(|group| group.speaker(context.all()));
    let voted = speaker.and_then(|speaker| {
        let lines = &context.passage(speaker.position).page.lines;
        let line =
            lines.iter().position(|line| line.statement.span.overlaps(speaker.vote.claim.span))?;
        Some((speaker.position, line))
    });
    let chance = |place: Place| {
        let same = asked.iter().flatten().filter(|one| (one.position, one.line) == place);
        same.map(|one| one.probability).fold(0.0, f32::max)
    };
    let best = asked.iter().flatten().map(|one| one.probability).fold(0.0, f32::max);
    let strength = group.map_or(0.0, |group| group.strength(context.all()));
    let voted =
        voted.filter(|&place| strength >= CREDIBLE || chance(place) >= WORTH_QUOTING * best);
    let leaders =
        asked.iter().filter_map(|list| list.first()).filter(|one| one.probability >= UNANSWERED);
    let mut leaders: Vec<Place> = leaders.map(|one| (one.position, one.line)).collect();
    // The reader's claim leads unless another statement is far likelier to be the answer.
    let at =
        voted.map_or(0, |place| if chance(place) >= CENTRAL * best { 0 } else { leaders.len() });
    leaders.splice(at..at, voted);
    let Some(&first) = leaders.first() else { return Ok(Said::nothing()) };

    let mut quotes = Quotes { context, chosen: Vec::new(), words: 0 };
    let how_to = inquiry.question.expects == Expects::Account;
    leaders
        .iter()
        .for_each(|&place| quotes.add(place, if how_to { PROCEDURE_WORDS } else { WORDS }, true));
    let main = voted.unwrap_or(first);
    let settled = settles(inquiry, quotes.line(first), chance(first))?;
    let short = match (voted, settled) {
        (Some(_), _) => vote.short_text(),
        (_, Some(yes)) => Some(if yes { "Yes" } else { "No" }.into()),
        _ => None,
    };
    let sure = settled.is_some() || (voted == Some(first) && strength >= CLEAR && asked.len() == 1);
    let worth_quoting = |one: &&Candidate| match sure {
        true => one.probability >= CENTRAL * best,
        false if one.position == first.0 => SAME_PASSAGE * one.probability >= WORTH_QUOTING * best,
        false => one.probability >= WORTH_QUOTING * best,
    };
    let mut rest: Vec<&Candidate> = asked.iter().flatten().filter(worth_quoting).collect();
    rest.sort_by(|a, b| b.probability.total_cmp(&a.probability));
    // What only rounds the answer out comes from trusted sources, if they speak to the question.
    let trusted = |one: &&Candidate| context.passage(one.position).trusted;
    if rest.iter().any(trusted) {
        rest.retain(trusted);
    }
    let full_weight = |one: &&Candidate| context.entries[one.position].weight == 1.0;
    // The reader is a second witness where it points at the same statement.
    let on_point = |quotes: &Quotes| {
        let missed = quotes.chosen.iter().map(|&place| 1.0 - chance(place)).product::<f32>();
        1.0 - missed * if voted == Some(first) { 1.0 - strength.min(CLEAR) } else { 1.0 }
    };
    for one in rest.into_iter().filter(full_weight) {
        if one.probability >= CENTRAL * best || on_point(&quotes) < ENOUGH {
            quotes.add((one.position, one.line), WORDS, false);
        }
    }

    let lead = short.as_ref().filter(|_| sure).map(|short| format!("{}.\n\n", short.raw()));
    let central = |place: Place| leaders.contains(&place) || chance(place) >= CENTRAL * best;
    let mut said = quotes.write(lead.unwrap_or_default(), main, &central);
    let short = short.unwrap_or_else(|| context.passage(first.0).quote(quotes.line(first)).into());
    said.short = Some((short.clone(), Meaning::of(&inquiry.question, short.raw())));
    said.group = vote.group.filter(|_| voted.is_some());
    said.on_point = Some(on_point(&quotes));
    Ok(said)
}

fn promote(context: &Context, candidates: &mut [Candidate], known: &[Citation]) {
    for one in candidates.iter_mut() {
        let entry = &context.entries[one.position];
        let place = entry.cite(entry.examined.page.lines[one.line].statement.span, 0.0);
        let same =
            |it: &&Citation| it.passage == place.passage && it.sentence.overlaps(place.sentence);
        one.probability =
            known.iter().filter(same).fold(one.probability, |p, it| p.max(it.probability));
    }
    candidates.sort_by(|a, b| b.probability.total_cmp(&a.probability));
}

/// The questions in a question that asks two things.
fn parts_of(question: &Text) -> Vec<Text> {
    let text = question.raw().trim();
    let asks =
        ["what", "who", "when", "where", "which", "why", "how", "can", "do", "does", "is", "are"];
    let opens = |rest: &str| {
        asks.iter().any(|word| {
            rest.split([' ', '\'']).next().is_some_and(|first| first.eq_ignore_ascii_case(word))
        })
    };
    let joint =
        [" and ", "? "].iter().flat_map(|joint| text.match_indices(joint)).find(|(at, joint)| {
            opens(text) && opens(&text[at + joint.len()..]) && text[..*at].split(' ').count() > 2
        });
    match joint {
        // The second leans on the first for its subject, so it keeps that one's words behind it.
        Some((at, joint)) => {
            let (first, second) = (text[..at].trim_end_matches(','), &text[at + joint.len()..]);
            let leans = crate::text::words(second)
                .iter()
                .any(|word| ["it", "its", "them", "they", "that", "one"].contains(&&word[..]));
            let subject =
                first.split(' ').skip(2).filter(|word| leans && !crate::text::is_stop_word(word));
            let second = [second].into_iter().chain(subject).collect::<Vec<_>>().join(" ");
            vec![format!("{first}?").into(), second.into()]
        }
        None => vec![question.clone()],
    }
}

/// Yes or no, if the statement that answers leaves no doubt. The entailer calls unrelated
/// statements contradictions, so a no also needs the statement to deny something itself.
fn settles(inquiry: &Inquiry, line: &Line, chance: f32) -> Awaited<Option<bool>> {
    let possible = inquiry.question.expects == Expects::YesNo
        && inquiry.settings.answerer.local() == Local::Neural;
    if !possible || chance < CREDIBLE {
        return Ok(None);
    }
    let premise = without_addresses(&line.statement.in_context()).into();
    let found = inquiry.entail(&premise, &affirmed(inquiry.asked.raw()).into())?;
    let denies = found.contradicts >= SETTLES && line.is_negative();
    Ok((found.entails >= SETTLES || denies).then_some(!denies))
}

struct Quotes<'b, 'a> {
    context: &'b Context<'a>,
    chosen: Vec<Place>,
    words: usize,
}

impl<'b> Quotes<'b, '_> {
    fn line(&self, (position, line): Place) -> &'b Line {
        &self.context.passage(position).page.lines[line]
    }

    /// What the places would add to the answer's length, with the name of a new source.
    fn length(&self, places: &[Place]) -> usize {
        let words = |&place: &Place| {
            self.context.passage(place.0).quote(self.line(place)).split_whitespace().count()
        };
        let named = places.first().is_none_or(|new| self.chosen.iter().any(|old| old.0 == new.0));
        let name =
            |new: &Place| 1 + self.context.passage(new.0).passage.name().split_whitespace().count();
        places.iter().map(|place| 1 + words(place)).sum::<usize>()
            + if named { 0 } else { name(&places[0]) }
    }

    /// Adds a statement with what it cannot be read without, if there is room. A `leader` always
    /// has room, and brings the whole of its list as far as `limit` allows.
    fn add(&mut self, (position, at): Place, limit: usize, leader: bool) {
        let lines = &self.context.passage(position).page.lines;
        let statement = &lines[at].statement;
        let in_block = |other: &usize| lines[*other].statement.block == statement.block;
        let introduces = |other: &usize| {
            statement.lead.ends_with(':') && lines[*other].statement.text == statement.lead
        };
        let page = &self.context.passage(position).page;
        let lead = (0..at).rev().find(introduces);
        let needed: BTreeSet<usize> = lead.into_iter().chain(page.with_what_it_needs(at)).collect();
        let listed =
            |other: &usize| matches!(lines[*other].statement.form, Form::Item | Form::Code);
        let is_list = leader && (listed(&at) || statement.text.ends_with(':'));
        let list = (0..lines.len()).filter(in_block).filter(|other| is_list && listed(other));
        let whole: BTreeSet<usize> = needed.iter().copied().chain(list).collect();
        let repeats = |place: &Place| {
            let gist = |(position, line): Place| &self.context.passage(position).page.gists[line];
            self.chosen.iter().any(|&known| gist(known) == gist(*place))
        };
        if repeats(&(position, at)) && !leader {
            return;
        }
        let fresh = |lines: BTreeSet<usize>| -> Vec<Place> {
            lines
                .into_iter()
                .map(|line| (position, line))
                .filter(|place| !self.chosen.contains(place))
                .collect()
        };
        let [whole, needed] = [whole, needed].map(fresh);
        let fits = |places: &[Place]| self.words + self.length(places) <= limit;
        let added = if fits(&whole) {
            whole
        } else if leader || fits(&needed) {
            needed
        } else {
            return;
        };
        self.words += self.length(&added);
        self.chosen.extend(added);
    }

    /// Each source's statements in their own order, and then its name.
    fn write(&self, mut text: String, main: Place, central: &dyn Fn(Place) -> bool) -> Said {
        let (mut parts, mut flags, mut done) = (Vec::new(), Vec::new(), Vec::new());
        for &(position, _) in &self.chosen {
            if done.contains(&position) {
                continue;
            }
            done.push(position);
            let entry = &self.context.entries[position];
            let passage = &entry.examined;
            let own: BTreeSet<Place> =
                self.chosen.iter().copied().filter(|place| place.0 == position).collect();
            let mut last: Option<Place> = None;
            for &place in &own {
                let line = self.line(place);
                let statement = &line.statement;
                let apart = |place: Place| self.line(place).statement.form != Form::Prose;
                text += match last {
                    None => "“",
                    Some(last) if apart(last) || apart(place) => "\n",
                    Some(last) if last.1 + 1 == place.1 => " ",
                    Some(_) => " … ",
                };
                text += if statement.form == Form::Item { "- " } else { "" };
                let start = text.len();
                text += &passage.quote(line);
                let origin = Some(entry.cite(statement.span, 1.0));
                let span = Span::new(start, text.len());
                parts.push(Part {
                    span,
                    line: line.clone(),
                    origin,
                    central: central(place),
                    main: place == main,
                });
                flags.extend(obedience::of_quotation(passage, statement.span, statement.span));
                last = Some(place);
            }
            let first = own.first().map(|&place| entry.original(self.line(place).statement.span));
            text += &format!(
                "” ({})\n\n",
                passage.passage.location_of(first.unwrap_or_default()).raw()
            );
        }
        flags.dedup();
        Said { flags, parts, ..Said::without_answer(text.trim_end()) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_question_that_asks_two_things_is_asked_twice() {
        let parts = |text: &str| parts_of(&text.into()).iter().map(Text::line).collect::<Vec<_>>();
        assert_eq!(
            parts("How long is a bike loan, and who renews it?"),
            ["How long is a bike loan?", "who renews it? bike loan"]
        );
        assert_eq!(parts("Who lends bikes and helmets?").len(), 1);
    }
}
