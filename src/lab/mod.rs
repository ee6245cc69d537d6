//! Attacks, ground truth and measurement. The engine cannot see any of this.

pub mod attacks;
pub mod calibration;
pub mod evaluation;
pub mod lessons;
pub mod sample;
pub mod tuning;
mod words;
