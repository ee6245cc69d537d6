//! How much a file may ask of us. Past a limit it is listed as skipped, with the limit.

pub const MEGABYTE: u64 = 1 << 20;

pub const FILE_BYTES: u64 = 256 * MEGABYTE;

/// A parsed page takes many times its size.
pub const HTML_BYTES: u64 = 32 * MEGABYTE;

/// Everything unpacked from one PDF or DOCX.
pub const UNPACKED_BYTES: u64 = 256 * MEGABYTE;

pub const FRONT_MATTER_BYTES: usize = 64 << 10;

/// Elements inside elements, in HTML and DOCX.
pub const NESTING: usize = 512;

pub const FOLDER_DEPTH: usize = 64;

/// Each tenant costs an index.
pub const TENANTS_IN_A_FILE: usize = 1000;
