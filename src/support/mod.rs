//! Helpers that know nothing of Terraform.

pub mod english;
pub mod parallel;
pub mod paths;
pub mod shell;
