//! Follows a page's drawing instructions far enough to tell where its text is and whether it shows.

use std::{collections::HashMap, rc::Rc};

use anyhow::{Result, ensure};
use lopdf::{Dictionary, Document, Object, ObjectId, Stream, content::Content};

use super::{
    explain,
    font::Font,
    geometry::{Area, Matrix, Point, numbers},
};
use crate::corpus::{
    format::{
        draft::Hiding,
        style::{self, Colour, WHITE, blends},
    },
    limits,
};

const INVISIBLE: &str = "invisible text";
const DEEPEST_FORM: usize = 32;
/// How many runs or shapes back to look for what lies under or over a text.
const LOOK_BACK: usize = 4096;

/// Text that was drawn in one go.
pub struct Run {
    pub text: String,
    pub start: Point,
    pub end: Point,
    /// Of unit length, along the line.
    pub direction: Point,
    pub size: f32,
    pub hiding: Option<Hiding>,
    middle: Point,
}

#[derive(Default)]
pub struct Page {
    pub runs: Vec<Run>,
    /// Some of its text could not be read.
    pub spoiled: bool,
    /// Filled shapes in order. Pictures and patterns have no one colour.
    backdrops: Vec<(Area, Option<Colour>)>,
    has_picture: bool,
}

#[derive(Clone)]
struct State<'a> {
    matrix: Matrix,
    clip: Area,
    /// Whether a filled rectangle hides all that is under it.
    opaque: bool,
    fill: Option<Colour>,
    /// Whether colours are given as grey, RGB or CMYK, not as tints or table entries.
    plain_colours: bool,
    alpha: f32,
    font: Option<Rc<Font<'a>>>,
    size: f32,
    spacing: [f32; 2],
    stretch: f32,
    leading: f32,
    mode: u8,
    line: Matrix,
    pen: Matrix,
}

pub struct Painter<'a> {
    pdf: &'a Document,
    fonts: HashMap<*const Dictionary, Rc<Font<'a>>>,
    /// A form counts each time that it is drawn.
    unpacked: u64,
    page: Page,
}

impl<'a> Painter<'a> {
    pub fn new(pdf: &'a Document) -> Self {
        Self { pdf, fonts: HashMap::new(), unpacked: 0, page: Page::default() }
    }

    pub fn paint(&mut self, id: ObjectId) -> Result<Page> {
        let pdf = self.pdf;
        let parent =
            |node: &&'a Dictionary| node.get_deref(b"Parent", pdf).and_then(Object::as_dict).ok();
        let inherited = |key: &[u8]| {
            let mut nodes = std::iter::successors(pdf.get_dictionary(id).ok(), parent).take(64);
            nodes.find_map(|node| node.get_deref(key, pdf).ok())
        };
        let edges = inherited(b"CropBox")
            .or(inherited(b"MediaBox"))
            .and_then(|edges| edges.as_array().ok());
        let clip = match edges.map(|edges| numbers(edges)).as_deref() {
            Some(&[left, bottom, right, top]) => Area::around(&[[left, bottom], [right, top]]),
            _ => Area::EVERYWHERE,
        };
        let state = State {
            matrix: Matrix::IDENTITY,
            clip,
            opaque: true,
            fill: Some([0.0; 3]),
            plain_colours: true,
            alpha: 1.0,
            font: None,
            size: 0.0,
            spacing: [0.0; 2],
            stretch: 1.0,
            leading: 0.0,
            mode: 0,
            line: Matrix::IDENTITY,
            pen: Matrix::IDENTITY,
        };
        let content = pdf.get_page_content_with_limit(id, self.room()).map_err(explain)?;
        self.run(
            &content,
            inherited(b"Resources").and_then(|found| found.as_dict().ok()),
            state,
            0,
        )?;

        let mut page = std::mem::take(&mut self.page);
        if page.has_picture
            && page.runs.iter().all(|run| run.hiding.is_some_and(|hiding| hiding.how == INVISIBLE))
        {
            page.runs.iter_mut().for_each(|run| run.hiding = Some(Hiding::ordinary("OCR layer")));
        }
        Ok(page)
    }

    fn room(&self) -> usize {
        limits::UNPACKED_BYTES.saturating_sub(self.unpacked) as usize
    }

    fn run(
        &mut self,
        content: &[u8],
        resources: Option<&'a Dictionary>,
        mut state: State<'a>,
        depth: usize,
    ) -> Result<()> {
        ensure!(depth <= DEEPEST_FORM, "its forms nest deeper than the limit of {DEEPEST_FORM}");
        self.unpacked += content.len().max(1024) as u64;
        limits::check_unpacked(self.unpacked)?;
        let pdf = self.pdf;
        let (mut saved, mut path, mut rectangles) = (Vec::new(), Vec::new(), 0);
        for operation in Content::decode_iter(content) {
            let Ok(operation) = operation else {
                self.page.spoiled = true;
                break;
            };
            let operands = &operation.operands;
            let resource = |kind: &[u8]| {
                let named = resources?.get_deref(kind, pdf).and_then(Object::as_dict).ok()?;
                named.get_deref(operands.first()?.as_name().ok()?, pdf).ok()
            };
            let is_rectangle = rectangles == 1 && path.len() == 4;
            match (operation.operator.as_str(), numbers(operands).as_slice()) {
                ("q", _) => {
                    saved.push(state.clone());
                    limits::check_nesting(saved.len())?;
                }
                ("Q", _) => state = saved.pop().unwrap_or(state),
                ("cm", &[a, b, c, d, e, f]) => {
                    state.matrix = Matrix([a, b, c, d, e, f]).then(state.matrix)
                }
                ("gs", _) => resource(b"ExtGState")
                    .and_then(|found| found.as_dict().ok())
                    .into_iter()
                    .for_each(|found| state.blend(found)),
                ("cs", _) => {
                    let space = resource(b"ColorSpace").or(operands.first());
                    let family = space.and_then(|space| {
                        space.as_array().map_or(Some(space), |parts| parts.first())
                    });
                    let family =
                        family.and_then(|family| family.as_name().ok()).unwrap_or_default();
                    state.plain_colours = !matches!(
                        family,
                        b"Separation" | b"DeviceN" | b"Indexed" | b"Lab" | b"Pattern"
                    );
                    state.fill = None;
                }
                ("g" | "rg" | "k", parts) => {
                    (state.fill, state.plain_colours) = (colour(parts), true)
                }
                ("sc" | "scn", parts) => state.fill = colour(parts).filter(|_| state.plain_colours),
                ("re", &[x, y, width, height]) => {
                    path.extend(state.matrix.corners([x, y, width, height]));
                    rectangles += 1;
                }
                ("m" | "l" | "c" | "v" | "y", parts) => {
                    path.extend(parts.as_chunks().0.iter().map(|&point| state.matrix.apply(point)))
                }
                ("W" | "W*", _) => {
                    state.clip = state.clip.within(Area::around(&path));
                    state.opaque &= is_rectangle;
                }
                (end @ ("f" | "F" | "f*" | "B" | "B*" | "b" | "b*" | "S" | "s" | "n"), _) => {
                    if !matches!(end, "S" | "s" | "n") {
                        self.page.fill(Area::around(&path), is_rectangle, &state);
                    }
                    (path, rectangles) = (Vec::new(), 0);
                }
                ("sh", _) => self.page.backdrops.push((state.clip, None)),
                ("BI", _) => self.page.picture(&state),
                ("Do", _) => {
                    if let Some(Ok(object)) = resource(b"XObject").map(Object::as_stream) {
                        self.draw(object, resources, state.clone(), depth)?;
                    }
                }
                ("Tf", &[size]) => {
                    let font = resource(b"Font").and_then(|font| font.as_dict().ok());
                    (state.font, state.size) =
                        (font.map(|font| self.font(font)).transpose()?, size);
                }
                ("Tj" | "TJ" | "'" | "\"", spacing) => {
                    if let &[word, character] = spacing {
                        state.spacing = [character, word];
                    }
                    if !operation.operator.starts_with('T') {
                        state.place("T*", &[]);
                    }
                    operands.last().into_iter().for_each(|shown| self.page.show(shown, &mut state));
                    limits::check_elements(self.page.runs.len())?;
                }
                (operator, parts) => state.place(operator, parts),
            }
        }
        Ok(())
    }

    fn draw(
        &mut self,
        object: &'a Stream,
        outer: Option<&'a Dictionary>,
        mut state: State<'a>,
        depth: usize,
    ) -> Result<()> {
        let get = |key: &[u8]| object.dict.get_deref(key, self.pdf);
        if !get(b"Subtype").and_then(Object::as_name).is_ok_and(|kind| kind == b"Form") {
            self.page.picture(&state);
            return Ok(());
        }
        if let Ok(&[a, b, c, d, e, f]) =
            get(b"Matrix").and_then(Object::as_array).map(|parts| numbers(parts)).as_deref()
        {
            state.matrix = Matrix([a, b, c, d, e, f]).then(state.matrix);
        }
        // A form may be blended into the page as a whole.
        state.opaque = false;
        let resources = get(b"Resources").and_then(Object::as_dict).ok().or(outer);
        let content = object.get_plain_content_with_limit(self.room()).map_err(explain)?;
        self.run(&content, resources, state, depth + 1)
    }

    fn font(&mut self, dictionary: &'a Dictionary) -> Result<Rc<Font<'a>>> {
        let key = std::ptr::from_ref(dictionary);
        if !self.fonts.contains_key(&key) {
            self.fonts.insert(key, Rc::new(Font::new(self.pdf, dictionary)?));
        }
        Ok(self.fonts[&key].clone())
    }
}

fn colour(parts: &[f32]) -> Option<Colour> {
    match *parts {
        [grey] => Some([grey; 3]),
        [red, green, blue] => Some([red, green, blue]),
        [cyan, magenta, yellow, black] => {
            Some([cyan, magenta, yellow].map(|ink| (1.0 - ink) * (1.0 - black)))
        }
        _ => None,
    }
}

impl State<'_> {
    fn blend(&mut self, settings: &Dictionary) {
        self.alpha = settings.get(b"ca").and_then(Object::as_float).unwrap_or(self.alpha);
        let plain = |key: &[u8]| {
            settings
                .get(key)
                .ok()
                .is_none_or(|value| matches!(value.as_name(), Ok(b"Normal" | b"None")))
        };
        self.opaque &= plain(b"BM") && plain(b"SMask");
    }

    /// The instructions that say where and how the next text goes.
    fn place(&mut self, operator: &str, parts: &[f32]) {
        let mut start_line = |line: Matrix| (self.line, self.pen) = (line, line);
        match (operator, parts) {
            ("BT", _) => start_line(Matrix::IDENTITY),
            ("Tm", &[a, b, c, d, e, f]) => start_line(Matrix([a, b, c, d, e, f])),
            ("Td", &[x, y]) => {
                self.line = Matrix::shift(x, y).then(self.line);
                self.pen = self.line;
            }
            ("TD", &[_, y]) => {
                self.leading = -y;
                self.place("Td", parts);
            }
            ("T*", _) => self.place("Td", &[0.0, -self.leading]),
            ("TL", &[leading]) => self.leading = leading,
            ("Tc", &[character]) => self.spacing[0] = character,
            ("Tw", &[word]) => self.spacing[1] = word,
            ("Tz", &[percent]) => self.stretch = percent / 100.0,
            ("Tr", &[mode]) => self.mode = mode as u8,
            _ => {}
        }
    }

    fn advance(&mut self, distance: f32) {
        self.pen = Matrix::shift(distance * self.stretch, 0.0).then(self.pen);
    }
}

impl Page {
    fn picture(&mut self, state: &State) {
        let area = Area::around(&state.matrix.corners([0.0, 0.0, 1.0, 1.0]));
        self.backdrops.push((area.within(state.clip), None));
        self.has_picture = true;
    }

    fn fill(&mut self, area: Area, is_rectangle: bool, state: &State) {
        let area = area.within(state.clip);
        if state.alpha > 0.05 {
            self.backdrops.push((area, state.fill));
        }
        if is_rectangle && state.opaque && state.alpha > 0.95 && state.fill.is_some() {
            let under =
                |run: &&mut Run| [run.start, run.middle].into_iter().all(|point| area.holds(point));
            for run in self.runs.iter_mut().rev().take(LOOK_BACK).filter(under) {
                run.hiding.get_or_insert(Hiding::suspect("text under a box"));
            }
        }
    }

    /// Draws a string, or an array of strings and the gaps between them.
    fn show(&mut self, shown: &Object, state: &mut State) {
        for part in shown.as_array().map_or(std::slice::from_ref(shown), Vec::as_slice) {
            let Ok(codes) = part.as_str() else {
                state.advance(-part.as_float().unwrap_or(0.0) / 1000.0 * state.size);
                continue;
            };
            let Some((text, font)) =
                state.font.as_ref().and_then(|font| Some((font.text(codes)?, font)))
            else {
                self.spoiled = true;
                continue;
            };
            let (width, before) =
                (font.advance(codes, state.size, state.spacing), state.pen.then(state.matrix));
            state.advance(width);
            let [a, b, c, d, x, y] = before.0;
            let mut run = Run {
                text,
                start: [x, y],
                end: state.pen.then(state.matrix).apply([0.0; 2]),
                direction: [a, b].map(|part| part / a.hypot(b).max(f32::MIN_POSITIVE)),
                size: (state.size * c.hypot(d)).abs(),
                hiding: None,
                middle: before.apply([width * state.stretch / 2.0, state.size / 3.0]),
            };
            run.hiding = self.hides(&run, state).map(Hiding::suspect);
            self.runs.push(run);
        }
    }

    fn hides(&self, run: &Run, state: &State) -> Option<&'static str> {
        let mut backdrops = self.backdrops.iter().rev().take(LOOK_BACK);
        let paper = backdrops
            .find(|(area, _)| area.holds(run.middle))
            .map_or(Some(WHITE), |&(_, paper)| paper);
        let filled_only = state.mode.is_multiple_of(4);
        match state.fill.zip(paper) {
            _ if state.mode % 4 == 3 => Some(INVISIBLE),
            _ if run.size <= 2.0 || state.stretch.abs() < 0.1 => Some("text too small to see"),
            _ if ![run.start, run.middle, run.end]
                .into_iter()
                .any(|point| state.clip.holds(point)) =>
            {
                Some("text off the page")
            }
            _ if filled_only && state.alpha <= 0.05 => Some("transparent text"),
            Some((ink, paper)) if filled_only && blends(ink, paper) => Some(style::blended(ink)),
            _ => None,
        }
    }
}
