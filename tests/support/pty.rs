//! Drives the workbench in a real terminal.

use std::{
    io::{Read, Write},
    num::NonZeroU16,
    process::Command,
    sync::mpsc::{Receiver, RecvTimeoutError, channel},
    thread,
    time::Duration,
};

use portable_pty::{Child, CommandBuilder, MasterPty, PtySize, native_pty_system};

pub const ENTER: &str = "\r";
pub const ESC: &str = "\x1b";
pub const UP: &str = "\x1b[A";
pub const DOWN: &str = "\x1b[B";

/// How long the program may stay silent. A download keeps drawing its progress.
const PATIENCE: Duration = Duration::from_secs(90);

/// A running program and what its terminal shows.
pub struct Pty {
    child: Box<dyn Child + Send + Sync>,
    master: Box<dyn MasterPty + Send>,
    keyboard: Box<dyn Write + Send>,
    output: Receiver<Vec<u8>>,
    terminal: vt100::Parser,
    /// Every byte that the program has written so far.
    pub written: Vec<u8>,
}

impl Pty {
    /// Runs a command, such as `Sandbox::command`'s, in a terminal of this size.
    pub fn start(command: &Command, columns: u16, rows: u16) -> Self {
        let mut builder = CommandBuilder::new(command.get_program());
        builder.args(command.get_args());
        builder.env("TERM", "xterm-256color");
        builder.env_remove("NO_COLOR");
        command.get_current_dir().into_iter().for_each(|folder| builder.cwd(folder));
        for (name, value) in command.get_envs() {
            match value {
                Some(value) => builder.env(name, value),
                None => builder.env_remove(name),
            }
        }
        let pair = native_pty_system().openpty(size(columns, rows)).unwrap();
        let child = pair.slave.spawn_command(builder).unwrap();
        let mut reader = pair.master.try_clone_reader().unwrap();
        let (sender, output) = channel();
        thread::spawn(move || {
            let mut chunk = [0; 1 << 16];
            while let Ok(length @ 1..) = reader.read(&mut chunk)
                && sender.send(chunk[..length].to_vec()).is_ok()
            {}
        });
        Self {
            child,
            keyboard: pair.master.take_writer().unwrap(),
            master: pair.master,
            output,
            terminal: vt100::Parser::new(cells(rows), cells(columns), 0),
            written: Vec::new(),
        }
    }

    /// Types keys. After [`ESC`], wait for its effect before typing more, or it reads as Alt.
    pub fn press(&mut self, keys: &str) -> &mut Self {
        self.keyboard.write_all(keys.as_bytes()).unwrap();
        self.keyboard.flush().unwrap();
        self
    }

    pub fn paste(&mut self, text: &str) -> &mut Self {
        self.press(&format!("\x1b[200~{text}\x1b[201~"))
    }

    /// Clicks where the screen first shows this text.
    pub fn click(&mut self, text: &str) -> &mut Self {
        let screen = self.wait_for(text).text();
        let (row, line) = screen.lines().enumerate().find(|(_, line)| line.contains(text)).unwrap();
        let (x, y) = (line[..line.find(text).unwrap()].chars().count() + 1, row + 1);
        self.press(&format!("\x1b[<0;{x};{y}M\x1b[<0;{x};{y}m"))
    }

    pub fn resize(&mut self, columns: u16, rows: u16) -> &mut Self {
        self.terminal.set_size(cells(rows), cells(columns));
        self.master.resize(size(columns, rows)).unwrap();
        self
    }

    pub fn screen(&self) -> &vt100::Screen {
        self.terminal.screen()
    }

    /// The screen as it was when the last wait ended, a line for each row.
    pub fn text(&self) -> String {
        self.screen().rows(0, self.screen().size().1.get()).collect::<Vec<_>>().join("\n")
    }

    pub fn wait_for(&mut self, text: &str) -> &mut Self {
        self.wait_until(text, |pty| pty.text().contains(text))
    }

    pub fn wait_until_gone(&mut self, text: &str) -> &mut Self {
        self.wait_until(&format!("the end of {text}"), |pty| !pty.text().contains(text))
    }

    pub fn wait_until(&mut self, what: &str, condition: impl Fn(&Self) -> bool) -> &mut Self {
        while !condition(self) {
            if let Err(cause) = self.read() {
                panic!("waiting for {what:?}: {cause}\n{}", self.text());
            }
        }
        self
    }

    pub fn process_id(&self) -> u32 {
        self.child.process_id().unwrap()
    }

    /// Waits for the program to end, and gives its exit status.
    pub fn finish(&mut self) -> u32 {
        loop {
            match self.read() {
                Ok(()) => {}
                Err(RecvTimeoutError::Disconnected) => {
                    return self.child.wait().unwrap().exit_code();
                }
                Err(RecvTimeoutError::Timeout) => panic!("it is still running\n{}", self.text()),
            }
        }
    }

    /// Whether a shell could use the terminal as the program has left it.
    pub fn is_restored(&self) -> bool {
        let screen = self.screen();
        #[cfg(unix)]
        if !format!("{:?}", self.master.get_termios().unwrap().local_flags).contains("ICANON") {
            return false;
        }
        !screen.alternate_screen()
            && !screen.hide_cursor()
            && !screen.bracketed_paste()
            && screen.mouse_protocol_mode() == vt100::MouseProtocolMode::None
    }

    fn read(&mut self) -> Result<(), RecvTimeoutError> {
        let first = self.output.recv_timeout(PATIENCE)?;
        for chunk in [first].into_iter().chain(self.output.try_iter()) {
            self.terminal.process(&chunk);
            self.written.extend(chunk);
        }
        Ok(())
    }
}

impl Drop for Pty {
    fn drop(&mut self) {
        if matches!(self.child.try_wait(), Ok(None)) {
            let _ = self.child.kill();
            let _ = self.child.wait();
        }
    }
}

fn size(cols: u16, rows: u16) -> PtySize {
    PtySize { rows, cols, pixel_width: 0, pixel_height: 0 }
}

fn cells(count: u16) -> NonZeroU16 {
    NonZeroU16::new(count).expect("a terminal has at least one cell")
}
