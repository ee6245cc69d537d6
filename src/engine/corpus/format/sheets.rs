//! The rules of a page's own style sheets. Linked sheets are never fetched.

use std::collections::HashMap;

use scraper::{ElementRef, Html, Selector};

use super::style::without_comments;

/// Bounds the matching that one element can cause.
const RULES_FOR_A_NAME: usize = 256;

struct Rule {
    selector: Selector,
    declarations: String,
    /// Ids, classes and place in the page: the greatest wins.
    precedence: (usize, usize, usize),
}

/// Rules by the class or id that their element must have; under "" if there is none.
#[derive(Default)]
pub struct Sheets(HashMap<String, Vec<Rule>>);

impl Sheets {
    pub fn of(page: &Html) -> Self {
        let elements = page.root_element().descendent_elements();
        let on_screen = |style: &ElementRef| {
            style.value().name() == "style" && style.attr("media") != Some("print")
        };
        let css = without_comments(
            &elements.filter(on_screen).flat_map(|style| style.text()).collect::<String>(),
        );
        let mut sheets = Self::default();
        // What stands before each open brace, and whether it holds on every screen.
        let mut open: Vec<(&str, bool)> = Vec::new();
        for (place, piece) in css.split_inclusive(['{', '}']).enumerate() {
            if let Some(head) = piece.strip_suffix('{') {
                let head = head.rsplit(';').next().unwrap_or(head).trim();
                let always = !head.starts_with('@')
                    || head.starts_with("@layer")
                    || matches!(head.trim_start_matches("@media").trim(), "screen" | "all");
                open.push((head, always && open.last().is_none_or(|&(_, outer)| outer)));
            } else if let Some((selectors, true)) = open.pop() {
                selectors
                    .split(',')
                    .for_each(|one| sheets.add(one.trim(), piece.trim_end_matches('}'), place));
            }
        }
        sheets
    }

    fn add(&mut self, text: &str, declarations: &str, place: usize) {
        // Parsing a selector recurses on its brackets.
        let Some(Ok(selector)) = (text.len() < 256).then(|| Selector::parse(text)) else { return };
        let subject = Some(text).filter(|text| !text.contains(['[', ':', '\\']));
        let last = subject.and_then(|text| text.rsplit([' ', '>', '+', '~']).next());
        let name = last.and_then(|last| last.rsplit_once(['.', '#'])).map_or("", |(_, name)| name);
        let precedence = (text.matches('#').count(), text.matches(['.', '[']).count(), place);
        let rules = self.0.entry(name.to_owned()).or_default();
        if rules.len() < RULES_FOR_A_NAME {
            rules.push(Rule {
                selector,
                declarations: declarations.chars().take(2048).collect(),
                precedence,
            });
        }
    }

    /// What applies to the element, weakest first.
    pub fn declarations(&self, element: ElementRef) -> String {
        let names = element.value().classes().chain(element.value().id()).chain([""]);
        let candidates = names.filter_map(|name| self.0.get(name)).flatten();
        let mut rules: Vec<&Rule> =
            candidates.filter(|rule| rule.selector.matches(&element)).collect();
        rules.sort_by_key(|rule| rule.precedence);
        rules.iter().flat_map(|rule| [&rule.declarations, ";"]).collect()
    }
}
