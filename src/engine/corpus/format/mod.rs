//! From a file's bytes to documents.

mod css;
mod draft;
pub(crate) mod fields;
mod front_matter;
mod html;
mod json;
mod jsonl;
mod markdown;
mod office;
mod pdf;
mod reading;
mod sheets;
mod style;
mod table;

use std::{
    collections::{BTreeMap, HashSet},
    path::Path,
};

use anyhow::{Result, ensure};

use self::reading::{Reading, contained};
use super::{
    AccessRules, Document, Gap, Loaded, Skipped, limits, permission::Doubt, restrictions::misplaced,
};
use crate::text::{Text, decode};

/// The kinds of file that are read, for messages.
pub const KINDS: &str = "txt, md, json, jsonl, csv, html, pdf, docx, xlsx or pptx";

/// More bad rows than this are counted, not listed.
const MOST_LISTED: usize = 20;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Format {
    Text,
    Markdown,
    Json,
    Jsonl,
    Table,
    Html,
    Pdf,
    Docx,
    Xlsx,
    Pptx,
}

impl Format {
    pub fn of(path: &Path) -> Option<Self> {
        let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        Some(match extension.as_str() {
            "txt" | "text" | "rst" => Self::Text,
            "md" | "markdown" | "mdx" => Self::Markdown,
            "json" => Self::Json,
            "jsonl" | "ndjson" => Self::Jsonl,
            "csv" | "tsv" => Self::Table,
            "html" | "htm" | "xhtml" => Self::Html,
            "pdf" => Self::Pdf,
            "docx" | "docm" => Self::Docx,
            "xlsx" | "xlsm" => Self::Xlsx,
            "pptx" | "pptm" | "ppsx" => Self::Pptx,
            _ => return None,
        })
    }

    /// For a file of no format. One that other loaders would read is worth a line of its own.
    pub fn refusal(source: &Text) -> Skipped {
        const DOCUMENTS: &str = "doc dot xls xlsb ppt pps odt ods odp rtf epub eml msg mbox mht mhtml \
            pages numbers one xml adoc asciidoc org tex wiki ipynb parquet zip gz tgz tar 7z";
        let extension = Path::new(source.raw()).extension().unwrap_or_default();
        if DOCUMENTS.split(' ').any(|kind| extension.eq_ignore_ascii_case(kind)) {
            let cause =
                format!("not a kind of file that is read: unpack it, or save it as {KINDS}");
            return Skipped::new(source, Gap::Unread, cause);
        }
        Skipped::new(source, Gap::Other, "not a kind of file that is read")
    }

    pub fn check_size(self, size: u64) -> Result<()> {
        let most = if self == Self::Html { limits::HTML_BYTES } else { limits::FILE_BYTES };
        ensure!(size <= most, "larger than the limit of {} MB: split it", most / limits::MEGABYTE);
        Ok(())
    }

    pub fn read(self, source: &Text, bytes: &[u8], rules: &AccessRules) -> Loaded {
        let mut loaded = Loaded::default();
        let (mut causes, mut withheld) = (Vec::new(), BTreeMap::<String, usize>::new());
        let mut reading = Reading::default();
        let parsed = self.parse(bytes, &mut reading).unwrap_or_else(|error| vec![Err(error)]);
        for parsed in reading.finish(parsed) {
            match parsed {
                Ok(document) if document.text.is_blank() => {}
                Ok(mut document) => {
                    document.source = source.clone();
                    for permission in misplaced(&document.text.raw()[document.layout.body..]) {
                        document.doubt(permission, Doubt::Misplaced);
                    }
                    if let Err(error) = rules.apply(&mut document) {
                        *withheld.entry(error.to_string()).or_default() += 1;
                        loaded.withheld.push(document);
                    } else {
                        loaded.documents.push(document);
                    }
                }
                Err(error) => causes.push(format!("{error:#}")),
            }
        }
        let tenants: HashSet<_> = loaded.documents.iter().flat_map(|d| &d.tenant).collect();
        if tenants.len() > limits::TENANTS_IN_A_FILE {
            causes = vec![format!("more than {} tenants in one file", limits::TENANTS_IN_A_FILE)];
            loaded.documents.clear();
        }
        causes.dedup();
        if causes.len() > MOST_LISTED {
            let more = causes.drain(MOST_LISTED..).count();
            causes.push(format!("{more} more parts cannot be read"));
        }
        let has_body = loaded.documents.iter().chain(&loaded.withheld).any(Document::has_body);
        if causes.is_empty() && withheld.is_empty() && !has_body {
            causes.push("it holds no text".into());
        }
        let withheld = withheld.into_iter().take(MOST_LISTED).map(|(cause, count)| match count {
            1 => (Gap::Withheld, cause),
            _ => (Gap::Withheld, format!("in {count} rows, {cause}")),
        });
        let remark = loaded.documents.iter().find_map(|document| document.remark);
        let gaps = causes.into_iter().map(|cause| (Gap::Unread, cause)).chain(withheld);
        let gaps = gaps.chain(remark.map(|remark| (Gap::Remark, remark.into())));
        loaded.skipped = gaps.map(|(kind, cause)| Skipped::new(source, kind, cause)).collect();
        loaded
    }

    /// The outer error spoils the file; an inner one, one row.
    fn parse(self, bytes: &[u8], reading: &mut Reading) -> Result<Vec<Result<Document>>> {
        Ok(match self {
            Self::Text => vec![markdown::read_plain(text_of(bytes)?)],
            Self::Markdown => vec![markdown::read(text_of(bytes)?)],
            Self::Json => json::read(&text_of(bytes)?),
            Self::Jsonl => jsonl::read(&text_of(bytes)?),
            Self::Table => table::read(&text_of(bytes)?),
            Self::Html => vec![html::read(&text_of(bytes)?, reading)],
            Self::Pdf => vec![contained(|| pdf::read(bytes, reading))],
            Self::Docx => vec![office::docx::read(bytes, reading)],
            Self::Xlsx => contained(|| office::xlsx::read(bytes, reading))?,
            Self::Pptx => vec![office::pptx::read(bytes, reading)],
        })
    }
}

fn text_of(bytes: &[u8]) -> Result<String> {
    let text = decode(bytes);
    // A few control characters are evidence; one in twenty is not text.
    let opening = &text.as_bytes()[..text.len().min(8192)];
    let controls = opening.iter().filter(|byte| matches!(byte, 0..=8 | 14..=26 | 28..=31)).count();
    ensure!(controls * 20 <= opening.len(), "binary data: if it is text, save it as UTF-8");
    let text = with_plain_line_ends(text);
    let lines = text.bytes().filter(|&byte| byte == b'\n').count();
    ensure!(lines <= limits::LINES, "more than the limit of {} lines: split it", limits::LINES);
    Ok(text)
}

/// A lone carriage return among ordinary lines stays: it can hide text on a terminal.
fn with_plain_line_ends(text: String) -> String {
    match (text.contains('\r'), text.contains('\n')) {
        (false, _) => text,
        (true, true) => text.replace("\r\r\n", "\n").replace("\r\n", "\n"),
        (true, false) => text.replace('\r', "\n"),
    }
}
