//! The loop: wait for anything to happen, apply all that has, and draw once.

use std::{
    env,
    path::PathBuf,
    pin::pin,
    time::{Duration, Instant},
};

use anyhow::{Context, Result};
use crossterm::event::EventStream;
use futures_util::StreamExt;
use serde::{Deserialize, Serialize};
use tokio::{sync::mpsc, time::sleep_until};
use verirag::{case::History, scheduler::Scheduler};

use super::{
    Canvas, State, Theme,
    autosave::Autosave,
    input,
    keymap::Keymap,
    state::Effect,
    terminal::{Terminal, ending_signal},
    theme::MONOCHROME,
    update, view,
};
use crate::cli::workspace::{Source, Workspace};

/// Replies and progress are drawn no more often than this, which leaves the cores to the models.
/// A key is drawn at once.
const BACKGROUND_FRAME: Duration = Duration::from_millis(40);

/// The `[ui]` table of the configuration.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Preferences {
    /// Without one: `default`, or `monochrome` under `NO_COLOR`.
    pub theme: Option<String>,
    pub mouse: bool,
}

impl Default for Preferences {
    fn default() -> Self {
        Self { theme: None, mouse: true }
    }
}

/// What to start on: a corpus, a file of incidents or a case, or a file with its corpus.
pub struct Opening {
    pub source: Option<Source>,
    pub file: Option<PathBuf>,
}

/// Gives the exit status.
pub async fn run(workspace: Workspace, preferences: Preferences, opening: Opening) -> Result<u8> {
    let config = &workspace.config;
    let keymap = Keymap::new(&config.keys).with_context(|| config.path.display().to_string())?;
    let themes = Theme::load_all(&workspace.dirs.config.join("themes"))?;
    let theme = pick_theme(&themes, preferences.theme.as_deref())?;
    let mut autosave = Autosave::start(History::new(&workspace.dirs, config.history));
    let mut scheduler = Scheduler::new(workspace.models.clone());
    let (mailbox, mut messages) = mpsc::unbounded_channel();
    let mut state = State::new(workspace, keymap, themes, mailbox.clone());
    (state.theme, state.mouse) = (theme, preferences.mouse);
    update::open::at_start(&mut state, opening);

    let mut signal = pin!(ending_signal()?);
    let mut terminal = Terminal::take(state.mouse).context("cannot use this terminal")?;
    let mut events = EventStream::new();
    let (mut drawn, mut due) = (Instant::now(), Some(Instant::now()));
    let mut ending = None;
    while ending.is_none() {
        if due.is_some_and(|due| due <= Instant::now()) {
            state.settle();
            draw(&mut terminal, &mut state)?;
            (drawn, due) = (Instant::now(), None);
        }
        for effect in std::mem::take(&mut state.effects) {
            match effect {
                Effect::Want(calls) => scheduler.want(calls),
                Effect::Spawn(job) => drop(tokio::spawn(job)),
                Effect::Preload(local) => state.workspace.models.preload(local),
                Effect::Autosave(snapshot) => autosave.record(*snapshot, mailbox.clone()),
                Effect::Copy(text) => terminal.copy(&text)?,
                Effect::Mouse(on) => terminal.set_mouse(on)?,
                Effect::Suspend => {
                    terminal.suspend()?;
                    due = Some(Instant::now());
                }
                Effect::End(outcome) => ending = Some(outcome.map(|()| 0)),
            }
        }
        if ending.is_some() {
            break;
        }
        let soon = due.or(Some(drawn + BACKGROUND_FRAME));
        tokio::select! {
            biased;
            number = &mut signal => ending = Some(Ok(128 + number)),
            event = events.next() => {
                let event = event.context("the terminal has closed")??;
                if input::handle(&mut state, &event) {
                    // Keys that were typed ahead or held down share one frame.
                    let more = crossterm::event::poll(Duration::ZERO)?;
                    due = if more { soon } else { Some(Instant::now()) };
                }
            }
            Some(message) = messages.recv() => {
                message(&mut state);
                due = soon;
            }
            event = scheduler.next() => {
                state.hear(event);
                due = if scheduler.is_idle() { Some(Instant::now()) } else { soon };
            }
            () = sleep_until(due.unwrap_or(drawn).into()), if due.is_some() => {}
        }
    }
    drop(terminal);
    while state.writing > 0
        && let Some(message) = messages.recv().await
    {
        message(&mut state);
    }
    state.close();
    for effect in std::mem::take(&mut state.effects) {
        if let Effect::Autosave(snapshot) = effect {
            autosave.record(*snapshot, mailbox.clone());
        }
    }
    autosave.finish()?;
    ending.unwrap_or(Ok(0))
}

fn draw(terminal: &mut Terminal, state: &mut State) -> Result<()> {
    let mut targets = Vec::new();
    terminal.draw(|frame| {
        let mut canvas = Canvas::new(state, frame.buffer_mut());
        view::draw(&mut canvas);
        let caret = canvas.caret;
        targets = canvas.targets;
        caret.into_iter().for_each(|at| frame.set_cursor_position(at));
    })?;
    state.targets = targets;
    Ok(())
}

fn pick_theme(themes: &[Theme], chosen: Option<&str>) -> Result<usize> {
    // Left to crossterm, `NO_COLOR` would also switch off bold and reverse.
    crossterm::style::force_color_output(true);
    let no_colour = env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty());
    let Some(name) = chosen.or(no_colour.then_some(MONOCHROME)) else { return Ok(0) };
    themes.iter().position(|theme| theme.name == name).with_context(|| {
        let names: Vec<&str> = themes.iter().map(|theme| theme.name.as_str()).collect();
        format!("there is no theme `{name}`; the themes are {}", names.join(", "))
    })
}
