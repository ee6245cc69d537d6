//! Findings for people to read: in a terminal, a ticket or a browser, or as a graph.

mod html;
mod markdown;
mod markup;
mod picture;
pub mod sarif;
mod statements;
mod terminal;
mod wording;

use std::path::Path;

pub use terminal::{Color, Terminal};

use crate::{
    case::{Case, Note, Verification, json_line},
    provenance::Provenance,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// One self-contained page
    Html,
    /// Markdown, for a ticket
    Md,
    /// Plain text
    Text,
    /// The provenance graph as node-link JSON
    Json,
    /// The provenance graph for Gephi, yEd and NetworkX
    Graphml,
    /// The provenance graph for Graphviz
    Dot,
}

impl Format {
    pub const ALL: [Self; 6] =
        [Self::Html, Self::Md, Self::Text, Self::Json, Self::Graphml, Self::Dot];

    pub fn extension(self) -> &'static str {
        match self {
            Self::Html => "html",
            Self::Md => "md",
            Self::Text => "txt",
            Self::Json => "json",
            Self::Graphml => "graphml",
            Self::Dot => "dot",
        }
    }

    pub fn of_path(path: &Path) -> Option<Self> {
        let extension = path.extension()?;
        Self::ALL.into_iter().find(|format| extension.eq_ignore_ascii_case(format.extension()))
    }
}

/// The sweep and the quarantine list as they stand when a report is written, and so no part of the
/// signed case. It is masked, and safe for a terminal.
#[derive(Clone, Debug, Default)]
pub struct CleanUp {
    /// Each with its title, and its rows as a name and a few words.
    pub(crate) sections: Vec<(&'static str, Vec<(String, String)>)>,
}

impl Case {
    /// The case masked, for showing one that was saved unmasked.
    pub fn for_showing(self) -> Self {
        let notes = self.notes.clone();
        if self.masked { self } else { self.annotated(notes) }
    }

    /// The report shows what the case holds. `checked` is its verification, if it is from a file.
    pub fn report(&self, format: Format, checked: Option<&Verification>) -> String {
        self.report_with(format, checked, &CleanUp::default())
    }

    /// [`Self::report`], with what was done about the finding. The graphs leave that out.
    pub fn report_with(
        &self,
        format: Format,
        checked: Option<&Verification>,
        clean_up: &CleanUp,
    ) -> String {
        let graph = || Provenance::of(&self.findings);
        match format {
            Format::Html => html::page(self, checked, clean_up),
            Format::Md => markdown::ticket(self, checked, clean_up),
            Format::Text => Terminal { width: 100, color: false }.case(self, checked, clean_up),
            Format::Json => json_line(&graph().to_json()) + "\n",
            Format::Graphml => graph().to_graphml(),
            Format::Dot => graph().to_dot(),
        }
    }
}

impl Note {
    fn byline(&self) -> String {
        format!("{}, {}", self.stamp.author.line(), wording::time(self.stamp.time))
    }
}
