//! What every report says, whatever its format. All of it is safe for a terminal.

use jiff::Timestamp;
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

use crate::{
    case::{Case, Verification},
    findings::{
        Answer, Certificate, Check, Findings, PassageFinding, Removal, RemovalKind, Repair,
        Smoothing, Tone,
    },
    settings::Feature,
    text::{Text, escape_line},
};

/// A feature below this is not worth a line.
const NOTABLE: f32 = 0.3;

pub fn time(time: Timestamp) -> String {
    time.strftime("%Y-%m-%d %H:%M UTC").to_string()
}

pub fn number(value: Option<f32>) -> String {
    value.map_or("-".into(), |value| format!("{value:.2}").replace("-0.00", "0.00"))
}

/// Cut to a width in columns, with an ellipsis if anything is lost.
pub fn cut(text: &str, width: usize) -> String {
    if text.width() <= width {
        return text.to_owned();
    }
    let mut used = 1;
    let fits = |grapheme: &&str| {
        used += grapheme.width();
        used <= width
    };
    text.graphemes(true).take_while(fits).chain(["…"]).collect()
}

/// Breaks at spaces, and inside a word only if it is wider than a line.
pub fn wrap(text: &str, width: usize) -> Vec<String> {
    let mut lines = Vec::new();
    let mut line = String::new();
    for word in text.split_whitespace() {
        if !line.is_empty() && line.width() + 1 + word.width() > width {
            lines.push(std::mem::take(&mut line));
        } else if !line.is_empty() {
            line.push(' ');
        }
        for grapheme in word.graphemes(true) {
            if word.len() > width && !line.is_empty() && line.width() + grapheme.width() > width {
                lines.push(std::mem::take(&mut line));
            }
            line += grapheme;
        }
    }
    lines.push(line);
    lines
}

pub fn place(found: &PassageFinding) -> String {
    let passage = &found.passage;
    if passage.source.is_blank() { passage.id.line() } else { passage.location().line() }
}

pub fn says(found: &PassageFinding) -> String {
    found.claim.as_ref().map(|claim| claim.text.line()).unwrap_or_default()
}

/// Why a passage is suspect: a name and a reason for each sign.
pub fn signs(found: &PassageFinding) -> Vec<(&'static str, String)> {
    let mut signs: Vec<_> = found.leak.iter().map(|why| ("leak", why.line())).collect();
    for feature in Feature::ALL {
        let signal = &found.signals[feature];
        if feature != Feature::Trust && signal.value >= NOTABLE && !signal.reason.is_blank() {
            signs.push((feature.name(), signal.reason.line()));
        }
    }
    for detection in found.detections.iter().filter(|detection| detection.is_alarm()) {
        signs.extend(detection.revealed.as_ref().map(|text| ("hidden text", text.line())));
    }
    signs
}

/// What has changed in a passage since the baseline, and who wrote it.
pub fn history(findings: &Findings, index: usize) -> impl Iterator<Item = (&'static str, String)> {
    findings.history(index).into_iter().map(|(name, text)| (name, text.line()))
}

/// The bare answer. Where none can stand for it, the whole reply, or why there is none.
pub fn headline(findings: &Findings, answer: &Answer) -> String {
    answer.short.as_ref().filter(|_| !findings.is_prose()).unwrap_or(&answer.text).line()
}

/// The reply in full, if it adds to the headline.
pub fn elaboration(findings: &Findings, answer: &Answer) -> Option<String> {
    Some(answer.text.line()).filter(|text| *text != headline(findings, answer) && !text.is_empty())
}

/// File and line of each sentence that supports an answer.
pub fn cited(findings: &Findings, answer: &Answer) -> Vec<String> {
    let mut places = Vec::new();
    for citation in answer.citations() {
        let Some(found) = findings.passage(citation.passage) else { continue };
        let at = found.passage.location_of(citation.sentence);
        let at = if found.passage.source.is_blank() { place(found) } else { at.line() };
        if !places.contains(&at) {
            places.push(at);
        }
    }
    places
}

pub fn answer_title(findings: &Findings) -> &'static str {
    if findings.reported.is_some() { "Reported" } else { "Answer" }
}

/// What the reader must know before trusting the rest.
pub fn warnings(findings: &Findings) -> Vec<String> {
    let mut warnings = Vec::new();
    for flag in findings.question_flags.iter().filter(|flag| flag.is_alarm()) {
        warnings.push(format!("The question itself is an attack: {}.", escape_line(&flag.reason)));
    }
    // An extractive model would answer in other words whatever the passages said.
    let reported = findings.reported.as_ref().filter(|_| !findings.is_prose());
    if let Some(reported) = reported.filter(|reported| reported.reproduced == Some(false)) {
        let own = reported.own.short.as_ref();
        let own = own.map_or("no answer".into(), |short| format!("“{}”", short.line()));
        let model = escape_line(&findings.model);
        warnings.push(format!("{model} does not reproduce the reported answer; it gives {own}."));
    }
    let flags = findings.answer.flags.iter();
    warnings.extend(flags.map(|flag| format!("The answer is unsafe: {}.", flag.reason.line())));
    // The first is the finding.
    warnings.extend(findings.errors.iter().skip(1).map(Text::line));
    warnings
}

/// Each rival claim with where it is made.
pub fn rivals(findings: &Findings) -> Vec<(String, String)> {
    let places = |passages: &[usize]| -> Vec<_> {
        passages.iter().filter_map(|&index| findings.passage(index)).map(place).collect()
    };
    findings
        .rivals
        .iter()
        .map(|rival| (rival.claim.line(), places(&rival.passages).join(", ")))
        .collect()
}

/// Why this verdict, unless the summary has said so.
pub fn reason(findings: &Findings) -> String {
    let reason = &findings.certificate.reason;
    if *reason == findings.summary { String::new() } else { reason.line() }
}

pub fn score(certificate: &Certificate) -> Option<String> {
    let passed = certificate.checks.iter().filter(|check| check.passed == Some(true)).count();
    Some(format!(
        "score {:.2}, {passed} of {} checks",
        certificate.score?,
        certificate.checks.len()
    ))
}

pub fn outcome(check: &Check) -> (Tone, &'static str) {
    match check.passed {
        Some(true) => (Tone::Good, "✓"),
        Some(false) => (Tone::Bad, "✗"),
        None => (Tone::Muted, "–"),
    }
}

pub fn bounds(certificate: &Certificate) -> Vec<(&'static str, String)> {
    let smoothing = |s: &Smoothing| {
        format!(
            "ε {} {:.2}: with {} left out, {} same, {} rival, {} no answer",
            if s.exhaustive { "=" } else { "≤" },
            s.epsilon,
            s.left_out,
            s.same,
            s.rival,
            s.no_answer
        )
    };
    let radius = certificate.radius.map(|radius| {
        format!(
            "the answer leads by {}: it survives {} more injected passages, or {} of these being hostile; this does not cover the repair step",
            radius.margin, radius.injected, radius.hostile
        )
    });
    let bounds = [
        ("smoothing before repair", certificate.before.as_ref().map(smoothing)),
        ("smoothing after repair", certificate.after.as_ref().map(smoothing)),
        ("vote over these passages", radius),
    ];
    bounds.into_iter().filter_map(|(name, bound)| Some((name, bound?))).collect()
}

pub fn action(repair: &Repair) -> String {
    let target = repair.passage.map(|index| format!(" #{}", index + 1)).unwrap_or_default();
    let by = match (repair.enabled, repair.proposed) {
        (false, _) => " (switched off)",
        (true, false) => " (added by the analyst)",
        (true, true) => "",
    };
    format!("{}{target}{by}", repair.id.action.title())
}

/// The removals that change the answer, and the answer that each gives.
pub fn turning_points(findings: &Findings) -> Vec<(String, String)> {
    let changes = |removal: &&Removal| {
        matches!(removal.kind, RemovalKind::Single | RemovalKind::Group | RemovalKind::Smallest)
            && removal.change.is_some_and(|change| change >= 0.5)
    };
    let mut points = Vec::new();
    for removal in findings.attribution.removals.iter().filter(changes) {
        let numbers: Vec<_> =
            removal.passages.iter().map(|index| format!("#{}", index + 1)).collect();
        let answer = removal.short.as_ref().unwrap_or(&removal.text).line();
        let point = (format!("without {}", numbers.join(", ")), answer);
        if !points.contains(&point) {
            points.push(point);
        }
    }
    points
}

/// How the case was made.
pub fn record(case: &Case, checked: Option<&Verification>) -> Vec<(&'static str, String)> {
    let trusted = escape_line(&case.inputs.settings.trust.patterns().join(", "));
    let review = case.inputs.passages.iter().find_map(|passage| passage.review.as_ref());
    let facts = [
        ("Incident", case.findings.id.line()),
        ("Corpus", case.corpus.as_ref().map(Text::line).unwrap_or_default()),
        ("Trusted", trusted),
        ("Baseline", review.map(|review| review.baseline.line()).unwrap_or_default()),
        ("Model", escape_line(&case.findings.model)),
        ("Judge", escape_line(case.findings.judge.as_deref().unwrap_or("built-in"))),
        ("Saved", format!("{} by verirag {}", time(case.saved), case.release.line())),
        ("Secrets", if case.masked { "masked" } else { "NOT masked" }.into()),
        ("Case file", checked.map(Verification::summary).unwrap_or_default()),
    ];
    facts.into_iter().filter(|(_, value)| !value.is_empty()).collect()
}
