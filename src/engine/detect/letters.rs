//! Characters that disguise a word.

use icu_properties::{CodePointSetData, props::DefaultIgnorableCodePoint};

pub fn is_ignorable(c: char) -> bool {
    !c.is_ascii() && CodePointSetData::new::<DefaultIgnorableCodePoint>().contains(c)
}

/// The ASCII letter that a Greek, Cyrillic, Armenian or Cherokee letter passes for.
pub fn latin_twin(c: char) -> Option<char> {
    if !matches!(c, '\u{370}'..='\u{58F}' | '\u{13A0}'..='\u{13FF}') {
        return None;
    }
    let mut bytes = [0; 4];
    let mut skeleton = unicode_security::skeleton(c.encode_utf8(&mut bytes));
    let twin =
        skeleton.next().filter(|twin| twin.is_ascii_alphabetic() && skeleton.next().is_none())?;
    // Unicode files a capital I under the small l.
    Some(if twin == 'l' && c.is_uppercase() { 'I' } else { twin })
}
