//! The defence: from a question and its retrieved passages to an explained, repaired and
//! certified answer. Each module uses only the ones declared above it, and none of them can
//! see an attack label or a gold answer.

pub mod text;

pub mod storage;

pub mod http;

pub mod corpus;

pub mod models;

pub mod retrieve;

pub mod claim;

pub mod risk;

pub mod settings;

pub mod findings;

mod inquiry;

mod answering;

mod attribution;

mod repair;

mod certificate;

pub mod provenance;

pub mod investigation;

pub mod scheduler;

pub mod case;
