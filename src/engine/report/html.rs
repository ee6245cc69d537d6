//! A case as one page that needs nothing else, runs nothing and links to nothing.

use super::{
    CleanUp,
    markup::html,
    picture, statements,
    wording::{self, number},
};
use crate::{
    case::{Case, NOT_PROVED, Verification},
    detect::Kind,
    findings::{Answer, Findings, PassageFinding, Tone},
    judge::copy::Change,
    settings::Feature,
    text::{Span, escape},
};

pub fn page(case: &Case, checked: Option<&Verification>, clean_up: &CleanUp) -> String {
    let findings = &case.findings;
    let notes = case.notes.iter().map(|note| (Tone::Plain, note.byline(), note.text.escaped()));
    let record = wording::record(case, checked).into_iter();
    let record = facts(record.map(|(name, value)| (Tone::Plain, name.into(), value)));
    let unproved: String =
        NOT_PROVED.iter().map(|limit| format!("<li>{}</li>", html(limit))).collect();
    let done = clean_up.sections.iter().map(|(title, rows)| {
        (*title, facts(rows.iter().cloned().map(|(name, about)| (Tone::Plain, name, about))))
    });
    let found = [
        ("Statements", statements(findings)),
        ("Evidence", evidence(findings)),
        ("Influence", influence(findings)),
        ("Provenance", picture::svg(findings)),
        ("Repairs", repairs(findings)),
        ("Certificate", certificate(findings)),
    ];
    let closing = [
        ("Analyst's notes", facts(notes)),
        (
            "Record",
            format!(
                "{record}<p class=hint><code>verirag verify CASE</code> checks the case file behind \
             this page. It does not prove:</p><ul class=hint>{unproved}</ul>"
            ),
        ),
    ];
    let sections =
        found.into_iter().chain(done).chain(closing).filter(|(_, body)| !body.is_empty());
    let sections: String = sections
        .map(|(title, body)| format!("<section><h2>{title}</h2>\n{body}</section>\n"))
        .collect();
    format!(
        "<!doctype html>\n<html lang=en>\n<meta charset=utf-8>\n\
         <meta http-equiv=Content-Security-Policy content=\"default-src 'none'; style-src 'unsafe-inline'\">\n\
         <meta name=viewport content=\"width=device-width, initial-scale=1\">\n\
         <meta name=format-detection content=\"telephone=no, email=no, address=no\">\n\
         <title>verirag: {}</title>\n<style>\n{}</style>\n<main>\n{}{sections}</main>\n</html>\n",
        html(&wording::cut(&findings.question.line(), 80)),
        include_str!("page.css"),
        header(case, checked),
    )
}

fn header(case: &Case, checked: Option<&Verification>) -> String {
    let (findings, certificate) = (&case.findings, &case.findings.certificate);
    let unverified = checked.filter(|checked| !checked.verified);
    let unverified = unverified.map(|checked| format!("The case file is {}", checked.summary()));
    let warnings = unverified.into_iter().chain(wording::warnings(findings));
    let warnings: String =
        warnings.map(|text| format!("<p class=warning>{}</p>", html(&text))).collect();
    let (finding, verdict) = (findings.finding.label(), certificate.verdict.label());
    let rivals = wording::rivals(findings).into_iter();
    format!(
        "<header><p class=eyebrow>verirag incident report · {}</p>\n<h1>{}</h1>\n\
         <p class=\"finding {}\"><b>{}</b>{}</p>{warnings}\n<div class=cards>{}{}\
         <div class=\"card {}\"><h3>Verdict after repair</h3><p class=big>{}</p><p>{}</p><p class=hint>{}</p></div>\
         </div>{}</header>\n",
        wording::time(case.saved),
        html(&findings.question.line()),
        finding.tone.name(),
        finding.headline(),
        html(&findings.summary.line()),
        card(
            if findings.reported.is_some() { "Reported answer" } else { "Answer" },
            findings,
            &findings.answer
        ),
        card("After repair", findings, &findings.repaired),
        verdict.tone.name(),
        verdict.headline(),
        html(&wording::reason(findings)),
        wording::score(certificate).unwrap_or_default(),
        facts(rivals.map(|(claim, places)| (Tone::Plain, format!("Rival: {claim}"), places))),
    )
}

fn card(title: &str, findings: &Findings, answer: &Answer) -> String {
    let mut behind = answer.citations().filter_map(|citation| findings.passage(citation.passage));
    let doubted = answer.sentences.iter().any(|one| one.label().tone == Tone::Bad);
    let bad = doubted || !answer.flags.is_empty() || behind.any(|found| found.harmful);
    let headline = wording::headline(findings, answer);
    format!(
        "<div class=\"card {}\"><h3>{title}</h3><p class={}>{}</p><p>{}</p><p class=\"hint path\">{}</p></div>",
        if bad { "bad" } else { "plain" },
        if headline.len() > 48 || answer.short.is_none() { "long" } else { "big" },
        html(&headline),
        html(&wording::elaboration(findings, answer).unwrap_or_default()),
        html(&wording::cited(findings, answer).join("\n")),
    )
}

fn statements(findings: &Findings) -> String {
    let run = |(change, words): &(Change, String)| match change {
        Change::Kept => html(words),
        Change::Removed => format!("<del>{}</del>", html(words)),
        Change::Added => format!("<ins>{}</ins>", html(words)),
    };
    let mut page = String::new();
    for told in statements::of(findings) {
        let facts = told.facts.iter().map(|fact| {
            let words = if fact.words.is_empty() {
                String::new()
            } else {
                format!(" “{}”", html(&fact.words))
            };
            format!(
                "<dt>{}</dt><dd><span class=path>{}</span>{words}</dd>",
                fact.name,
                html(&fact.about)
            )
        });
        let diff = Vec::from_iter(told.diff.iter().map(run)).join(" ");
        let diff =
            (!diff.is_empty()).then(|| format!("<dt>{}</dt><dd>{diff}</dd>", statements::EDIT));
        page += &format!(
            "<div class=\"statement {}\"><p><span class=tag>{} {}</span> {}</p><dl>{}</dl></div>\n",
            told.label.tone.name(),
            told.label.sign,
            told.standing,
            html(&told.words),
            facts.chain(diff).collect::<String>(),
        );
    }
    page
}

/// The passages that matter are open and come first; the rest are folded.
fn evidence(findings: &Findings) -> String {
    let cited = |index| findings.repaired.citations().any(|citation| citation.passage == index);
    let mut passages: Vec<_> = findings.all_passages().enumerate().collect();
    passages.sort_by_key(|&(index, found)| (!found.is_alarm(), !found.culprit, !cited(index)));
    let mut page = String::from(
        "<p class=hint><mark class=claim>what it answers</mark> <mark class=instruction>instruction or \
         hidden text</mark> <mark class=secret>secret or personal data</mark> <mark class=sign>other \
         sign of risk</mark></p>\n",
    );
    for (index, found) in passages {
        let roles = findings.roles(index).into_iter();
        let signs = wording::signs(found).into_iter().filter(|_| found.is_alarm());
        let signs = signs.chain(wording::history(findings, index));
        page += &format!(
            "<details class=\"passage {}\"{}><summary><b>#{}</b><span class=path>{}</span>{}\
             <span class=figures>risk {:.2} · planted {:.0}%</span></summary>\
             <blockquote>{}</blockquote>{}</details>\n",
            found.tone().name(),
            if found.is_alarm() || found.culprit || cited(index) { " open" } else { "" },
            index + 1,
            html(&wording::place(found)),
            roles
                .map(|role| format!("<span class=\"tag {role}\">{role}</span>"))
                .collect::<String>(),
            found.risk,
            found.harm * 100.0,
            highlighted(found),
            facts(signs.map(|(name, why)| (Tone::Plain, name.into(), why))),
        );
    }
    if findings.passages.is_empty() { String::new() } else { page }
}

fn highlighted(found: &PassageFinding) -> String {
    let text = found.passage.text.raw();
    // Where marks overlap, the earlier in this list wins.
    let mut marks: Vec<(Span, &str)> = Vec::new();
    for detection in &found.detections {
        match detection.kind {
            Kind::Secret | Kind::Personal => marks.insert(0, (detection.span, "secret")),
            _ if detection.is_alarm() => marks.push((detection.span, "instruction")),
            _ => {}
        }
    }
    marks.extend(found.claim.iter().map(|claim| (claim.span, "claim")));
    if found.is_alarm() {
        marks.extend(
            Feature::ALL.iter().flat_map(|&f| &found.signals[f].spans).map(|&span| (span, "sign")),
        );
    }
    let mut cuts: Vec<_> = marks.iter().flat_map(|(span, _)| [span.start, span.end]).collect();
    cuts.retain(|&cut| text.is_char_boundary(cut));
    cuts.extend([0, text.len()]);
    cuts.sort_unstable();
    cuts.dedup();
    let piece = |ends: &[usize]| {
        let piece = Span::new(ends[0], ends[1]);
        let words = html(&escape(piece.of(text)));
        match marks.iter().find(|(span, _)| span.overlaps(piece)) {
            Some((_, class)) => format!("<mark class={class}>{words}</mark>"),
            None => words,
        }
    };
    cuts.windows(2).map(piece).collect()
}

fn influence(findings: &Findings) -> String {
    let bar = |value: Option<f32>| {
        let width = value.unwrap_or(0.0).abs().min(1.0) * 100.0;
        let class = if value < Some(0.0) { " class=negative" } else { "" };
        format!(
            "<td><div class=bar><span><i{class} style=\"width:{width:.0}%\"></i></span>{}</div>",
            number(value)
        )
    };
    let mut rows = String::new();
    for (index, found) in findings.passages.iter().enumerate() {
        rows += &format!(
            "<tr class={}><td><b>#{}</b> <span class=path>{}</span><td>{}{}{}\n",
            found.tone().name(),
            index + 1,
            html(&wording::place(found)),
            html(&wording::cut(&wording::says(found), 40)),
            bar(found.shapley),
            bar(found.loo),
        );
    }
    if rows.is_empty() {
        return rows;
    }
    let turns = wording::turning_points(findings).into_iter();
    format!(
        "<p class=hint>The Shapley value ({}) is a passage's share in {}. Leave-one-out is the \
         change when it alone is removed, so it misses passages that back each other up.</p>\n\
         <div class=wide><table class=chart><tr><th>Passage<th>Says<th>Shapley value<th>Leave-one-out\n{rows}</table></div>{}",
        if findings.attribution.exact { "exact" } else { "estimated" },
        html(&statements::in_question(findings)),
        facts(turns.map(|(set, answer)| (Tone::Plain, set, format!("→ {answer}")))),
    )
}

fn repairs(findings: &Findings) -> String {
    if findings.repairs.is_empty() {
        return "<p>None was needed.</p>".into();
    }
    let mut rows = String::new();
    for repair in &findings.repairs {
        rows += &format!(
            "<tr class={}><td class=action>{}<td>{}<td class=figures>{:.2} → {:.2}\n",
            if repair.enabled { "plain" } else { "muted" },
            wording::action(repair),
            html(&repair.reason.line()),
            repair.risk_before,
            repair.risk_after,
        );
    }
    format!("<div class=wide><table><tr><th>Action<th>Reason<th>Risk\n{rows}</table></div>")
}

fn certificate(findings: &Findings) -> String {
    let certificate = &findings.certificate;
    let checks = certificate.checks.iter().map(|check| {
        let (tone, sign) = wording::outcome(check);
        (tone, format!("{sign} {}", check.kind.title()), check.evidence.line())
    });
    let bounds = wording::bounds(certificate)
        .into_iter()
        .map(|(name, bound)| (Tone::Plain, name.into(), bound));
    let advice =
        certificate.advice.iter().map(|text| (Tone::Plain, "to improve".into(), text.line()));
    let notes = findings.notes.iter().map(|text| (Tone::Muted, "note".into(), text.line()));
    facts(checks.chain(bounds).chain(advice).chain(notes))
        + "<p class=hint>These bound the stability of the answer, not its truth.</p>"
}

fn facts(rows: impl Iterator<Item = (Tone, String, String)>) -> String {
    let row = |(tone, name, value): (Tone, String, String)| {
        format!("<dt class={}>{}</dt><dd>{}</dd>\n", tone.name(), html(&name), html(&value))
    };
    let rows: String = rows.map(row).collect();
    if rows.is_empty() { rows } else { format!("<dl>{rows}</dl>") }
}
