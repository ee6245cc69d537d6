mod cli;
mod lab;
mod tui;

use std::{io, panic, process::ExitCode};

use clap::Parser;

/// What a shell reports for a program that stopped because its reader left. It is not 0, which
/// would claim that nothing was found.
const BROKEN_PIPE: u8 = 141;

#[tokio::main]
async fn main() -> ExitCode {
    end_quietly_when_printing_meets_a_closed_pipe();
    match cli::Cli::parse().run().await {
        Ok(status) => ExitCode::from(status),
        Err(error) if error.chain().any(is_broken_pipe) => ExitCode::from(BROKEN_PIPE),
        Err(error) => {
            eprintln!("verirag: {}", verirag::text::escape(&format!("{error:#}")));
            ExitCode::from(2)
        }
    }
}

fn is_broken_pipe(error: &(dyn std::error::Error + 'static)) -> bool {
    let direct = error.downcast_ref().map(io::Error::kind);
    let in_json = || error.downcast_ref().and_then(serde_json::Error::io_error_kind);
    direct.or_else(in_json) == Some(io::ErrorKind::BrokenPipe)
}

/// `println!` panics there. Restoring SIGPIPE would also end the program on a closed socket.
fn end_quietly_when_printing_meets_a_closed_pipe() {
    let report = panic::take_hook();
    panic::set_hook(Box::new(move |info| {
        let message = info.payload_as_str().unwrap_or_default();
        if message.starts_with("failed printing to std") && message.contains("pipe") {
            std::process::exit(BROKEN_PIPE.into());
        }
        report(info);
    }));
}
