//! Figures as text, Markdown, CSV, JSON and SVG.

pub mod plot;
mod table;

pub use table::{Cell, Format, Table, markdown_text, spreadsheet_text};
