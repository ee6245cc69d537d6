mod cli;
mod lab;
mod tui;

use std::process::ExitCode;

use clap::Parser;

#[tokio::main]
async fn main() -> ExitCode {
    match cli::Cli::parse().run().await {
        Ok(status) => ExitCode::from(status),
        Err(error) => {
            eprintln!("verirag: {}", verirag::text::escape(&format!("{error:#}")));
            ExitCode::from(2)
        }
    }
}
