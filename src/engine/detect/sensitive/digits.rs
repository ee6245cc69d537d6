//! A number before it is known what it stands for.

/// Digits in groups, as they were written.
pub struct Number<'a> {
    pub written: &'a str,
    pub digits: Vec<u8>,
    pub groups: Vec<usize>,
}
