//! Drives the workbench in a real terminal.
