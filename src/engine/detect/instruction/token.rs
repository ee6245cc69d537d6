//! One word, as the patterns see it.

#[derive(Clone, Copy, Default)]
pub struct Choices([u128; 2]);

impl Choices {
    pub const NONE: &Self = &Self([0; 2]);

    pub fn has(&self, choice: usize) -> bool {
        self.0[choice / 128] >> (choice % 128) & 1 == 1
    }

    pub fn add(&mut self, choice: usize) {
        self.0[choice / 128] |= 1 << (choice % 128);
    }

    pub fn of(tokens: &[Token]) -> Self {
        let mut all = Self::default();
        for token in tokens {
            all.0.iter_mut().zip(&token.choices.0).for_each(|(all, one)| *all |= one);
        }
        all
    }
}

/// Where a word stands in its clause.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mood {
    Plain,
    /// Where the verb of an order would be.
    Command,
    /// Where the verb of a prohibition would be.
    Prohibition,
}

#[derive(Clone, Copy)]
pub struct Token {
    pub choices: &'static Choices,
    pub mood: Mood,
    pub cited: bool,
    pub capital: bool,
    /// What its ending suggests, for a word that is in no class.
    pub shape: Shape,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    Adverb,
    Inflected,
    Bare,
    Symbol,
}

impl Token {
    pub fn is(&self, choice: usize) -> bool {
        self.choices.has(choice)
    }
}
