//! What `patterns/cues.txt` can notice in a sentence.

use super::{
    cue::Cue,
    grammar::GRAMMAR,
    token::{Choices, Mood, Token},
};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Cues(u32);

impl Cues {
    pub fn of(tokens: &[Token]) -> Self {
        let present = Choices::of(tokens);
        let mut cues = Self(u32::from(tokens.iter().any(|token| token.mood != Mood::Plain)));
        for (cue, pattern) in &GRAMMAR.cues {
            if !cues.has(*cue) && pattern.find(tokens, &present, 0).is_some() {
                cues.0 |= 1 << *cue as u8;
            }
        }
        cues
    }

    pub fn has(self, cue: Cue) -> bool {
        self.0 >> cue as u8 & 1 == 1
    }

    pub fn any(self, cues: &[Cue]) -> bool {
        cues.iter().any(|&cue| self.has(cue))
    }
}
