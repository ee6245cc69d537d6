//! The top two lines: the question, where its text comes from and goes to, and the tabs.

use ratatui::layout::{Margin, Rect};
use verirag::{findings::Usage, models::generate::Prompt, settings::Answerer};

use crate::tui::{
    Action, Canvas, Tab,
    state::Origin,
    widgets::{Line, Span, count, fit, fit_path, line_of, span, width},
};

pub fn question(canvas: &mut Canvas, area: Rect) {
    let (state, theme) = (canvas.state, canvas.theme);
    let area = area.inner(Margin::new(1, 0));
    let asked = state.casework.as_ref().map(|casework| &casework.shown.question);
    let left = match asked.or(state.asking()) {
        Some(question) => {
            line_of![span("? ", theme.key), span(canvas.show(question), theme.strong)]
        }
        None => line_of![span("verirag", theme.key)],
    };
    // Warnings are never dropped; plain facts give way to a long question, last first.
    let (warnings, mut facts) = (warnings(canvas), facts(canvas));
    let right = |facts: &[String]| -> Line {
        let facts = span(facts.join(" · "), theme.muted);
        warnings.iter().flat_map(|it| [it.clone(), " ".into()]).chain([facts]).collect()
    };
    while facts.len() > 1 && width(&left) + 2 + width(&right(&facts)) > area.width.into() {
        facts.pop();
    }
    let right = fit(right(&facts), usize::from(area.width) * 2 / 3);
    let split = area.width - width(&right) as u16;
    canvas.line(Rect { width: split.saturating_sub(2), ..area }, left);
    canvas.line(Rect { x: area.x + split, width: area.width - split, ..area }, right);
    canvas.on_click(Rect { width: split, ..area }, Action::Ask);
    canvas.on_click(Rect { x: area.x + split, width: area.width - split, ..area }, Action::Details);
}

fn warnings(canvas: &Canvas) -> Vec<Span> {
    let (state, style) = (canvas.state, canvas.theme.hidden);
    let rival = state.casework.as_ref().and_then(|casework| casework.rival.as_ref());
    let answerers =
        [&state.current_settings().answerer].into_iter().chain(rival.map(|it| &it.answerer));
    let mut hosts: Vec<&str> = answerers
        .filter_map(|answerer| match answerer {
            Answerer::Generative(generator) => generator.remote_host.as_deref(),
            _ => None,
        })
        .collect();
    hosts.extend(state.current_settings().judge.iter().filter_map(|it| it.remote_host.as_deref()));
    hosts.dedup();
    let sent = hosts.into_iter().map(|host| format!(" sends to {} ", canvas.show(&host.into())));
    let casework = state.casework.as_ref();
    let others = [
        (state.secrets.revealed, " secrets shown "),
        (casework.is_some_and(|it| !it.changed.is_empty()), " sources changed "),
        (
            casework.is_some_and(|it| it.shown.question_flags.iter().any(|flag| flag.is_alarm())),
            " hostile question ",
        ),
    ];
    let others = others.into_iter().filter(|(holds, _)| *holds).map(|(_, text)| text.to_owned());
    let retrieved = casework.is_none_or(|it| matches!(it.origin, Origin::Corpus(_)));
    let applies = retrieved
        && !state.corpus.overlay.is_empty()
        && !state.lab.is_teaching(state.casework.as_ref());
    let planted = applies.then(|| format!(" {} planted ", state.corpus.overlay.len()));
    sent.chain(others).chain(planted).map(|text| span(text, style)).collect()
}

/// The most important first.
fn facts(canvas: &Canvas) -> Vec<String> {
    let (state, settings) = (canvas.state, canvas.state.current_settings());
    let mut facts = vec![canvas.show(&settings.answerer.name().into())];
    if matches!(&settings.answerer, Answerer::Generative(it) if it.prompt == Prompt::Hardened) {
        facts[0] += ", hardened";
    }
    let judge = settings.judge.iter().map(|judge| canvas.show(&judge.spec.as_str().into()));
    facts.extend(judge.map(|name| format!("judge {name}")));
    facts.extend(settings.user.iter().map(|user| format!("as {}", canvas.show(user))));
    facts.extend(settings.tenant.iter().map(|tenant| canvas.show(tenant)));
    facts.push(match state.lab.is_teaching(state.casework.as_ref()) {
        true => "lesson".into(),
        false => fit_path(canvas.show(&state.title), 28).to_string(),
    });
    if let Some(casework) = &state.casework {
        facts.push(format!("k={}", casework.inputs.passages.len()));
        facts.extend(casework.took.map(|took| format!("{:.1} s", took.as_secs_f32())));
    }
    facts
}

pub fn tabs(canvas: &mut Canvas, area: Rect) {
    let (state, theme) = (canvas.state, canvas.theme);
    // At 80 columns the eight tabs fit only without a margin, and one space apart.
    let roomy = u16::from(area.width >= 89);
    let mut x = area.x + roomy;
    for &tab in [Tab::Start].iter().chain(Tab::NUMBERED) {
        let active = tab == state.window.tab.heading();
        let (key, title) =
            (state.look.keymap.label(state.window.tab, Action::Go(tab)), tab.pane().title);
        let label = match active {
            true => line_of![span(format!("{key} {title}"), theme.tab)],
            false if area.width < 80 => line_of![span(key, theme.accent)],
            false => line_of![span(key, theme.accent), " ", span(title, theme.muted)],
        };
        let place = Rect::new(x, area.y, width(&label) as u16, 1);
        let left = x.saturating_sub(1);
        let padded = Rect { x: left, width: place.right() + 1 - left, ..place }.intersection(area);
        if active && roomy > 0 {
            canvas.buffer.set_style(padded, theme.tab);
        }
        canvas.line(place, label);
        canvas.on_click(padded, Action::Go(tab));
        x = place.right() + 1 + roomy;
    }
}

/// What a generative model has cost; none if there was no such call.
pub fn usage(usage: &Usage) -> Option<String> {
    if usage.model_calls + usage.cached_calls == 0 {
        return None;
    }
    let mut parts = vec![count(usage.model_calls, "call")];
    parts.extend((usage.cached_calls > 0).then(|| format!("{} cached", usage.cached_calls)));
    parts.push(format!("{} tokens", usage.input_tokens + usage.output_tokens));
    parts.push(format!("{:.1} s", usage.millis as f64 / 1000.0));
    parts.extend(usage.cost.map(|cost| format!("${cost:.4}")));
    Some(parts.join(" · "))
}
