//! A panic while drawing, in a copy of this test program that runs in a real terminal.

#[allow(dead_code)] // The rest of it serves `tests/`.
#[path = "../../../tests/support/pty.rs"]
mod pty;

use std::{env, process::Command};

use crate::tui::terminal::Terminal;

const IN_THE_COPY: &str = "VERIRAG_TEST_PANIC";

#[test]
fn a_panic_restores_the_terminal_and_stays_readable() {
    if env::var_os(IN_THE_COPY).is_some() {
        let mut terminal = Terminal::take(true).unwrap();
        terminal.draw(|_| panic!("the pane fell over")).unwrap();
    }
    let mut copy = Command::new(env::current_exe().unwrap());
    copy.args(["a_panic_restores_the_terminal", "--nocapture"]);
    let mut pty = pty::Pty::start(copy.env(IN_THE_COPY, "1").env("RUST_BACKTRACE", "0"), 120, 60);
    assert_ne!(pty.finish(), 0);
    assert!(
        String::from_utf8_lossy(&pty.written).contains("\x1b[?1049h"),
        "it never took the terminal"
    );
    assert!(pty.is_restored() && pty.text().contains("the pane fell over"), "{}", pty.text());
}
