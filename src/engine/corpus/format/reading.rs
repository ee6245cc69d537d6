//! What the reading of one file has used up and come across, in all the files inside it too.

use std::{cell::Cell, collections::BTreeSet, panic, path::Path, sync::Once};

use anyhow::{Context, Error, Result, bail, ensure};

use super::{
    Format,
    draft::{Draft, Hiding},
};
use crate::corpus::{
    Document, limits,
    permission::{Doubt, Permission},
};

#[derive(Default)]
pub struct Reading {
    pub unpacked: u64,
    pub elements: usize,
    /// Each part that could not be read.
    pub unread: Vec<Error>,
    /// Text that some loader might take, but that is no part of the document: it is only scanned.
    pub aside: Draft,
    /// What the files inside restrict, which the one around them must then restrict too.
    inner: BTreeSet<Permission>,
    depth: usize,
}

impl Reading {
    pub fn unpack(&mut self, bytes: usize) -> Result<()> {
        self.unpacked = self.unpacked.saturating_add(bytes as u64);
        limits::check_unpacked(self.unpacked)
    }

    pub fn room(&self) -> usize {
        limits::UNPACKED_BYTES.saturating_sub(self.unpacked) as usize
    }

    pub fn set_aside(&mut self, text: &str) {
        if !text.trim().is_empty() {
            self.unpacked = self.unpacked.saturating_add(text.len() as u64);
            self.aside.push(text.trim(), None);
            self.aside.break_lines(2);
        }
    }

    /// Adds the text of a file inside this one to the draft, or names it as unread.
    pub fn embed(&mut self, name: &str, bytes: &[u8], hiding: Option<Hiding>, draft: &mut Draft) {
        self.depth += 1;
        let documents = self.parse_inner(name, bytes).unwrap_or_else(|error| vec![Err(error)]);
        self.depth -= 1;
        for document in documents {
            match document {
                Ok(document) => {
                    self.inner.extend(document.tenant.is_some().then_some(Permission::Tenant));
                    self.inner.extend(document.readers.first().map(|_| Permission::Readers));
                    self.inner.extend(document.doubts.iter().map(|&(permission, _)| permission));
                    self.set_aside(&document.text.raw()[..document.layout.body]);
                    draft.append(&document, hiding);
                }
                Err(error) => self.unread.push(error.context(format!("{name}, inside it"))),
            }
        }
    }

    fn parse_inner(&mut self, name: &str, bytes: &[u8]) -> Result<Vec<Result<Document>>> {
        ensure!(self.depth <= limits::FILES_IN_FILES, "too many files deep: save it by itself");
        let extension = Path::new(name).extension().unwrap_or_default().to_ascii_lowercase();
        if extension == "mht" || extension == "mhtml" {
            let mail = mailparse::parse_mail(bytes).ok().context("it is damaged")?;
            let texts = mail.parts().filter(|part| part.ctype.mimetype.starts_with("text/"));
            return Ok(texts.map(|part| super::html::read(&part.get_body()?, self)).collect());
        }
        let format =
            if extension == "xml" { Some(Format::Text) } else { Format::of(name.as_ref()) };
        let format = format.context("not a kind of file that is read: save it by itself")?;
        format.check_size(bytes.len() as u64)?;
        format.parse(bytes, self)
    }

    /// The file's documents, then what was set aside and what was not read.
    pub fn finish(mut self, mut documents: Vec<Result<Document>>) -> Vec<Result<Document>> {
        for document in documents.iter_mut().flatten() {
            self.inner.iter().for_each(|&permission| document.doubt(permission, Doubt::Misplaced));
        }
        self.aside.start_body();
        documents.push(Ok(self.aside.finish(Document::default())));
        documents.extend(self.unread.into_iter().map(Err));
        documents
    }
}

thread_local! {
    static CONTAINED: Cell<bool> = const { Cell::new(false) };
}

/// A file that makes a library's parser panic is only an unreadable file: it prints nothing, and
/// does not take down the screen.
pub fn contained<T>(read: impl FnOnce() -> Result<T>) -> Result<T> {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let usual = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            if !CONTAINED.get() {
                usual(info);
            }
        }));
    });
    let outer = CONTAINED.replace(true);
    let result = panic::catch_unwind(panic::AssertUnwindSafe(read));
    CONTAINED.set(outer);
    result.unwrap_or_else(|_| bail!("it is damaged: save it again"))
}

/// Such as `page 2` or `pages 2, 3, 7-19`. The numbers are in order.
pub fn numbered(noun: &str, numbers: &[u32]) -> String {
    let runs = numbers.chunk_by(|a, b| a + 1 == *b).flat_map(|run| match run {
        [first, _, _, _, .., last] => vec![format!("{first}-{last}")],
        _ => run.iter().map(u32::to_string).collect(),
    });
    let plural = if numbers.len() == 1 { "" } else { "s" };
    format!("{noun}{plural} {}", runs.collect::<Vec<_>>().join(", "))
}
