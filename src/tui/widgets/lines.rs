//! The one place where text is measured, cut and wrapped: by grapheme and by terminal cell.

use std::borrow::Cow;

use ratatui::{buffer::CellWidth, layout::Alignment, style::Style};
use unicode_segmentation::UnicodeSegmentation;

use super::{Line, Span};
use crate::tui::Theme;

#[derive(Clone, Copy)]
struct Glyph<'a> {
    text: &'a str,
    style: Style,
    width: usize,
}

fn glyphs(line: &Line) -> impl DoubleEndedIterator<Item = Glyph<'_>> {
    line.spans.iter().flat_map(|span| {
        let style = line.style.patch(span.style);
        span.content.graphemes(true).map(move |text| {
            let width = if text.contains(char::is_control) { 0 } else { text.cell_width().into() };
            Glyph { text, style, width }
        })
    })
}

fn join<'a>(glyphs: impl IntoIterator<Item = &'a Glyph<'a>>) -> Line {
    let mut line = Line::default();
    for glyph in glyphs {
        match line.spans.last_mut() {
            Some(last) if last.style == glyph.style => last.content.to_mut().push_str(glyph.text),
            _ => line.spans.push(span(glyph.text.to_owned(), glyph.style)),
        }
    }
    line
}

/// As many glyphs as fit in `room` cells.
fn take<'a>(glyphs: impl Iterator<Item = Glyph<'a>>, mut room: usize) -> Vec<Glyph<'a>> {
    glyphs
        .map_while(|glyph| {
            room = room.checked_sub(glyph.width)?;
            Some(glyph)
        })
        .collect()
}

pub fn span(text: impl Into<Cow<'static, str>>, style: Style) -> Span {
    Span::styled(text, style)
}

pub fn width(line: &Line) -> usize {
    let of = |span: &Span| match span.content.is_ascii() {
        true => span.content.len(),
        false => glyphs(&span.clone().into()).map(|glyph| glyph.width).sum(),
    };
    line.spans.iter().map(of).sum()
}

/// The line, cut at its end with `…` if it is wider than `room`.
pub fn fit(line: impl Into<Line>, room: usize) -> Line {
    let line = line.into();
    if width(&line) <= room {
        return line;
    }
    let mut kept = take(glyphs(&line), room.saturating_sub(1));
    let style = kept.last().map_or(line.style, |glyph| glyph.style);
    kept.extend((room > 0).then_some(Glyph { text: "…", style, width: 1 }));
    join(&kept)
}

/// The line, cut at its start: for text whose end says the most.
pub fn fit_left(line: impl Into<Line>, room: usize) -> Line {
    let line = line.into();
    if width(&line) <= room {
        return line;
    }
    let mut kept = take(glyphs(&line).rev(), room.saturating_sub(1));
    let style = kept.last().map_or(line.style, |glyph| glyph.style);
    kept.extend((room > 0).then_some(Glyph { text: "…", style, width: 1 }));
    join(kept.iter().rev())
}

/// A path in `room` cells. Outer folders go first, and then the end of the name, but not
/// a line number after it.
pub fn fit_path(line: impl Into<Line>, room: usize) -> Line {
    let line = line.into();
    if width(&line) <= room {
        return line;
    }
    let all: Vec<Glyph> = glyphs(&line).collect();
    let cells = |glyphs: &[Glyph]| glyphs.iter().map(|glyph| glyph.width).sum::<usize>();
    let slashes: Vec<usize> = (0..all.len()).filter(|&at| all[at].text == "/").collect();
    let name = slashes.last().copied().unwrap_or(0);
    let leaves_enough = |&from: &usize| cells(&all[from..name]) <= room / 2;
    let from = [0].into_iter().chain(slashes).find(leaves_enough).unwrap_or(name);
    let is_place =
        |glyph: &&Glyph| glyph.text.contains(|c: char| c.is_ascii_digit() || "-:".contains(c));
    let place = all.len() - all[name..].iter().rev().take_while(is_place).count();
    let place = if all.get(place).is_some_and(|it| it.text == ":") && room > 16 {
        place
    } else {
        all.len()
    };
    let mut rest = join(&all[from..place]);
    rest.spans.splice(..0, (from > 0).then(|| span("…", all[from].style)));
    let mut line = fit(rest, room.saturating_sub(cells(&all[place..])));
    line.extend(join(&all[place..]));
    line
}

/// The line at exactly `room` cells, aligned as it asks.
pub fn pad(line: impl Into<Line>, room: usize) -> Line {
    let line = line.into();
    let alignment = line.alignment;
    let Line { style, spans, .. } = fit(line, room);
    let mut line: Line = spans.into_iter().map(|s| span(s.content, style.patch(s.style))).collect();
    let spare = room.saturating_sub(width(&line));
    let before = match alignment {
        Some(Alignment::Right) => spare,
        Some(Alignment::Center) => spare / 2,
        _ => 0,
    };
    line.spans.insert(0, " ".repeat(before).into());
    line.spans.push(" ".repeat(spare - before).into());
    line
}

/// Breaks at line breaks, between words and between wide characters; inside a word only when
/// it is longer than a row. Nothing is dropped but the spaces at a break.
pub fn wrap(line: impl Into<Line>, room: usize) -> Vec<Line> {
    let line = line.into();
    if width(&line) <= room && !line.spans.iter().any(|span| span.content.contains('\n')) {
        return vec![line];
    }
    let mut rows = Vec::new();
    for mut rest in glyphs(&line).collect::<Vec<_>>().split(|glyph| glyph.text == "\n") {
        loop {
            let fits = take(rest.iter().copied(), room).len().max(1);
            if fits >= rest.len() {
                rows.push(join(rest));
                break;
            }
            let can_break = |&at: &usize| {
                rest[at].text == " " || rest[at - 1].text == " " || is_wide(&rest[at - 1])
            };
            let in_path = || (1..=fits).rfind(|&at| matches!(rest[at - 1].text, "/" | "-"));
            let (row, next) =
                rest.split_at((1..=fits).rfind(can_break).or_else(in_path).unwrap_or(fits));
            let spaces = row.iter().rev().take_while(|glyph| glyph.text == " ").count();
            rows.push(join(&row[..row.len() - spaces]));
            rest = &next[next.iter().take_while(|glyph| glyph.text == " ").count()..];
            if rest.is_empty() {
                break;
            }
        }
    }
    rows.iter_mut().for_each(|row| row.alignment = line.alignment);
    rows
}

/// An ideograph or emoji, unlike a cluster of narrow letters such as a Devanagari conjunct.
fn is_wide(glyph: &Glyph) -> bool {
    glyph.text.chars().next().and_then(unicode_width::UnicodeWidthChar::width) == Some(2)
}

/// `body` wrapped to the right of `label`.
pub fn hanging(label: impl Into<Line>, body: impl Into<Line>, room: usize) -> Vec<Line> {
    let label = label.into();
    let indent = width(&label);
    let rows = wrap(body, room.saturating_sub(indent).max(8));
    let beside = |(index, row): (usize, Line)| {
        let mut line = pad(if index == 0 { label.clone() } else { Line::default() }, indent);
        line.extend(row.spans.into_iter().map(|s| span(s.content, row.style.patch(s.style))));
        line
    };
    rows.into_iter().enumerate().map(beside).collect()
}

/// A value in 0..=1 as a bar of `cells`, to the half cell. Thick against thin needs no colour.
pub fn bar(value: f32, cells: usize, style: Style, theme: &Theme) -> Line {
    let halves = (value.clamp(0.0, 1.0) * 2.0 * cells as f32).round() as usize;
    let filled = "━".repeat(halves / 2) + &"╸".repeat(halves % 2);
    Line::from(vec![span(filled, style), span("─".repeat(cells - halves.div_ceil(2)), theme.track)])
}

/// Two decimals, with neither a leading zero nor a sign on zero: `.33`, `1.0`, `-.50`.
pub fn fraction(value: f32) -> String {
    let sign = if value <= -0.005 { "-" } else { "" };
    match format!("{:.2}", value.abs()).strip_prefix('0') {
        Some(digits) => format!("{sign}{digits}"),
        None => format!("{sign}{:.1}", value.abs()),
    }
}

/// `1 passage`, `3 passages`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// Passage indexes as the screen numbers them: `#1 #3`.
pub fn numbers(passages: &[usize]) -> String {
    passages.iter().map(|index| format!("#{}", index + 1)).collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use verirag::text::escape;

    use super::*;

    fn rows(text: &str, room: usize) -> Vec<String> {
        wrap(span(text.to_owned(), Style::new()), room).iter().map(Line::to_string).collect()
    }

    #[test]
    fn wrapping_follows_words_ideographs_and_clusters() {
        assert_eq!(rows("one two three\n\nfour", 7), ["one two", "three", "", "four"]);
        assert_eq!(rows("退款期限为三十天", 7), ["退款期", "限为三", "十天"]);
        assert_eq!(rows("नमस्ते नमस्ते", 7), ["नमस्ते", "नमस्ते"]);
        assert_eq!(rows("https://example.com/x", 10), ["https://", "example.co", "m/x"]);
    }

    #[test]
    fn cutting_counts_cells() {
        assert_eq!(fit("退款期限", 6).to_string(), "退款…");
        assert_eq!(fit_left("wiki/returns.md", 8).to_string(), "…urns.md");
        assert_eq!(fit_path("wiki/returns-desk.md", 14).to_string(), "wiki/returns-…");
        assert_eq!(fit_path("srv/docs/hr/leave-policy.md", 14).to_string(), "…/hr/leave-po…");
        assert_eq!(fit_path("wiki/returns-desk.md:3-5", 18).to_string(), "wiki/returns-…:3-5");
        assert_eq!(pad("退款期限", 6).to_string(), "退款… ");
        assert_eq!([0.333, 0.999, -0.5, -0.001].map(fraction), [".33", "1.0", "-.50", ".00"]);
    }

    #[test]
    fn wrapping_hides_nothing() {
        let mut rng = fastrand::Rng::with_seed(2);
        let pieces = ["a", "word", " ", "  ", "\n", "退", "स्ते", "👩‍👩‍👧", "\x1b", "\u{200B}", "é"];
        for _ in 0..300 {
            let text = escape(&(0..30).map(|_| *rng.choice(&pieces).unwrap()).collect::<String>());
            let room = rng.usize(2..20);
            let wrapped = wrap(span(text.clone(), Style::new()), room);
            assert!(wrapped.iter().all(|row| width(row) <= room), "{text:?} in {room}");
            let ink = |text: &str| text.split_whitespace().collect::<String>();
            assert_eq!(ink(&rows(&text, room).concat()), ink(&text));
        }
    }
}
