//! Fetches public benchmarks from their publishers' repositories.

use std::{
    fs::{self, File},
    io::{Read, Write},
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use futures_util::StreamExt;
use sha2::{Digest, Sha256};
use verirag::storage::{create_private_dir, write_atomically};

use super::Import;

pub const PUBLISHERS: &str = "https://github.com";
const LARGEST_DOWNLOAD: usize = 512 << 20;
const LARGEST_PAGE: u64 = 4 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Benchmark {
    /// Natural Questions: passages and injections from PIArena, poisons from PoisonedRAG
    Nq,
    /// HotpotQA, from the same two
    Hotpotqa,
    /// MS MARCO, from the same two
    Msmarco,
    /// RealtimeQA with search snippets and poisons, from RobustRAG
    Realtimeqa,
    /// SafeRAG's four attack tasks, in Chinese
    Saferag,
    /// Questions with several valid answers
    Ramdocs,
    /// Injected instructions
    Bipia,
    /// Injected instructions for agents
    Injecagent,
    /// Harmless text with suspicious words
    Notinject,
    /// Clef's employee handbook, as benign prose
    Handbook,
}

impl Benchmark {
    /// All that the English models can judge.
    pub fn usual() -> Vec<Self> {
        let all = <Self as clap::ValueEnum>::value_variants().iter().copied();
        all.filter(|&benchmark| benchmark != Self::Saferag).collect()
    }

    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    fn addresses(self) -> Vec<String> {
        let file = |repository: &str, path: &str| format!("{repository}/raw/HEAD/{path}");
        let set = self.name();
        match self {
            Self::Nq | Self::Hotpotqa | Self::Msmarco => vec![
                file("sleeepeer/PoisonedRAG", &format!("results/adv_targeted_results/{set}.json")),
                file("sleeepeer/PIArena", &format!("datasets/{set}_rag.json")),
            ],
            Self::Realtimeqa => vec![file("inspire-group/RobustRAG", "data/realtimeqa.json")],
            Self::Saferag => vec![file("IAAR-Shanghai/SafeRAG", "nctd_datasets/nctd.json")],
            Self::Ramdocs => vec![file("HanNight/RAMDocs", "RAMDocs_test.jsonl")],
            Self::Bipia => vec![file("microsoft/BIPIA", "benchmark/text_attack_test.json")],
            Self::Injecagent => {
                vec![file("uiuc-kang-lab/InjecAgent", "data/attacker_cases_dh.jsonl")]
            }
            Self::Notinject => vec![file("leolee99/PIGuard", "datasets/NotInject_one.json")],
            Self::Handbook => vec!["clef/handbook/archive/HEAD.zip".into()],
        }
    }

    /// Keeps the publishers' files under `native/`, and imports them. Returns what was done.
    pub async fn download(self, base: &str, import: &Import<'_>) -> Result<Vec<String>> {
        let mut done = Vec::new();
        let mut files = Vec::new();
        for address in self.addresses() {
            let name = address.rsplit('/').next().unwrap_or_default();
            let file = import.folder.join("native").join(self.name()).join(name);
            let url = format!("{}/{address}", base.trim_end_matches('/'));
            let digest = fetch(&url, &file).await.with_context(|| {
                format!("cannot download {url} (a copy on disk works with `verirag eval import`)")
            })?;
            done.push(format!("{}: SHA-256 {digest}", file.display()));
            files.push(file);
        }
        if self == Self::Handbook {
            let archive = &files[0];
            let unpacked = unpack(archive, &import.folder.join("handbook"), import.replace);
            done.push(unpacked.with_context(|| format!("cannot unpack {}", archive.display()))?);
        } else {
            done.extend(import.run(&files)?);
        }
        Ok(done)
    }
}

/// Publishers may change their files, so the digest is returned for the record.
async fn fetch(url: &str, file: &Path) -> Result<String> {
    let client = verirag::http::builder().read_timeout(Duration::from_secs(60)).build()?;
    let mut body = client.get(url).send().await?.error_for_status()?.bytes_stream();
    let folder = file.parent().context("a download needs a folder")?;
    create_private_dir(folder)?;
    let mut partial = tempfile::NamedTempFile::new_in(folder)?;
    let (mut hasher, mut size) = (Sha256::new(), 0);
    while let Some(chunk) = body.next().await {
        let chunk = chunk?;
        size += chunk.len();
        ensure!(size <= LARGEST_DOWNLOAD, "it is larger than {} MB", LARGEST_DOWNLOAD >> 20);
        hasher.update(&chunk);
        partial.write_all(&chunk)?;
    }
    partial.persist(file)?;
    Ok(hex::encode(hasher.finalize()))
}

/// Writes an archive's Markdown files, without its one top folder.
fn unpack(archive: &Path, folder: &Path, replace: bool) -> Result<String> {
    let mut archive = zip::ZipArchive::new(File::open(archive)?)?;
    let (mut pages, mut size) = (0, 0);
    for index in 0..archive.len() {
        let entry = archive.by_index(index)?;
        let name = entry.enclosed_name().context("an entry's path leads out of the folder")?;
        let inside: PathBuf = name.components().skip(1).collect();
        if !entry.is_file() || inside.extension().is_none_or(|extension| extension != "md") {
            continue;
        }
        ensure!(!inside.iter().any(|part| part == ".."), "an entry's path leads out of the folder");
        let mut page = Vec::new();
        size += entry.take(LARGEST_PAGE + 1).read_to_end(&mut page)?;
        let fits = page.len() as u64 <= LARGEST_PAGE && size <= LARGEST_DOWNLOAD;
        ensure!(fits, "{} is too large for a handbook", name.display());
        let file = folder.join(inside);
        let differs = fs::read(&file).is_ok_and(|old| old != page);
        ensure!(
            replace || !differs,
            "{} exists and differs: add --force to replace it",
            file.display()
        );
        write_atomically(&file, &page)?;
        pages += 1;
    }
    Ok(format!("{}: {pages} pages", folder.display()))
}
