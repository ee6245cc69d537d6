//! A PDF's text page by page, with what would not show on the page marked.

mod font;
mod geometry;
mod page;

use std::{cell::Cell, panic, sync::Once};

use anyhow::{Result, anyhow, bail, ensure};
use lopdf::{DecompressError, Dictionary, Error, LoadOptions, Object, decode_text_string};

use self::page::{Painter, Run};
use super::{
    draft::{Draft, Hiding},
    fields::describe,
};
use crate::corpus::{Document, limits};

thread_local! {
    static CONTAINED: Cell<bool> = const { Cell::new(false) };
}

/// The document, and an error if some of its text could not be read. A file that makes the parser
/// panic is only an unreadable file: it prints nothing, and does not take down the screen.
pub fn read(bytes: &[u8]) -> Result<Vec<Result<Document>>> {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let usual = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            if !CONTAINED.get() {
                usual(info);
            }
        }));
    });
    CONTAINED.set(true);
    let result = panic::catch_unwind(|| extract(bytes));
    CONTAINED.set(false);
    result.unwrap_or_else(|_| bail!("the PDF is damaged: save it again"))
}

fn extract(bytes: &[u8]) -> Result<Vec<Result<Document>>> {
    let options = LoadOptions::with_max_decompressed_size(limits::UNPACKED_BYTES as usize);
    let pdf = lopdf::Document::load_mem_with_options(bytes, options).map_err(explain)?;
    ensure!(!pdf.is_encrypted(), "the PDF needs a password: save a copy without one");

    let mut document = Document::default();
    let mut draft = Draft::default();
    let info = pdf.trailer.get_deref(b"Info", &pdf).and_then(Object::as_dict);
    for name in ["Title", "Author", "Subject", "Keywords", "ModDate", "CreationDate"] {
        let Some(value) = info.as_ref().ok().and_then(|info| string(&pdf, info, name)) else {
            continue;
        };
        if !name.ends_with("Date") {
            describe(&mut document, name, &value.as_str().into())?;
            draft.push(&format!("{name}: {value}\n"), None);
        } else if let Some(day) =
            value.trim_start_matches("D:").get(..8).filter(|day| day.is_ascii())
        {
            describe(
                &mut document,
                "date",
                &format!("{}-{}-{}", &day[..4], &day[4..6], &day[6..]).into(),
            )?;
        }
    }
    draft.start_body();

    let mut painter = Painter::new(&pdf);
    let mut spoiled = Vec::new();
    for (number, id) in (1..).zip(pdf.page_iter()) {
        draft.layout.pages.push(draft.text.len());
        let page = painter.paint(id)?;
        lay_out(&page.runs, &mut draft);
        for annotation in pdf.get_page_annotations(id).unwrap_or_default() {
            let link = annotation
                .get(b"Subtype")
                .and_then(Object::as_name)
                .is_ok_and(|kind| kind == b"Link");
            draft.break_lines(2);
            let hiding = Hiding { how: "PDF comment", ordinary: link };
            draft.push(&string(&pdf, annotation, "Contents").unwrap_or_default(), Some(hiding));
        }
        draft.break_lines(2);
        spoiled.extend(page.spoiled.then_some(number));
    }
    let loss = spoiled.first().map(|first: &u32| {
        anyhow!("text on {} of its pages, from page {first}, cannot be decoded: export it again or run OCR", spoiled.len())
    });
    if draft.text[draft.layout.body..].trim().is_empty() {
        return Err(
            loss.unwrap_or(anyhow!("the PDF holds no text; if it is a scan, run OCR on it"))
        );
    }
    Ok([Ok(draft.finish(document))].into_iter().chain(loss.map(Err)).collect())
}

fn explain(error: Error) -> anyhow::Error {
    match error {
        Error::Decompress(DecompressError::MemoryLimitExceeded { .. }) => limits::unpacks_too_far(),
        _ => anyhow!("damaged, encrypted or not a PDF file: save it again without a password"),
    }
}

fn string(pdf: &lopdf::Document, dictionary: &Dictionary, key: &str) -> Option<String> {
    let text = decode_text_string(dictionary.get_deref(key.as_bytes(), pdf).ok()?).ok()?;
    Some(text.trim().replace("\r\n", "\n").replace('\r', "\n")).filter(|text| !text.is_empty())
}

/// A PDF has no spaces or lines, only places. The gap between two runs tells which it is.
fn lay_out(runs: &[Run], draft: &mut Draft) {
    let mut last: Option<&Run> = None;
    for run in runs {
        if let Some(last) = last {
            let gap = [run.start[0] - last.end[0], run.start[1] - last.end[1]];
            let along = gap[0] * last.direction[0] + gap[1] * last.direction[1];
            let across = (gap[1] * last.direction[0] - gap[0] * last.direction[1]).abs();
            let size = run.size.max(last.size);
            let resized = size > 1.15 * run.size.min(last.size);
            if across > 0.6 * size {
                draft.break_lines(if across > 1.65 * size || resized { 2 } else { 1 });
            } else if (along > 0.15 * size || along < -size)
                && !draft.text.ends_with(char::is_whitespace)
                && !run.text.starts_with(' ')
            {
                draft.push(" ", None);
            }
        }
        draft.push(&run.text, run.hiding);
        last = Some(run);
    }
}
