//! One key press, as the configuration spells it and as the screen shows it.

use std::{fmt, str::FromStr};

use anyhow::bail;
use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

const NAMED: [(&str, KeyCode); 15] = [
    ("space", KeyCode::Char(' ')),
    ("enter", KeyCode::Enter),
    ("esc", KeyCode::Esc),
    ("tab", KeyCode::Tab),
    ("backspace", KeyCode::Backspace),
    ("delete", KeyCode::Delete),
    ("insert", KeyCode::Insert),
    ("up", KeyCode::Up),
    ("down", KeyCode::Down),
    ("left", KeyCode::Left),
    ("right", KeyCode::Right),
    ("home", KeyCode::Home),
    ("end", KeyCode::End),
    ("pgup", KeyCode::PageUp),
    ("pgdn", KeyCode::PageDown),
];

const PREFIXES: [(&str, KeyModifiers); 3] = [
    ("ctrl-", KeyModifiers::CONTROL),
    ("alt-", KeyModifiers::ALT),
    ("shift-", KeyModifiers::SHIFT),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Key {
    pub code: KeyCode,
    pub modifiers: KeyModifiers,
}

impl Key {
    /// Terminals differ on whether a capital or a back tab comes with Shift.
    fn new(code: KeyCode, modifiers: KeyModifiers) -> Self {
        let shift = KeyModifiers::SHIFT;
        match code {
            KeyCode::BackTab => Self { code: KeyCode::Tab, modifiers: modifiers | shift },
            KeyCode::Char(c) if modifiers.contains(shift) => {
                Self { code: KeyCode::Char(c.to_ascii_uppercase()), modifiers: modifiers - shift }
            }
            _ => Self { code, modifiers },
        }
    }

    /// Whether a text box would take it as a character.
    pub fn is_printable(self) -> bool {
        matches!(self.code, KeyCode::Char(_)) && self.modifiers.is_empty()
    }
}

impl From<KeyEvent> for Key {
    fn from(event: KeyEvent) -> Self {
        Self::new(event.code, event.modifiers)
    }
}

impl FromStr for Key {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> anyhow::Result<Self> {
        let (mut name, mut modifiers) = (text, KeyModifiers::NONE);
        while let Some((prefix, modifier)) = PREFIXES.iter().find(|(p, _)| name.starts_with(p)) {
            name = &name[prefix.len()..];
            modifiers |= *modifier;
        }
        let named = NAMED.iter().find(|(known, _)| *known == name).map(|&(_, code)| code);
        let function = name.strip_prefix('f').and_then(|n| n.parse().ok()).map(KeyCode::F);
        match named.or(function).or(name.parse().ok().map(KeyCode::Char)) {
            Some(code) => Ok(Self::new(code, modifiers)),
            None => bail!("`{text}` is not a key; write keys like x, X, ctrl-x, space, pgdn or f5"),
        }
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (prefix, _) in PREFIXES.iter().filter(|(_, m)| self.modifiers.contains(*m)) {
            f.write_str(prefix)?;
        }
        match (self.code, NAMED.iter().find(|(_, code)| *code == self.code)) {
            (KeyCode::Up, _) => f.write_str("↑"),
            (KeyCode::Down, _) => f.write_str("↓"),
            (KeyCode::Left, _) => f.write_str("←"),
            (KeyCode::Right, _) => f.write_str("→"),
            (KeyCode::F(number), _) => write!(f, "f{number}"),
            (_, Some((name, _))) => f.write_str(name),
            (code, None) => write!(f, "{code}"),
        }
    }
}
