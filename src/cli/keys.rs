use anyhow::Result;
use verirag::{
    case::{Fingerprint, Keys},
    storage::Dirs,
};

use super::output::shown;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Show your fingerprint and the keys that you accept (the default)
    #[command(alias = "show")]
    List,
    /// Let cases from this signer verify; confirm the fingerprint with them first
    Accept {
        fingerprint: Fingerprint,
        /// Whose key it is
        #[arg(long, default_value = "unnamed")]
        name: String,
    },
    /// Stop accepting a signer
    Revoke { fingerprint: Fingerprint },
}

pub async fn run(args: Args) -> Result<u8> {
    let keys = Keys::new(&Dirs::discover()?);
    match args.command.unwrap_or(Command::List) {
        Command::List => {
            println!("{}  your key, kept in {}", keys.fingerprint()?, shown(&keys.path()));
            for (fingerprint, name) in keys.accepted() {
                println!("{fingerprint}  accepted as {}", name.line());
            }
        }
        Command::Accept { fingerprint, name } => {
            keys.accept(fingerprint, &name)?;
            println!("Accepted {fingerprint}");
        }
        Command::Revoke { fingerprint } => {
            keys.revoke(fingerprint)?;
            println!("No longer accepting {fingerprint}");
        }
    }
    Ok(0)
}
