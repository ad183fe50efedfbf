//! Tests against real Terraform and OpenTofu. They are ignored by default, and run with:
//!
//! ```sh
//! eval "$(.ci/install-lab)" && cargo test --test e2e -- --ignored
//! ```

mod adopt;
mod drift;
mod evaluate;
mod fix;
mod lab;
mod saved_plan;
#[allow(dead_code, reason = "each test crate uses its own part")]
#[path = "../cli/support.rs"]
mod support;
mod transfer;
