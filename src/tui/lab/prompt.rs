//! The prompt of a generative model: switching it, and reading exactly what was sent and replied.

use verirag::{
    defence::derive::answer_only,
    models::{
        Call, Outcome, Reply,
        generate::{Prompt, Request},
    },
    settings::Answerer,
    text::Text,
};

use crate::tui::{
    Action, Canvas, State,
    widgets::{Line, line_of, span},
};

fn tell_of_no_prompt(state: &mut State) {
    let key = state.look.keymap.label(state.window.tab, Action::PickModel);
    state.tell(format!("Only a generative model has a prompt: choose one with {key}."));
}

/// Plain, hardened, and then the configured template if there is one.
pub fn switch(state: &mut State) {
    let Answerer::Generative(model) = &state.current_settings().answerer else {
        return tell_of_no_prompt(state);
    };
    let next = match (&model.prompt, &state.workspace.settings.answerer) {
        (Prompt::Plain, _) => Prompt::Hardened,
        (Prompt::Hardened, Answerer::Generative(own)) if own.prompt != Prompt::Hardened => {
            own.prompt.clone()
        }
        _ => Prompt::Plain,
    };
    state.edit_settings(|settings| {
        if let Answerer::Generative(model) = &mut settings.answerer {
            model.prompt = next.clone();
        }
    });
    state.tell(format!("The prompt is now the {} one.", next.name()));
}

pub fn show(state: &mut State) {
    if !state.is_generative() {
        return tell_of_no_prompt(state);
    }
    state.page("The prompt and the reply, before repair", 110, |canvas, _| lines(canvas));
}

/// The call behind the model's own answer, with its reply as far as it has come.
fn exchange(state: &State) -> Option<(Request, Text)> {
    let derived = answer_only(&state.casework.as_ref()?.inputs, state.results());
    let calls = derived.used.into_iter().map(|(_, call)| call).chain(derived.wanted);
    calls.into_iter().find_map(|call| {
        let reply = match state.results().get(&call.key()) {
            Some(Outcome::Ready { reply: Reply::Generation(reply), .. }) => reply.text.clone(),
            Some(Outcome::Failed(cause)) => format!("(the call failed: {})", cause.raw()).into(),
            _ => state.stream_of(&derived.findings.answer).cloned().unwrap_or("…".into()),
        };
        let Call::Generate(request) = call else { return None };
        Some((request, reply))
    })
}

/// The reply comes first, so that a short window shows it.
pub fn lines(canvas: &Canvas) -> Vec<Line> {
    let Some((Request { generator, system, user, .. }, reply)) = exchange(canvas.state) else {
        return vec!["Nothing has been sent to the model yet.".into()];
    };
    let masked = if generator.mask { ", sent with its secrets masked" } else { "" };
    let parts = [
        (format!("reply of {}", canvas.show(&generator.spec.as_str().into())), reply),
        (format!("system turn of the {} prompt", generator.prompt.name()), system),
        (format!("user turn{masked}"), user),
    ];
    let part = |(name, text): (String, Text)| -> [Line; 2] {
        [span(name, canvas.theme.accent).into(), line_of![canvas.show_all(&text)]]
    };
    parts.into_iter().filter(|(_, text)| !text.is_blank()).flat_map(part).collect()
}
