//! Measures defences against attacks whose ground truth is known.

pub mod cases;
pub mod data;
mod dice;
pub mod judge;
pub mod labelled;
