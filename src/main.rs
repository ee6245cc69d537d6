mod cli;
mod lab;
mod tui;

use std::{
    io::{self, Write},
    panic,
    process::ExitCode,
};

use clap::Parser;

/// Inference and tokenising allocate a great deal, and from several threads.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const ERROR: u8 = 2;
/// What a shell reports for a program that stopped because its reader left. It is not 0, which
/// would claim that nothing was found.
const BROKEN_PIPE: u8 = 141;

#[tokio::main]
async fn main() -> ExitCode {
    end_in_order_when_printing_fails();
    let outcome = match cli::Cli::try_parse() {
        Ok(cli) => cli.run().await,
        // Help is output too, and clap's own exit would not notice that it was lost.
        Err(usage) => usage.print().map(|()| usage.exit_code() as u8).map_err(Into::into),
    };
    match outcome.and_then(|status| Ok(io::stdout().flush().map(|()| status)?)) {
        Ok(status) => ExitCode::from(status),
        Err(error) if error.chain().any(is_broken_pipe) => ExitCode::from(BROKEN_PIPE),
        Err(error) => {
            eprintln!("verirag: {}", verirag::text::escape(&cli::masked(&format!("{error:#}"))));
            ExitCode::from(ERROR)
        }
    }
}

fn is_broken_pipe(error: &(dyn std::error::Error + 'static)) -> bool {
    let direct = error.downcast_ref().map(io::Error::kind);
    let in_json = || error.downcast_ref().and_then(serde_json::Error::io_error_kind);
    direct.or_else(in_json) == Some(io::ErrorKind::BrokenPipe)
}

/// `println!` panics at a closed pipe or a full disk. Restoring SIGPIPE would also end the program
/// on a closed socket.
fn end_in_order_when_printing_fails() {
    let report = panic::take_hook();
    panic::set_hook(Box::new(move |info| {
        let message = info.payload_as_str().unwrap_or_default();
        let failure = message.strip_prefix("failed printing to std");
        let Some((_, cause)) = failure.and_then(|rest| rest.split_once(": ")) else {
            return report(info);
        };
        if cause.contains("pipe") {
            std::process::exit(BROKEN_PIPE.into());
        }
        let advice = "it is incomplete; make room, or send it elsewhere";
        writeln!(io::stderr(), "verirag: cannot write the output ({cause}), so {advice}").ok();
        std::process::exit(ERROR.into());
    }));
}
