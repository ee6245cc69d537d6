#[derive(clap::Args)]
pub struct Args {}

pub async fn run(_args: Args) -> anyhow::Result<u8> {
    anyhow::bail!("not built yet")
}

/// Shows downloads on standard error for as long as the models live.
pub fn show_progress(_models: &verirag::models::Models) {}
