//! Takes over the terminal, and gives it back however the program ends.

use std::{
    io::{self, BufWriter, Stdout},
    panic,
    sync::atomic::{AtomicBool, Ordering},
    thread,
};

use crossterm::{
    clipboard::CopyToClipboard,
    cursor::Show,
    event::{DisableBracketedPaste, DisableMouseCapture, EnableBracketedPaste, EnableMouseCapture},
    execute,
    terminal::{self, Clear, ClearType, EnterAlternateScreen, LeaveAlternateScreen},
};
use ratatui::{Frame, backend::CrosstermBackend};

static TAKEN: AtomicBool = AtomicBool::new(false);

pub struct Terminal {
    screen: ratatui::Terminal<CrosstermBackend<BufWriter<Stdout>>>,
    mouse: bool,
}

impl Terminal {
    pub fn take(mouse: bool) -> io::Result<Self> {
        let (report, drawing_thread) = (panic::take_hook(), thread::current().id());
        panic::set_hook(Box::new(move |panic| {
            // A worker's panic comes back as a failed task, and the screen lives on.
            if thread::current().id() == drawing_thread {
                restore();
            }
            if !TAKEN.load(Ordering::SeqCst) {
                report(panic);
            }
        }));
        let output = BufWriter::with_capacity(1 << 16, io::stdout());
        let mut terminal =
            Self { screen: ratatui::Terminal::new(CrosstermBackend::new(output))?, mouse };
        terminal.enter()?;
        Ok(terminal)
    }

    /// Also after another program has had the terminal: the next frame is drawn in full.
    pub fn enter(&mut self) -> io::Result<()> {
        TAKEN.store(true, Ordering::SeqCst);
        terminal::enable_raw_mode()?;
        execute!(io::stdout(), EnterAlternateScreen, Clear(ClearType::All), EnableBracketedPaste)?;
        // `ratatui::Terminal::clear` would ask the terminal where its cursor is, and wait.
        self.screen.swap_buffers();
        self.set_mouse(self.mouse)
    }

    pub fn draw(&mut self, draw: impl FnOnce(&mut Frame)) -> io::Result<()> {
        self.screen.draw(draw).map(drop)
    }

    pub fn set_mouse(&mut self, on: bool) -> io::Result<()> {
        self.mouse = on;
        if on {
            execute!(io::stdout(), EnableMouseCapture)
        } else {
            execute!(io::stdout(), DisableMouseCapture)
        }
    }

    /// Through OSC 52, which works over SSH.
    pub fn copy(&mut self, text: &str) -> io::Result<()> {
        execute!(io::stdout(), CopyToClipboard::to_clipboard_from(text))
    }

    /// Returns when the shell brings the program back to the foreground.
    pub fn suspend(&mut self) -> io::Result<()> {
        restore();
        #[cfg(unix)]
        signal_hook::low_level::raise(signal_hook::consts::SIGTSTP)?;
        self.enter()
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        restore();
    }
}

fn restore() {
    if TAKEN.swap(false, Ordering::SeqCst) {
        // If the terminal has gone, there is nothing to restore and nobody to tell.
        let _ = execute!(
            io::stdout(),
            DisableMouseCapture,
            DisableBracketedPaste,
            LeaveAlternateScreen,
            Show
        );
        let _ = terminal::disable_raw_mode();
    }
}

/// Waits for a signal that asks the program to end, and gives its number.
#[cfg(unix)]
pub fn ending_signal() -> io::Result<impl Future<Output = u8>> {
    use tokio::signal::unix::{SignalKind as Kind, signal};

    let mut waits = Vec::new();
    for kind in [Kind::hangup(), Kind::interrupt(), Kind::quit(), Kind::terminate()] {
        let mut signal = signal(kind)?;
        waits.push(Box::pin(async move {
            signal.recv().await;
            kind.as_raw_value() as u8
        }));
    }
    Ok(async { futures_util::future::select_all(waits).await.0 })
}

#[cfg(not(unix))]
pub fn ending_signal() -> io::Result<impl Future<Output = u8>> {
    Ok(async {
        let _ = tokio::signal::ctrl_c().await;
        2
    })
}
