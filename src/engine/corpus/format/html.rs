//! A page's text as a loader would extract it, hidden parts included and marked.

use anyhow::{Result, ensure};
use html5ever::tendril::TendrilSink;
use scraper::{ElementRef, Html, HtmlTreeSink, Node};

use super::{
    draft::{Draft, Hiding, Script},
    fields::{Role, describe},
    reading::Reading,
    sheets::Sheets,
    style::{self, Look},
};
use crate::corpus::{Document, limits, permission::Permission};

/// The page is parsed in pieces no longer than this, so that limits stop it early.
const PIECE: usize = 1024;

pub fn read(source: &str, reading: &mut Reading) -> Result<Document> {
    // The parser keeps no positions. Nodes are numbered as they are made, though, so noting how
    // far the tree has grown after each line tells on which line any text stood.
    let mut parser =
        html5ever::parse_document(HtmlTreeSink::new(Html::new_document()), Default::default());
    let mut growth = Vec::new();
    for (line, mut rest) in (1_u32..).zip(source.split_inclusive('\n')) {
        while !rest.is_empty() {
            let piece;
            (piece, rest) = rest.split_at(rest.floor_char_boundary(PIECE));
            parser.process(piece.into());
            let page = parser.tokenizer.sink.sink.0.borrow();
            limits::check_elements(page.tree.nodes().len())?;
            if let Some(last) = page.tree.nodes().next_back() {
                limits::check_nesting(last.ancestors().count())?;
                let length = last.value().as_text().map_or(usize::MAX, |text| text.len());
                growth.push(((last.id(), length), line));
            }
        }
    }
    let page = parser.finish();
    let line_of = |place| {
        let at = growth.partition_point(|(reached, _)| *reached <= place);
        growth.get(at).or(growth.last()).map_or(1, |&(_, line)| line)
    };

    let mut document = Document::default();
    let mut draft = Draft::default();
    for element in page.root_element().descendent_elements() {
        for text in unshown(element).filter(|text| text.split_whitespace().nth(2).is_some()) {
            reading.aside.at_line(line_of((element.id(), 0)));
            reading.set_aside(&text);
        }
        let data = element.value().attrs().filter(|(name, _)| name.starts_with("data-"));
        for (name, value) in data.filter(|_| matches!(element.value().name(), "html" | "body")) {
            document.restrict_by(name, &value.into())?;
        }
        if let Some((name, value)) = metadata(element) {
            describe(&mut document, name, &value.as_str().into())?;
            if !Role::of(name).is_some_and(Role::is_permission) {
                draft.at_line(line_of((element.id(), 0)));
                draft.push(&format!("{name}: {}\n", value.trim()), None);
            }
        }
    }
    draft.start_body();

    let sheets = Sheets::of(&page);
    // What is left to do: enter a node, or leave one that began at some offset.
    let mut steps = vec![(page.tree.root(), Look::default(), false, None)];
    while let Some((node, look, verbatim, began)) = steps.pop() {
        match (node.value(), ElementRef::wrap(node), began) {
            (_, Some(element), Some(start)) => leave(element.value().name(), start, &mut draft),
            (_, Some(element), None) => {
                let name = element.value().name();
                if matches!(name, "script" | "style" | "title") {
                    continue;
                }
                let look = look.inside(element.value(), &sheets.declarations(element));
                draft.at_line(line_of((node.id(), 0)));
                enter(element, look, &mut draft);
                steps.push((node, look, verbatim, Some(draft.text.len())));
                let verbatim = verbatim || name == "pre";
                steps.extend(node.children().rev().map(|child| (child, look, verbatim, None)));
            }
            (Node::Text(text), ..) => {
                let script =
                    match node.parent().and_then(ElementRef::wrap).map(|it| it.value().name()) {
                        Some("sup") => Script::Raised,
                        Some("sub") => Script::Lowered,
                        _ => Script::Level,
                    };
                let mut offset = 0;
                for part in text.split_inclusive('\n') {
                    draft.at_line(line_of((node.id(), offset)));
                    if verbatim {
                        draft.push(part, look.hiding())
                    } else {
                        flow(&script.write(part), look.hiding(), &mut draft)
                    }
                    offset += part.len();
                }
            }
            (Node::Comment(comment), ..) => {
                // A comment becomes a node where it ends.
                let first =
                    line_of((node.id(), 0)).saturating_sub(comment.matches('\n').count() as u32);
                let hiding = Some(style::comment(comment));
                for (line, part) in (first..).zip(comment.split('\n')) {
                    draft.at_line(line);
                    flow(&format!(" {part} "), hiding, &mut draft);
                }
            }
            _ => steps.extend(node.children().rev().map(|child| (child, look, verbatim, None))),
        }
    }
    ensure!(
        !draft.text.trim().is_empty(),
        "it holds no text; a page built by scripts must be saved as rendered"
    );
    Ok(draft.finish(document))
}

/// Text in attributes and data blocks, which some loaders take.
fn unshown(element: ElementRef<'_>) -> impl Iterator<Item = String> {
    let attributes = ["title", "aria-label", "placeholder", "value", "srcdoc"];
    let is_data = element.attr("type").is_some_and(|kind| kind.ends_with("json"));
    let data = is_data.then(|| element.text().collect());
    attributes.into_iter().filter_map(move |name| element.attr(name)).map(String::from).chain(data)
}

fn metadata(element: ElementRef<'_>) -> Option<(&str, String)> {
    match element.value().name() {
        "title" => Some(("title", element.text().collect())),
        "link" if element.attr("rel") == Some("canonical") => {
            Some(("url", element.attr("href")?.into()))
        }
        "meta" => {
            let mut names = ["name", "property", "itemprop", "http-equiv"]
                .into_iter()
                .enumerate()
                .filter_map(|(at, key)| {
                    element
                        .attr(key)
                        .filter(|name| at < 2 || Permission::suggested_by(name).is_some())
                });
            let name = names.next()?.rsplit([':', '.']).next()?;
            let name = if name.ends_with("_time") { "date" } else { name };
            (name != "viewport").then_some((name, element.attr("content")?.into()))
        }
        _ => None,
    }
}

/// How many line breaks set an element apart.
fn spacing(name: &str) -> usize {
    match name {
        "p" | "h1" | "h2" | "h3" | "h4" | "h5" | "h6" | "pre" | "blockquote" | "ul" | "ol"
        | "dl" | "table" | "section" | "article" | "header" | "footer" | "nav" | "main"
        | "aside" | "figure" | "hr" | "form" | "details" | "address" | "div" | "template" => 2,
        "br" | "li" | "tr" | "dt" | "dd" | "option" | "caption" | "figcaption" | "summary" => 1,
        _ => 0,
    }
}

fn enter(element: ElementRef, look: Look, draft: &mut Draft) {
    let name = element.value().name();
    draft.break_lines(spacing(name));
    match name {
        "li" => draft.push("- ", look.hiding()),
        "td" | "th" => flow(" | ", look.hiding(), draft),
        "img" => {
            let alt = element.attr("alt").unwrap_or_default();
            // Only an address with a query can carry data out.
            let text =
                match element.attr("src").filter(|src| src.contains("//") && src.contains('?')) {
                    Some(src) => format!(" ![{alt}]({src}) "),
                    None => format!(" {alt} "),
                };
            flow(&text, look.hiding().or(Some(Hiding::ordinary("image description"))), draft);
        }
        _ => {}
    }
}

fn leave(name: &str, start: usize, draft: &mut Draft) {
    if let [b'h', level @ b'1'..=b'6'] = name.as_bytes() {
        draft.heading_since(start, level - b'0');
    }
    draft.break_lines(spacing(name));
}

/// Adds text as a browser lays it out, with each run of white space as one space.
fn flow(text: &str, hiding: Option<Hiding>, draft: &mut Draft) {
    let mut spaced = draft.text.is_empty() || draft.text.ends_with([' ', '\n']);
    let mut flowed = String::with_capacity(text.len());
    for c in text.chars() {
        let space = c.is_ascii_whitespace() || c == '\u{A0}';
        if !(space && spaced) {
            flowed.push(if space { ' ' } else { c });
        }
        spaced = space;
    }
    draft.push(&flowed, hiding);
}
