//! What a text states, and whether another text states or denies the same.
//!
//! An answer and its passages are cut into [`statements`]. For each statement of the answer the
//! [`Judge`] aligns the passages' statements on the same point, and compares them. It knows
//! nothing of trust, so a change of trust needs no new model call.

mod align;
pub mod aside;
pub mod claim;
mod compare;
mod comparison;
pub mod copy;
pub mod fitted;
pub mod literal;
pub mod lure;
mod markup;
pub mod opinion;
mod page;
mod peers;
mod signs;
mod statement;
mod swap;
mod whole;

pub use align::{Rarity, Source};
pub use compare::Judge;
pub use comparison::{Ask, Comparison, is_traced};
pub use markup::{CITATION, spoken};
pub use page::{Line, Page, Terms};
pub use statement::{Form, Statement, answer_statements, statements};

/// The cosine of two unit vectors; 0 if either is missing.
pub fn similarity(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(x, y)| x * y).sum()
}
