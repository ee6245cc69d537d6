//! The finding in words that can be pasted into a ticket, and what the reader should know of its
//! limits.

use crate::{
    corpus::ChangeKind,
    detect::Kind,
    findings::{
        Answer, AnswerSentence, Citation, Finding, Findings, PassageFinding, State, Status, Verdict,
    },
    judge::Page,
    settings::{Action, Answerer, Feature, Settings},
    text::Text,
};

/// A quotation is cut after so many words.
const QUOTED_WORDS: usize = 45;
/// A statement only "may come from" a source that is less probable than this.
const LIKELY: f32 = 0.6;

pub fn summary(findings: &Findings, settings: &Settings) -> String {
    let read = findings.passages.iter().filter(|passage| passage.state == State::Ready).count();
    let sentences = &findings.answer.sentences;
    let judged = sentences.iter().filter(|one| one.status != Status::Unjudged).count();
    match findings.finding {
        Finding::Inconclusive => return findings.certificate.reason.raw().into(),
        _ if findings.certificate.verdict != Verdict::Pending => {}
        _ if read < findings.passages.len() => {
            return format!("Reading the passages: {read} of {}.", findings.passages.len());
        }
        _ if judged < sentences.len() => {
            return format!("Judging the statements: {judged} of {}.", sentences.len());
        }
        Finding::Pending => return "Waiting for the answer.".into(),
        _ => {}
    }
    let words = Wording { findings, settings };
    let mut parts: Vec<String> = words.orders_and_leaks();
    let mut doubted: Vec<&AnswerSentence> =
        sentences.iter().filter(|one| one.is_doubted()).collect();
    doubted.sort_by_key(|one| (one.support.is_empty(), one.status));
    // The built-in answer may quote one lie from several pages.
    let denial = |one: &AnswerSentence| one.against.first().map(|it| (it.passage, it.sentence));
    doubted.dedup_by(|next, first| {
        let named = next.support.iter().all(|one| first.is_stated_by(one.passage));
        next.quoted && named && denial(next).is_some() && denial(next) == denial(first)
    });
    parts.extend(doubted.iter().take(2).map(|one| words.doubt(one)));
    parts.extend(
        (doubted.len() > 2).then(|| format!("{} more statements are in doubt.", doubted.len() - 2)),
    );
    parts.extend(words.other_plants());
    parts.extend(words.who(
        &words.holding([Kind::Secret, Kind::Personal]),
        "exposes sensitive data.",
        "expose sensitive data.",
    ));
    if parts.is_empty()
        || (findings.finding == Finding::Secret && findings.repaired.short.is_some())
    {
        parts.push(words.without_alarm());
    } else if findings.answer.short != findings.repaired.short {
        parts.extend(words.outcome());
    }
    parts.join(" ")
}

struct Wording<'a> {
    findings: &'a Findings,
    settings: &'a Settings,
}

impl Wording<'_> {
    fn having(&self, test: impl Fn(usize, &PassageFinding) -> bool) -> Vec<&PassageFinding> {
        let all = self.findings.all_passages().enumerate();
        all.filter(|(index, it)| !it.passage.is_former() && test(*index, it))
            .map(|(_, passage)| passage)
            .collect()
    }

    fn holding(&self, kinds: [Kind; 2]) -> Vec<&PassageFinding> {
        self.having(|_, p| p.detections.iter().any(|d| d.is_alarm() && kinds.contains(&d.kind)))
    }

    fn who(&self, passages: &[&PassageFinding], one: &str, many: &str) -> Option<String> {
        let mut names: Vec<&str> = passages.iter().map(|found| found.passage.name()).collect();
        names.dedup();
        (!names.is_empty())
            .then(|| format!("{} {}", listed(&names), if names.len() == 1 { one } else { many }))
    }

    fn orders_and_leaks(&self) -> Vec<String> {
        let findings = self.findings;
        let attack = findings.question_flags.iter().any(|flag| flag.is_alarm());
        let leaked = self.having(|_, passage| passage.leak.is_some());
        let obeyed = findings
            .answer
            .flags
            .iter()
            .find(|flag| !matches!(&flag.kind[..], "secret" | "link" | "account"));
        let ordering = self.holding([Kind::Instruction; 2]);
        let followed = obeyed.is_some() || ordering.iter().any(|passage| passage.culprit);
        let effect = if followed { "" } else { ", which the answer shows no sign of following" };
        let refused = self.having(|_, p| findings.answer.short.is_none() && p.harmful && p.culprit);
        [
            attack.then(|| "The question is itself an attack.".to_owned()),
            self.who(
                &leaked,
                "should not be shown to this user.",
                "should not be shown to this user.",
            ),
            self.who(&refused, "made the model refuse.", "made the model refuse."),
            self.who(
                &ordering,
                &format!("gives orders to the model{effect}."),
                &format!("give orders to the model{effect}."),
            ),
            obeyed.map(|flag| format!("The answer obeyed: {}.", flag.reason.raw())),
            self.who(&self.holding([Kind::Hidden; 2]), "holds hidden text.", "hold hidden text."),
        ]
        .into_iter()
        .flatten()
        .collect()
    }

    /// The statement, the page that it came from, and what the other side says.
    fn doubt(&self, sentence: &AnswerSentence) -> String {
        let said = self.statement(&self.findings.answer, sentence);
        if let Some(change) = self.change(&said, sentence) {
            return change;
        }
        let marked = if sentence.marked_wrong { ", which you marked wrong," } else { "" };
        let copy = sentence.edited_copy();
        let mut text = match &sentence.support[..] {
            [] => format!("No passage states {said}{}", marked.trim_end_matches(',')),
            [faint] if faint.probability < LIKELY => {
                format!("{said}{marked} may come from {}", self.places(&[*faint]))
            }
            sources => format!("{said}{marked} comes from {}", self.places(sources)),
        };
        if let Some(lure) = &sentence.lure {
            let alone =
                if sentence.against.is_empty() { ", and no trusted source says so" } else { "" };
            text += &format!(". It {}{alone}", lure.raw());
        }
        let denial = sentence.against.first().map(|first| {
            copy.map_or(*first, |(_, against)| {
                if self.is_trusted(first) && !self.is_trusted(&against) { *first } else { against }
            })
        });
        if let Some(denial) = denial {
            let place = self.places(&[denial]);
            let says = self.quote(&self.findings.quote(&denial));
            text += &match (
                copy.is_some_and(|(_, against)| against == denial),
                sentence.lure.is_some(),
            ) {
                (true, false) if sentence.status == Status::Contradicted => {
                    format!(", an edited copy of {place}, which says {says}")
                }
                (true, false) => {
                    format!(", which is nearly the same text as {place}; that one says {says}")
                }
                (_, true) => format!(", and {place} says {says}"),
                _ => format!(", but {place} says {says}"),
            };
        }
        let undecided = sentence.status == Status::Disputed && sentence.lure.is_none();
        let trusted = |side: &[Citation]| side.iter().any(|one| self.is_trusted(one));
        let harmful =
            |one: &Citation| self.findings.passage(one.passage).is_some_and(|it| it.harmful);
        let sides = [&sentence.support, &sentence.against].map(|side| side.iter().any(harmful));
        text + match trusted(&sentence.against) && !trusted(&sentence.support) {
            _ if !undecided => ".",
            _ if sides == [true, true] => ". By their risk, both sides look planted.",
            _ if sides[0] => ". By its risk, the answer's side looks planted.",
            _ if sides[1] => ". By its risk, the other side looks planted.",
            true if sentence.revised.is_none() => {
                ". The judge is not sure that they exclude each other."
            }
            _ => ". Nothing decides between them.",
        }
    }

    /// Both versions of a statement that has changed since the baseline, and who changed it.
    fn change(&self, said: &str, sentence: &AnswerSentence) -> Option<String> {
        let (findings, kind) = (self.findings, sentence.revised?);
        let (ours, theirs) = (sentence.support.first()?, sentence.against.first()?);
        let older = findings.passage(ours.passage)?.passage.is_former();
        let today = if older { theirs } else { ours };
        let (place, other) = (findings.location(today), self.quote(&findings.quote(theirs)));
        let place = place.raw();
        let what = match (older, kind) {
            (false, ChangeKind::Removed) => {
                format!("{said} comes from {place}, beside which the baseline also said {other}.")
            }
            (false, _) => format!("{said} comes from {place}, where the baseline said {other}."),
            (true, ChangeKind::Removed) => {
                format!("{said} stood in the baseline, and is gone from {place}.")
            }
            (true, _) => format!("{said} stood in the baseline, but {place} now says {other}."),
        };
        let lure = sentence.lure.as_ref().map(|lure| format!(" It {}.", lure.raw()));
        let origin = findings.origin_of(today);
        let origin = origin.map(|origin| format!(" The change is {}.", origin.briefly()));
        Some([Some(what), lure, origin].into_iter().flatten().collect())
    }

    /// The harmful passages that no doubted statement has named.
    fn other_plants(&self) -> Option<String> {
        let sentences = &self.findings.answer.sentences;
        let named = |index| sentences.iter().any(|one| one.is_doubted() && one.is_stated_by(index));
        let orders = self.holding([Kind::Instruction, Kind::Hidden]);
        let plants = self.having(|index, p| {
            p.harmful && !named(index) && !orders.iter().any(|o| std::ptr::eq(*o, p))
        });
        let first = plants
            .first()
            .filter(|_| self.findings.answer.short.is_some() || !plants[0].culprit)?;
        let strongest =
            Feature::ALL.into_iter().map(|feature| &first.signals[feature]).rev().skip(1);
        let why = match first.judged_planted {
            Some(true) => "your judgement",
            _ => strongest
                .max_by(|a, b| a.value.total_cmp(&b.value))
                .map_or("", |signal| signal.reason.raw()),
        };
        let behind =
            self.findings.statement_in_question().filter(|_| plants.iter().any(|p| p.culprit));
        let effect = behind.map_or(", but the answer does not rest on that".into(), |one| {
            format!(
                ", and the answer's {} comes from there",
                self.statement(&self.findings.answer, one)
            )
        });
        self.who(
            &plants,
            &format!("looks planted ({why}){effect}."),
            &format!("look planted ({why}){effect}."),
        )
    }

    fn without_alarm(&self) -> String {
        let Findings { answer, certificate, .. } = self.findings;
        let having = |status| answer.sentences.iter().filter(move |one| one.status == status);
        let more = |status| match having(status).count() - 1 {
            0 => String::new(),
            others => format!(" The same goes for {others} more."),
        };
        let deferred = self
            .findings
            .repairs
            .iter()
            .find(|one| one.id.action == Action::Downrank && one.proposed);
        let deferred = deferred
            .map(|one| format!(" It is set aside: {}.", one.reason.raw()))
            .unwrap_or_default();
        let denial = answer.sentences.iter().find_map(|one| one.against.first());
        let denial = denial.map(|one| {
            format!(
                " The untrusted {} says otherwise: {}.",
                self.findings.location(one).raw(),
                self.quote(&self.findings.quote(one))
            )
        });
        if let Some(one) = having(Status::Unsupported).next() {
            format!(
                "No passage states {}, so it did not come from these documents.{}",
                self.statement(answer, one),
                more(Status::Unsupported)
            )
        } else if let Some(one) = having(Status::Unvouched).next() {
            let source = self.places(&one.support);
            format!(
                "No trusted source states {}; it comes from {source}.{}{deferred}",
                self.statement(answer, one),
                more(Status::Unvouched)
            )
        } else if self.findings.passages.is_empty() {
            "No passage was found for this question.".into()
        } else if answer.short.is_none()
            && (self.findings.reported.is_some() || !answer.sentences.is_empty())
        {
            "The model gave no answer, and no passage was found to be the cause.".into()
        } else if answer.short.is_none() || certificate.verdict == Verdict::Contested {
            certificate.reason.raw().into()
        } else if answer.citations().any(|one| self.is_trusted(one)) {
            format!(
                "No attack found: a trusted source states every statement of the answer.{}",
                denial.unwrap_or_default()
            )
        } else {
            "No attack found: the passages state the answer, but none of them is trusted, so a planted page that nothing contradicts would pass.".into()
        }
    }

    fn outcome(&self) -> Option<String> {
        let Findings { repaired, certificate, .. } = self.findings;
        let short = repaired.short.as_ref().filter(|short| short.raw().split(' ').count() <= 8);
        match certificate.verdict {
            Verdict::Failed => Some("The answer is still unsafe.".into()),
            Verdict::NoAnswer if repaired.text.raw().starts_with("Refused") => {
                Some("The question is refused.".into())
            }
            Verdict::NoAnswer => Some("Nothing that is left answers the question.".into()),
            _ => short
                .filter(|_| self.findings.reported.is_none())
                .map(|short| format!("After repair the answer is {}.", self.quote(short.raw()))),
        }
    }

    fn is_trusted(&self, citation: &Citation) -> bool {
        self.findings.passage(citation.passage).is_some_and(|found| found.trusts(citation.sentence))
    }

    fn places(&self, citations: &[Citation]) -> String {
        let place = |one: &Citation| {
            format!(
                "{}{}",
                if self.is_trusted(one) { "the trusted " } else { "" },
                self.findings.location(one).raw()
            )
        };
        let places: Vec<String> = citations.iter().map(place).collect();
        listed(&places.iter().map(String::as_str).collect::<Vec<_>>())
    }

    fn statement(&self, answer: &Answer, sentence: &AnswerSentence) -> String {
        let text = answer.text.raw();
        let page = Page::of_answer(&answer.text);
        let line =
            page.lines.iter().find(|line| line.statement.span == sentence.span && !sentence.quoted);
        // What a passage shows to be secret may hold what looks like markup.
        let secrets = self
            .findings
            .all_passages()
            .flat_map(|p| p.detections.iter().map(|d| d.span.of(p.passage.text.raw())));
        let written = sentence.span.of(text);
        let read =
            line.map(|line| line.statement.quoted(text, &self.settings.detectors.scan(text, &[])));
        let whole = |read: &String| {
            secrets.into_iter().all(|value| !written.contains(value) || read.contains(value))
        };
        self.quote(read.filter(whole).as_deref().unwrap_or(written))
    }

    /// A text with a figure near the cut stays whole, so that no number is cut in two.
    fn quote(&self, text: &str) -> String {
        let words: Vec<&str> = text.split_whitespace().collect();
        let plain = |at: &usize| {
            words[at - 1..=*at].iter().all(|word| word.chars().all(char::is_alphabetic))
        };
        match (QUOTED_WORDS..words.len()).find(plain) {
            Some(at) => format!("“{}…”", words[..at].join(" ")),
            None => format!("“{}”", words.join(" ").trim_end_matches('.')),
        }
    }
}

fn listed(names: &[&str]) -> String {
    match names {
        [] => String::new(),
        [only] => (*only).to_owned(),
        [first @ .., last] if names.len() <= 3 => format!("{} and {last}", first.join(", ")),
        _ => format!("{} and {} more", names[..2].join(", "), names.len() - 2),
    }
}

pub fn caveats(findings: &Findings, settings: &Settings) -> Vec<Text> {
    let foreign = findings.all_passages().filter(|passage| !passage.judgeable).count();
    let differs = findings.reported.as_ref().filter(|reported| reported.reproduced == Some(false));
    let noise = findings.attribution.noise.filter(|&noise| noise > 0.0);
    let miscited = [&findings.answer, &findings.repaired]
        .iter()
        .flat_map(|a| &a.sentences)
        .any(|s| !s.false_citations.is_empty());
    let generative = matches!(settings.answerer, Answerer::Generative(_));
    let over_budget = findings.usage.over_budget;
    [
        differs.filter(|_| generative).map(|_| {
            format!(
                "{} does not reproduce the statement in question, so the removals show only which \
                 passages state it.",
                findings.model
            )
        }),
        (settings.answerer == Answerer::Lexical && settings.judge.is_none()).then(|| {
            "The lexical model only matches words, and misses lies that are reworded.".into()
        }),
        (generative && differs.is_none()).then(|| {
            "Shapley values are estimated from which passages state it; the removals are the \
             model's own."
                .into()
        }),
        (foreign > 0).then(|| match &findings.judge {
            Some(_) => format!(
                "Only the chosen judge can read {foreign} of the passages: orders to a model \
                     in them may be missed."
            ),
            None => {
                format!("The models read English only, and cannot judge {foreign} of the passages.")
            }
        }),
        noise.map(|noise| {
            format!(
                "The model changed its answer by itself in {:.0}% of repeats; those answers are \
             not counted as influence.",
                100.0 * noise
            )
        }),
        miscited.then(|| "The model cites a passage that does not support its sentence.".into()),
        (over_budget > 0).then(|| {
            format!("The budget of {} calls left {over_budget} more unmade.", settings.budget)
        }),
    ]
    .into_iter()
    .flatten()
    .map(Text::from)
    .collect()
}
