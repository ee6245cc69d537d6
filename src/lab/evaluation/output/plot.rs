//! Two kinds of SVG chart. Series differ in shape as well as in colour.

use verirag::text::escape_line;

use crate::lab::evaluation::stats::Estimate;

/// Okabe and Ito's palette, which survives colour blindness.
const COLOURS: [&str; 6] = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#444444"];
/// Outlines around the origin.
const SHAPES: [&str; 4] = [
    "M-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0",
    "M-3.5-3.5h7v7h-7z",
    "M0-5l4.5 8h-9z",
    "M0-5l5 5-5 5-5-5z",
];
const LETTER: f64 = 7.0;
const PLOT_WIDTH: f64 = 440.0;

/// A row for each label, and in it a point with its interval for each series.
pub struct Intervals {
    pub title: String,
    pub axis: String,
    pub series: Vec<String>,
    pub rows: Vec<(String, Vec<Option<Estimate>>)>,
}

/// Percent against percent, with the diagonal on which they are equal.
pub struct Diagonal {
    pub title: String,
    pub x_axis: String,
    pub y_axis: String,
    pub series: Vec<(String, Vec<(f64, Estimate)>)>,
}

impl Intervals {
    pub fn svg(&self) -> String {
        let left = 24.0 + widest(self.rows.iter().map(|(label, _)| label));
        let row_height = 12.0 + 10.0 * self.series.len() as f64;
        let (top, bottom) = (44.0, 44.0 + row_height * self.rows.len() as f64);
        let estimates = self.rows.iter().flat_map(|(_, row)| row.iter().flatten());
        let ticks = ticks(estimates.map(|estimate| estimate.high).fold(0.0, f64::max));
        let x = |value: f64| left + PLOT_WIDTH * value / ticks[ticks.len() - 1];
        let mut svg = Svg::default();
        for (index, (label, row)) in self.rows.iter().enumerate() {
            let start = top + row_height * index as f64;
            if index % 2 == 0 {
                svg.band(8.0, start, left + PLOT_WIDTH, row_height);
            }
            svg.text((left - 10.0, start + row_height / 2.0 + 4.0), "end", label);
            for (series, estimate) in row.iter().enumerate() {
                let Some(estimate) = estimate else { continue };
                let y = start + 11.0 + 10.0 * series as f64;
                svg.line((x(estimate.low), y), (x(estimate.high), y), colour(series));
                svg.marker((x(estimate.value), y), series);
            }
        }
        for &tick in &ticks {
            svg.line((x(tick), top), (x(tick), bottom), "#00000022");
            svg.text((x(tick), bottom + 16.0), "middle", &(tick as f32).to_string());
        }
        svg.text((left + PLOT_WIDTH / 2.0, bottom + 36.0), "middle", &self.axis);
        svg.finish(&self.title, self.series.iter(), left + PLOT_WIDTH, bottom + 48.0)
    }
}

impl Diagonal {
    pub fn svg(&self) -> String {
        let (left, top, side) = (56.0, 62.0, 360.0);
        let at = |x: f64, y: f64| (left + side * x / 100.0, top + side * (1.0 - y / 100.0));
        let mut svg = Svg::default();
        for tick in ticks(100.0) {
            svg.line(at(tick, 0.0), at(tick, 100.0), "#00000022");
            svg.line(at(0.0, tick), at(100.0, tick), "#00000022");
            svg.text(at(tick, -5.0), "middle", &tick.to_string());
            svg.text(at(-2.0, tick - 1.0), "end", &tick.to_string());
        }
        svg.line(at(0.0, 0.0), at(100.0, 100.0), "#999999");
        for (series, (_, points)) in self.series.iter().enumerate() {
            for (x, y) in points {
                svg.line(at(*x, y.low), at(*x, y.high), colour(series));
                svg.marker(at(*x, y.value), series);
            }
        }
        svg.text(at(50.0, -10.5), "middle", &self.x_axis);
        svg.text((12.0, top - 14.0), "start", &self.y_axis);
        let names = self.series.iter().map(|(name, _)| name);
        svg.finish(&self.title, names, left + side, top + side + 50.0)
    }
}

fn colour(series: usize) -> &'static str {
    COLOURS[series % COLOURS.len()]
}

fn widest<'a>(labels: impl Iterator<Item = &'a String>) -> f64 {
    LETTER * labels.map(|label| label.chars().count()).max().unwrap_or(0) as f64
}

/// Round numbers from zero to at least `highest`.
fn ticks(highest: f64) -> Vec<f64> {
    let highest = if highest > 0.0 { highest } else { 1.0 };
    let unit = 10f64.powf((highest / 5.0).log10().floor());
    let steps = [1.0, 2.0, 5.0].map(|factor| factor * unit);
    let step = steps.into_iter().find(|step| step * 5.0 >= highest).unwrap_or(10.0 * unit);
    (0..=(highest / step).ceil() as u32).map(|count| f64::from(count) * step).collect()
}

fn xml(text: &str) -> String {
    html_escape::encode_text(&escape_line(text)).into_owned()
}

#[derive(Default)]
struct Svg(String);

impl Svg {
    fn band(&mut self, x: f64, y: f64, width: f64, height: f64) {
        self.0 += &format!("<path d='M{x} {y}h{width}v{height}H{x}z' fill='#f4f4f4'/>\n");
    }

    fn line(&mut self, (x1, y1): (f64, f64), (x2, y2): (f64, f64), colour: &str) {
        self.0 += &format!("<path d='M{x1:.1} {y1:.1}L{x2:.1} {y2:.1}' stroke='{colour}'/>\n");
    }

    fn marker(&mut self, (x, y): (f64, f64), series: usize) {
        let (shape, fill) = (SHAPES[series % SHAPES.len()], colour(series));
        self.0 +=
            &format!("<path transform='translate({x:.1} {y:.1})' d='{shape}' fill='{fill}'/>\n");
    }

    fn text(&mut self, (x, y): (f64, f64), anchor: &str, text: &str) {
        let text = xml(text);
        self.0 += &format!("<text x='{x:.1}' y='{y:.1}' text-anchor='{anchor}'>{text}</text>\n");
    }

    /// Adds the title, and the legend to the right of the plot.
    fn finish<'a>(
        mut self,
        title: &str,
        series: impl Iterator<Item = &'a String> + Clone,
        right: f64,
        height: f64,
    ) -> String {
        let mut height = height;
        for (index, name) in series.clone().enumerate() {
            let y = 56.0 + 18.0 * index as f64;
            self.marker((right + 28.0, y), index);
            self.text((right + 40.0, y + 4.0), "start", name);
            height = height.max(y + 16.0);
        }
        let width = (right + 56.0 + widest(series)).max(24.0 + 8.5 * title.chars().count() as f64);
        let title = xml(title);
        format!(
            "<svg xmlns='http://www.w3.org/2000/svg' width='{width}' height='{height}' \
             viewBox='0 0 {width} {height}' font-family='sans-serif' font-size='12'>\n\
             <title>{title}</title>\n<rect width='100%' height='100%' fill='white'/>\n\
             <text x='12' y='24' font-size='14' font-weight='bold'>{title}</text>\n{}</svg>\n",
            self.0
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ticks_are_round_and_cover_the_data() {
        assert_eq!(ticks(100.0), [0.0, 20.0, 40.0, 60.0, 80.0, 100.0]);
        assert_eq!(ticks(11.5), [0.0, 5.0, 10.0, 15.0]);
        assert_eq!(ticks(0.0).last(), Some(&1.0));
    }

    #[test]
    fn a_label_cannot_add_markup() {
        let label = "</text><script>".to_owned();
        let rows = vec![(label.clone(), vec![None])];
        let plot =
            Intervals { title: label.clone(), axis: label.clone(), series: vec![label], rows };
        assert!(!plot.svg().contains("<script"));
    }
}
