//! Tests of the real binary. They form one crate, so that they link once.

mod action;
mod check;
mod fix;
mod formats;
mod inputs;
mod plans;
mod replies;
mod settings;
mod support;
