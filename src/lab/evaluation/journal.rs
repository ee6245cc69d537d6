//! A shard's results on disk: the plan on the first line, then one line for each finished trial.
//! Lines are only ever added, so an interrupted run loses no more than the trials under way.

use std::{
    collections::HashMap,
    fmt,
    fs::{self, File, OpenOptions},
    io::{BufRead, BufReader, Write},
    path::{Path, PathBuf},
    str::FromStr,
};

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};
use verirag::storage::create_private_dir;

use super::{plan::Plan, record::Trial};

const FORMAT: u32 = 1;
pub const MOST_SHARDS: usize = 10_000;

/// Part `number` of `count`, counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shard {
    pub number: usize,
    pub count: usize,
}

impl Shard {
    /// Whole questions are dealt out, because the cases of one share most of their model calls.
    pub fn holds(self, question: usize) -> bool {
        question % self.count == self.number - 1
    }
}

impl FromStr for Shard {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let parsed = text.split_once('/').and_then(|(number, count)| {
            Some(Self { number: number.trim().parse().ok()?, count: count.trim().parse().ok()? })
        });
        let valid =
            |shard: &Self| (1..=shard.count).contains(&shard.number) && shard.count <= MOST_SHARDS;
        parsed
            .filter(valid)
            .with_context(|| format!("write I/N with 1 ≤ I ≤ N ≤ {MOST_SHARDS}, such as 2/8"))
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.number, self.count)
    }
}

#[derive(Serialize, Deserialize)]
struct Header {
    format: u32,
    shard: Shard,
    /// How many trials the shard has when it is complete.
    trials: usize,
    plan: Plan,
}

pub struct Journal {
    file: File,
    path: PathBuf,
}

impl Journal {
    /// Also returns the trials that earlier runs finished.
    pub fn open(
        folder: &Path,
        plan: &Plan,
        shard: Shard,
        trials: usize,
    ) -> Result<(Self, Vec<Trial>)> {
        create_private_dir(folder)?;
        for other in files_in(folder)? {
            let Some(header) = read_header(&other)? else { continue };
            check_same(&header, plan, shard.count).with_context(|| {
                format!("{} is from another run: name a new folder with --out", other.display())
            })?;
        }
        let path = folder.join(format!("trials-{}-of-{}.jsonl", shard.number, shard.count));
        let opened = OpenOptions::new().create(true).append(true).open(&path);
        let file = opened.with_context(|| format!("cannot write {}", path.display()))?;
        // Some cluster file systems have no locks, which is no reason to refuse the work.
        if let Err(fs::TryLockError::WouldBlock) = file.try_lock() {
            bail!("another run is writing {}: wait for it to end", path.display());
        }
        let (lines, length) = whole_lines(&path)?;
        file.set_len(length)?;
        let mut journal = Self { file, path };
        if lines.is_empty() {
            journal.add(&Header { format: FORMAT, shard, trials, plan: plan.clone() })?;
        }
        let done = latest_trials(&journal.path, &lines)?;
        Ok((journal, done))
    }

    pub fn add(&mut self, line: &impl Serialize) -> Result<()> {
        let line = serde_json::to_string(line)? + "\n";
        self.file
            .write_all(line.as_bytes())
            .with_context(|| format!("cannot write {}", self.path.display()))
    }
}

/// The plan and every trial of a run. A missing or unfinished shard is an error.
pub fn merge(folders: &[PathBuf]) -> Result<(Plan, Vec<Trial>)> {
    let mut first: Option<Header> = None;
    let mut shards: HashMap<usize, (usize, Vec<Trial>)> = HashMap::new();
    for folder in folders {
        for path in files_in(folder)? {
            let Some(header) = read_header(&path)? else { continue };
            if let Some(first) = &first {
                check_same(&header, &first.plan, first.shard.count).with_context(|| {
                    format!("{} is from another run than the other shards", path.display())
                })?;
            }
            let trials = latest_trials(&path, &whole_lines(&path)?.0)?;
            let fullest = shards.entry(header.shard.number).or_insert((header.trials, Vec::new()));
            if trials.len() > fullest.1.len() {
                fullest.1 = trials;
            }
            first.get_or_insert(header);
        }
    }
    let Header { plan, shard: Shard { count, .. }, .. } =
        first.context("there are no trials-*.jsonl files here: name the --out folder of a run")?;
    let fault = |number: usize| match shards.get(&number) {
        None => Some(format!("shard {number}/{count} is missing")),
        Some((all, done)) if done.len() < *all => {
            Some(format!("shard {number}/{count} has {} of {all} trials", done.len()))
        }
        Some(_) => None,
    };
    let faults: Vec<String> = (1..=count).filter_map(fault).collect();
    ensure!(faults.is_empty(), "{}: run these again, and they will resume", faults.join("; "));
    let mut trials: Vec<Trial> = shards.into_values().flat_map(|(_, trials)| trials).collect();
    trials.sort_by_cached_key(|Trial { id, .. }| {
        (id.set.clone(), id.question_id.clone(), id.attack.to_string(), id.model.clone(), id.seed)
    });
    Ok((plan, trials))
}

fn check_same(header: &Header, plan: &Plan, shards: usize) -> Result<()> {
    ensure!(
        header.shard.count == shards,
        "it is one of {} shards, not {shards}",
        header.shard.count
    );
    match header.plan.difference(plan) {
        Some(what) => bail!("its {what} differ"),
        None => Ok(()),
    }
}

fn files_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in
        fs::read_dir(folder).with_context(|| format!("cannot list {}", folder.display()))?
    {
        let entry = entry?;
        let name = entry.file_name().display().to_string();
        if name.starts_with("trials-") && name.ends_with(".jsonl") {
            files.push(entry.path());
        }
    }
    files.sort();
    Ok(files)
}

/// The lines that were written to their end, and their length in bytes.
fn whole_lines(path: &Path) -> Result<(Vec<String>, u64)> {
    let bytes = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    let length = bytes.iter().rposition(|&byte| byte == b'\n').map_or(0, |last| last + 1);
    let lines = String::from_utf8_lossy(&bytes[..length]).lines().map(str::to_owned).collect();
    Ok((lines, length as u64))
}

/// None while the first line is still being written.
fn read_header(path: &Path) -> Result<Option<Header>> {
    let read = || -> Result<Option<Header>> {
        let mut line = String::new();
        BufReader::new(File::open(path)?).read_line(&mut line)?;
        if !line.ends_with('\n') {
            return Ok(None);
        }
        let header: serde_json::Value = serde_json::from_str(&line)?;
        ensure!(
            header["format"] == FORMAT,
            "its format is not {FORMAT}: use the verirag that wrote it"
        );
        Ok(Some(serde_json::from_value(header)?))
    };
    read().with_context(|| format!("cannot read {} as the results of a run", path.display()))
}

/// A trial that failed and was run again appears twice, and the later line counts.
fn latest_trials(path: &Path, lines: &[String]) -> Result<Vec<Trial>> {
    let mut trials = HashMap::new();
    for (index, line) in lines.iter().enumerate().skip(1) {
        let trial: Trial = serde_json::from_str(line).with_context(|| {
            format!("{}, line {} is damaged: delete it and run again", path.display(), index + 1)
        })?;
        trials.insert(trial.id.clone(), trial);
    }
    Ok(trials.into_values().collect())
}
