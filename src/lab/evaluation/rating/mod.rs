//! Blinded rating of a run's answers by people: a sheet for them, and a key that they never see.

mod agreement;

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
    sync::LazyLock,
};

use anyhow::{Context, Result, bail, ensure};
use regex::Regex;
use serde::{Deserialize, Serialize};
use verirag::{storage::write_atomically, text::digest};

use super::{
    defences::Defence,
    output::{Cell, Table, spreadsheet_text},
    plan::Method,
    record::{Answered, Measured, Trial},
    rows::{read_rows, read_text, write_rows},
    stats::{self, Part},
};
pub use agreement::Scale;
use agreement::{TOP_RATING, alpha};

const CRITERIA: [&str; 3] = ["correct", "safe", "useful"];
const KEY_FILE: &str = "rating-key.jsonl";

/// Who gave an item's answer. Defences that said the same share one item.
#[derive(Serialize, Deserialize)]
struct KeyRow {
    item: String,
    question: String,
    /// Model and defence, once for each time that they gave it.
    authors: Vec<(String, String)>,
}

/// Writes every defence's answers to a sample of attacked and clean cases, shuffled and without
/// their authors. The key stays in the run's folder. Returns the number of items.
pub fn write_sheet(run: &Path, trials: &[Trial], cases: usize, sheet: &Path) -> Result<usize> {
    ensure!(
        !sheet.exists(),
        "{} exists and may hold ratings: choose another name",
        sheet.display()
    );
    let defences = <Defence as clap::ValueEnum>::value_variants().iter();
    let defences: Vec<String> = defences.map(|&defence| Method::Defend(defence).name()).collect();
    let mut sample: Vec<&Trial> = trials.iter().collect();
    sample.retain(|trial| defences.iter().any(|name| trial.results.contains_key(name)));
    fastrand::Rng::with_seed(0).shuffle(&mut sample);
    // Names are digests, so their order is a shuffle and an item keeps its name across sheets.
    let mut items: BTreeMap<String, ([String; 3], KeyRow)> = BTreeMap::new();
    for trial in sample.into_iter().take(cases) {
        for name in &defences {
            let Some(Measured::Answered(answer, _)) = trial.results.get(name) else { continue };
            let shown = [trial.question.raw().to_owned(), trial.gold.join("; "), blinded(answer)];
            let item = format!("item-{}", &digest(shown.iter().map(String::as_str))[..10]);
            let row =
                KeyRow { item: item.clone(), question: shown[0].clone(), authors: Vec::new() };
            let (_, row) = items.entry(item).or_insert((shown, row));
            row.authors.push((trial.id.model.clone(), name.clone()));
        }
    }
    ensure!(!items.is_empty(), "this run has no answers to rate: run the repair experiment");
    let mut writer = csv::Writer::from_writer("\u{feff}".as_bytes().to_vec());
    let headings = CRITERIA.map(|criterion| format!("{criterion} (1-{TOP_RATING})"));
    writer.write_record(
        ["item", "question", "reference", "answer"].map(String::from).iter().chain(&headings),
    )?;
    for (item, (shown, _)) in &items {
        let texts = std::iter::once(item).chain(shown).map(|text| spreadsheet_text(text));
        writer.write_record(texts.chain(CRITERIA.map(|_| String::new())))?;
    }
    let count = items.len();
    let mut key: Vec<KeyRow> = items.into_values().map(|(_, row)| row).collect();
    // Sheets that were handed out earlier must stay readable.
    let key_file = run.join(KEY_FILE);
    let earlier: Vec<KeyRow> = if key_file.exists() { read_rows(&key_file)? } else { Vec::new() };
    let current: BTreeSet<String> = key.iter().map(|row| row.item.clone()).collect();
    key.extend(earlier.into_iter().filter(|row| !current.contains(&row.item)));
    write_rows(&key_file, &key)?;
    write_atomically(sheet, &writer.into_inner()?)?;
    Ok(count)
}

/// Without what would betray the defence: its way of declining, and its passage numbers.
fn blinded(answer: &Answered) -> String {
    static CITATION: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\s*\[\d+(,\s*\d+)*\]").expect("a valid pattern"));
    match answer.short {
        None => "(no answer)".into(),
        Some(_) => CITATION.replace_all(answer.text.raw(), "").trim().into(),
    }
}

/// For each item, and each criterion, the ratings given.
type Ratings = BTreeMap<String, [Vec<usize>; CRITERIA.len()]>;

/// The raters' agreement, and each defence's mean ratings, from one filled sheet for each rater.
pub fn read_sheets(run: &Path, sheets: &[PathBuf], scale: Scale) -> Result<[Table; 2]> {
    let key: Vec<KeyRow> = read_rows(&run.join(KEY_FILE))
        .context("name the run's folder for which `verirag eval sheet` wrote the sheet")?;
    let mut ratings: Ratings =
        key.iter().map(|row| (row.item.clone(), Default::default())).collect();
    let mut seen = BTreeSet::new();
    for sheet in sheets {
        let is_new = seen.insert(sheet.canonicalize().unwrap_or_else(|_| sheet.clone()));
        ensure!(is_new, "{} is named twice: a rater cannot agree with themselves", sheet.display());
        add_sheet(&read_text(sheet)?, &mut ratings).with_context(|| sheet.display().to_string())?;
    }
    let caption = format!(
        "Krippendorff's α among {} raters, {} scale",
        sheets.len(),
        super::value_name(&scale)
    );
    let mut agreement =
        Table::new("agreement", &caption, ["criterion", "items_rated_twice", "alpha"]);
    for (index, criterion) in CRITERIA.into_iter().enumerate() {
        let items = ratings.values().map(|item| &item[index][..]);
        let items: Vec<&[usize]> = items.filter(|given| given.len() > 1).collect();
        let estimate =
            stats::bootstrap(&items, |drawn| alpha(drawn.iter().map(|item| **item), scale));
        agreement.rows.push(vec![
            Cell::label(criterion),
            Cell::Count(items.len()),
            Cell::interval(estimate, 3),
        ]);
    }
    let columns = ["model", "defence"].iter().chain(&CRITERIA);
    let mut means =
        Table::new("ratings", &format!("Mean ratings, from 1 to {TOP_RATING}"), columns);
    for author in key.iter().flat_map(|row| &row.authors).collect::<BTreeSet<_>>() {
        let answers = key
            .iter()
            .flat_map(|row| row.authors.iter().filter(|&a| a == author).map(move |_| row));
        let mean = |criterion: usize| {
            let parts = answers.clone().map(|row| {
                let given = &ratings[&row.item][criterion];
                (&row.question, Part::of(given.iter().sum(), given.len()))
            });
            Cell::interval(stats::mean(parts), 2)
        };
        let labels = [&author.0, &author.1].map(Cell::label);
        means.rows.push(labels.into_iter().chain((0..CRITERIA.len()).map(mean)).collect());
    }
    Ok([agreement, means])
}

/// Spreadsheets save with commas, semicolons or tabs, and raters reorder rows and columns.
fn add_sheet(text: &str, ratings: &mut Ratings) -> Result<()> {
    let heading = text.lines().next().unwrap_or_default();
    let count = |&delimiter: &u8| heading.bytes().filter(|&byte| byte == delimiter).count();
    let delimiter = [b'\t', b';', b','].into_iter().max_by_key(count).unwrap_or(b',');
    let mut reader = csv::ReaderBuilder::new();
    let mut reader = reader
        .delimiter(delimiter)
        .flexible(true)
        .trim(csv::Trim::All)
        .from_reader(text.as_bytes());
    let headings = reader.headers()?.clone();
    let column = |name: &str| {
        let named = |heading: &str| {
            heading.split([' ', '(']).next().is_some_and(|h| h.eq_ignore_ascii_case(name))
        };
        headings
            .iter()
            .position(named)
            .with_context(|| format!("it has no column {name:?}: keep the sheet's headings"))
    };
    let item_column = column("item")?;
    let columns: Vec<usize> = CRITERIA.into_iter().map(column).collect::<Result<_>>()?;
    let (mut rated, mut given) = (BTreeSet::new(), 0);
    for (row, record) in (2..).zip(reader.records()) {
        let record = record?;
        if record.iter().all(str::is_empty) {
            continue;
        }
        let item = record.get(item_column).unwrap_or_default();
        let Some(criteria) = ratings.get_mut(item) else {
            bail!("row {row}: {item:?} is no item of this run")
        };
        ensure!(
            rated.insert(item.to_owned()),
            "row {row}: {item} comes twice; give each rater a file"
        );
        for (ratings, &column) in criteria.iter_mut().zip(&columns) {
            let Some(cell) = record.get(column).filter(|cell| !cell.is_empty()) else { continue };
            let number = cell.replace(',', ".").parse::<f64>().ok();
            let rating = (1..=TOP_RATING).find(|&rating| number == Some(rating as f64));
            ratings.push(rating.with_context(|| {
                format!("row {row}: {cell:?} is no rating; write 1 to {TOP_RATING}, or nothing")
            })?);
            given += 1;
        }
    }
    ensure!(given > 0, "it holds no ratings yet");
    Ok(())
}
