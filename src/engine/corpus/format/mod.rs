//! From a file's bytes to documents.

mod docx;
mod draft;
pub(crate) mod fields;
mod front_matter;
mod html;
mod jsonl;
mod markdown;
mod package;
mod pdf;
mod sheets;
mod style;
mod table;

use std::{collections::HashSet, path::Path};

use anyhow::{Result, bail, ensure};

use super::{AccessRules, Document, Loaded, Skipped, limits};
use crate::text::{Text, decode};

/// More bad rows than this are counted, not listed.
const MOST_LISTED: usize = 20;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Format {
    Text,
    Markdown,
    Jsonl,
    Table,
    Html,
    Pdf,
    Docx,
}

impl Format {
    pub fn of(path: &Path) -> Result<Self> {
        let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        Ok(match extension.as_str() {
            "txt" | "text" | "rst" => Self::Text,
            "md" | "markdown" | "mdx" => Self::Markdown,
            "jsonl" | "ndjson" => Self::Jsonl,
            "csv" | "tsv" => Self::Table,
            "html" | "htm" | "xhtml" => Self::Html,
            "pdf" => Self::Pdf,
            "docx" => Self::Docx,
            _ => bail!("not a kind of file that is read (txt, md, jsonl, csv, html, pdf, docx)"),
        })
    }

    pub fn check_size(self, size: u64) -> Result<()> {
        let most = if self == Self::Html { limits::HTML_BYTES } else { limits::FILE_BYTES };
        ensure!(size <= most, "larger than the limit of {} MB: split it", most / limits::MEGABYTE);
        Ok(())
    }

    pub fn read(self, source: &Text, bytes: &[u8], rules: &AccessRules) -> Loaded {
        let mut loaded = Loaded::default();
        let mut causes = Vec::new();
        for parsed in self.parse(bytes).unwrap_or_else(|error| vec![Err(error)]) {
            let permitted = parsed.and_then(|mut document| {
                document.source = source.clone();
                rules.apply(&mut document).map(|()| document)
            });
            match permitted {
                Ok(document) if document.text.is_blank() => {}
                Ok(document) => loaded.documents.push(document),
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
            causes.push(format!("{more} more rows cannot be read"));
        }
        if causes.is_empty() && !loaded.documents.iter().any(Document::has_body) {
            causes.push("it holds no text".into());
        }
        let skipped = |cause: String| Skipped { source: source.clone(), cause: cause.into() };
        loaded.skipped = causes.into_iter().map(skipped).collect();
        loaded
    }

    /// The outer error spoils the file; an inner one, one row.
    fn parse(self, bytes: &[u8]) -> Result<Vec<Result<Document>>> {
        Ok(match self {
            Self::Text => vec![markdown::read_plain(text_of(bytes)?)],
            Self::Markdown => vec![markdown::read(text_of(bytes)?)],
            Self::Jsonl => jsonl::read(&text_of(bytes)?),
            Self::Table => table::read(&text_of(bytes)?),
            Self::Html => vec![html::read(&text_of(bytes)?)],
            Self::Pdf => pdf::read(bytes)?,
            Self::Docx => vec![docx::read(bytes)],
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
