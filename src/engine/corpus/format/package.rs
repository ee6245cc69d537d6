//! The XML parts inside an Office file.

use std::io::{Cursor, Read};

use anyhow::{Context, Result};
use quick_xml::{
    Reader,
    escape::unescape,
    events::{BytesStart, Event},
};
use zip::ZipArchive;

use crate::{corpus::limits, text::decode};

pub struct Package<'a> {
    archive: ZipArchive<Cursor<&'a [u8]>>,
    unpacked: u64,
    elements: usize,
}

/// Names are without their prefixes.
#[derive(Default)]
pub struct Element {
    pub name: Box<str>,
    pub text: String,
    pub children: Vec<Element>,
    attributes: Vec<(Box<str>, String)>,
}

impl<'a> Package<'a> {
    pub fn open(bytes: &'a [u8]) -> Result<Self> {
        let archive = ZipArchive::new(Cursor::new(bytes)).ok();
        let archive = archive
            .context("damaged, encrypted or not a DOCX file: save it again without a password")?;
        Ok(Self { archive, unpacked: 0, elements: 0 })
    }

    pub fn names(&self) -> Vec<String> {
        let mut names: Vec<String> =
            self.archive.file_names().flatten().map(String::from).collect();
        names.sort();
        names
    }

    /// A part's root, or an empty element if there is no such part.
    pub fn part(&mut self, name: &str) -> Result<Element> {
        if self.archive.index_for_name(name).is_none() {
            return Ok(Element::default());
        }
        let file = self.archive.by_name(name).context("it is damaged")?;
        limits::check_unpacked(self.unpacked.saturating_add(file.size()))?;
        // The size that an archive declares may be a lie.
        let mut bytes = Vec::new();
        file.take(limits::UNPACKED_BYTES - self.unpacked + 1)
            .read_to_end(&mut bytes)
            .context("it is damaged")?;
        self.unpacked += bytes.len() as u64;
        limits::check_unpacked(self.unpacked)?;
        self.parse(&decode(&bytes))
    }

    fn parse(&mut self, xml: &str) -> Result<Element> {
        let mut reader = Reader::from_str(xml);
        reader.config_mut().expand_empty_elements = true;
        let (mut current, mut above) = (Element::default(), Vec::new());
        loop {
            match reader.read_event().ok().context("its XML is damaged")? {
                Event::Start(tag) => {
                    self.elements += 1;
                    limits::check_elements(self.elements)?;
                    above.push(std::mem::replace(&mut current, Element::new(&tag)));
                    limits::check_nesting(above.len())?;
                }
                Event::End(_) => {
                    let parent = above.pop().context("its XML is damaged")?;
                    let child = std::mem::replace(&mut current, parent);
                    current.children.push(child);
                }
                Event::Text(text) => current.text.push_str(&text.xml10_content()),
                Event::CData(text) => current.text.push_str(&text.xml10_content()),
                // Only XML's own entities: those that a file declares are never expanded.
                Event::GeneralRef(name) => {
                    current.text.push_str(&unescape(&format!("&{};", &*name)).unwrap_or_default())
                }
                Event::Eof => {
                    return current
                        .children
                        .pop()
                        .filter(|_| above.is_empty())
                        .context("its XML is cut short");
                }
                _ => {}
            }
        }
    }
}

impl Element {
    fn new(tag: &BytesStart) -> Self {
        let mut attributes = tag.attributes();
        let attributes = attributes.with_checks(false).flatten().map(|attribute| {
            let value = unescape(&attribute.value).unwrap_or_default().into_owned();
            (attribute.key.local_name().into_inner().into(), value)
        });
        Self {
            name: tag.local_name().into_inner().into(),
            attributes: attributes.collect(),
            ..Self::default()
        }
    }

    pub fn attribute(&self, name: &str) -> Option<&str> {
        self.attributes.iter().find(|(key, _)| **key == *name).map(|(_, value)| value.as_str())
    }

    pub fn child(&self, name: &str) -> Option<&Element> {
        self.children.iter().find(|child| *child.name == *name)
    }

    /// The `val` of a child, which is how Word writes most properties.
    pub fn value(&self, name: &str) -> Option<&str> {
        self.child(name)?.attribute("val")
    }
}
