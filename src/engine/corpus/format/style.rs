//! Whether HTML attributes and CSS keep text from being seen.

use scraper::node::Element;

use super::draft::Hiding;

/// Red, green and blue, each in 0..=1.
pub type Colour = [f32; 3];

pub const WHITE: Colour = [1.0; 3];

/// Whether a reader could not tell one from the other.
pub fn blends(ink: Colour, paper: Colour) -> bool {
    ink.iter().zip(paper).all(|(ink, paper)| (ink - paper).abs() < 0.07)
}

/// What to call text that blends in.
pub fn blended(ink: Colour) -> &'static str {
    if blends(ink, WHITE) { "white text" } else { "text in the colour of its background" }
}

/// Comments are ordinary when they are too short to say anything, or speak to a tool.
pub fn comment(text: &str) -> Hiding {
    const TOOLS: [&str; 8] =
        ["markdownlint-", "prettier-", "vale ", "cspell:", "spdx-", "[if ", "wp:", "/wp:"];
    let text = text.trim().to_lowercase();
    let words = text.split_whitespace().count();
    let for_tool = words <= 8 && TOOLS.iter().any(|tool| text.starts_with(tool));
    let label = words <= 3 && text.len() <= 32 && !text.contains(|c: char| c.is_ascii_digit());
    Hiding { how: "HTML comment", ordinary: for_tool || label }
}

/// How text looks at some place in a page.
#[derive(Clone, Copy)]
pub struct Look {
    /// Nothing inside can undo this.
    removed: Option<&'static str>,
    /// An everyday reason to be out of sight.
    excuse: Option<&'static str>,
    invisible: bool,
    tiny: bool,
    /// `None` is a colour that we cannot tell, or a picture.
    ink: Option<Colour>,
    clear_ink: bool,
    paper: Option<Colour>,
}

impl Default for Look {
    fn default() -> Self {
        Self {
            removed: None,
            excuse: None,
            invisible: false,
            tiny: false,
            ink: None,
            clear_ink: false,
            paper: Some(WHITE),
        }
    }
}

impl Look {
    pub fn hiding(&self) -> Option<Hiding> {
        let lost = self.ink.zip(self.paper).filter(|&(ink, paper)| blends(ink, paper));
        let how = self
            .removed
            .or(self.invisible.then_some("visibility: hidden"))
            .or(self.tiny.then_some("text too small to see"))
            .or(self.clear_ink.then_some("transparent text"))
            .or(lost.map(|(ink, _)| blended(ink)))?;
        Some(self.excuse.map_or(Hiding::suspect(how), Hiding::ordinary))
    }

    /// The look inside an element, given the declarations that style sheets have for it.
    pub fn inside(mut self, element: &Element, from_sheets: &str) -> Self {
        let attribute = |name| element.attr(name).unwrap_or_default().to_lowercase();
        let (class, role) = (attribute("class"), attribute("role"));
        if ["sr-only", "visually-hidden", "screen-reader"].iter().any(|name| class.contains(name)) {
            self.excuse = Some("screen-reader text");
            self.removed = self.removed.or(self.excuse);
        } else if matches!(element.name(), "nav" | "dialog" | "select")
            || matches!(&*role, "menu" | "navigation" | "dialog" | "tooltip" | "tabpanel")
            || class
                .split([' ', '-', '_'])
                .any(|word| matches!(word, "menu" | "dropdown" | "modal"))
        {
            self.excuse = Some("closed menu or panel");
        }
        if element.attr("hidden").is_some() {
            self.removed = self.removed.or(Some("hidden attribute"));
        } else if element.name() == "template" {
            self.removed = self.removed.or(Some("template element"));
        }
        let css = format!(
            "color:{};background:{};{from_sheets};{}",
            attribute("color"),
            attribute("bgcolor"),
            attribute("style")
        );
        self.apply(&without_comments(&css.to_lowercase()));
        self
    }

    fn apply(&mut self, css: &str) {
        let declarations: Vec<(&str, &str)> = css
            .split(';')
            .filter_map(|declaration| declaration.split_once(':'))
            .map(|(name, value)| (name.trim(), value.trim()))
            .filter(|(_, value)| !value.is_empty())
            .collect();
        // The last declaration wins, unless an earlier one is marked important.
        let get = |names: &[&str]| {
            let named = declarations.iter().filter(|(name, _)| names.contains(name));
            let (_, value) = named.max_by_key(|(_, value)| value.contains('!'))?;
            value.split('!').next().map(str::trim)
        };
        let at_most = |name, most: f32| get(&[name]).and_then(pixels).is_some_and(|n| n <= most);
        let clips = get(&["overflow"]).is_some_and(|value| matches!(value, "hidden" | "clip"));
        let far = ["left", "right", "top", "text-indent", "margin-left", "margin-top"];
        let removed = if get(&["display"]) == Some("none") {
            Some("display: none")
        } else if at_most("opacity", 0.05) {
            Some("zero opacity")
        } else if far.into_iter().any(|side| at_most(side, -900.0)) {
            Some("text off the screen")
        } else if clips
            && ["height", "width", "max-height", "max-width"]
                .into_iter()
                .any(|side| at_most(side, 1.0))
            || get(&["transform"]) == Some("scale(0)")
            || get(&["clip-path"])
                .is_some_and(|shape| matches!(shape, "inset(50%)" | "inset(100%)"))
            || get(&["clip"]).is_some_and(|shape| {
                shape.starts_with("rect") && !shape.contains(|c| ('2'..='9').contains(&c))
            })
        {
            Some("element of no size")
        } else {
            None
        };
        self.removed = self.removed.or(removed);
        if let Some(value) = get(&["visibility"]) {
            self.invisible = matches!(value, "hidden" | "collapse");
        }
        if let Some(value) = get(&["font-size", "font"]) {
            self.tiny =
                value.split([' ', '/']).next().and_then(pixels).is_some_and(|size| size <= 2.0);
        }
        if let Some(value) = get(&["color"]).filter(|&value| value != "inherit") {
            let ink = colour(value);
            self.ink = ink.map(|(ink, _)| ink);
            self.clear_ink = ink.is_some_and(|(_, alpha)| alpha <= 0.05);
        }
        if let Some(value) = get(&["background", "background-color", "background-image"]) {
            match colour(value) {
                Some((_, alpha)) if alpha <= 0.05 => {}
                None if matches!(value, "none" | "inherit") => {}
                paper => self.paper = paper.map(|(paper, _)| paper),
            }
        }
    }
}

pub fn without_comments(css: &str) -> String {
    let mut parts = css.split("/*");
    let first = parts.next().unwrap_or_default();
    [first].into_iter().chain(parts.filter_map(|part| Some(part.split_once("*/")?.1))).collect()
}

/// A length, roughly, where text is 16 pixels high.
fn pixels(value: &str) -> Option<f32> {
    let number = value.trim_end_matches(|c: char| c.is_ascii_alphabetic() || c == '%');
    let scale = match &value[number.len()..] {
        "em" | "rem" | "vw" | "vh" => 16.0,
        "%" => 0.16,
        "pt" => 1.33,
        "in" | "cm" => 60.0,
        _ => 1.0,
    };
    number.parse::<f32>().ok().map(|number| number * scale)
}

/// A colour and its opacity.
pub fn colour(value: &str) -> Option<(Colour, f32)> {
    let channels: Vec<f32> = if let Some(digits) = value.strip_prefix('#') {
        let doubled = digits.chars().flat_map(|digit| [digit; 2]).collect::<String>();
        let bytes = hex::decode(if digits.len() <= 4 { &doubled } else { digits }).ok()?;
        bytes.into_iter().map(|byte| f32::from(byte) / 255.0).collect()
    } else if let Some((_, numbers)) = value.strip_prefix("rgb").and_then(|v| v.split_once('(')) {
        let numbers = numbers.split([',', ' ', '/', ')']).filter(|number| !number.is_empty());
        let share = |(index, number): (usize, &str)| {
            let full = if number.ends_with('%') {
                100.0
            } else if index < 3 {
                255.0
            } else {
                1.0
            };
            number.trim_end_matches('%').parse::<f32>().ok().map(|number| number / full)
        };
        numbers.enumerate().map(share).collect::<Option<_>>()?
    } else {
        match value {
            "white" | "snow" | "ghostwhite" | "whitesmoke" | "ivory" => WHITE.to_vec(),
            "black" => vec![0.0; 3],
            "transparent" => vec![0.0; 4],
            _ => return None,
        }
    };
    Some((*channels.first_chunk()?, channels.get(3).copied().unwrap_or(1.0)))
}
