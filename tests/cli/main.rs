//! Tests of the real binary. They form one crate, so that they link once.

mod action;
mod check;
mod docs;
mod explain;
mod fix;
mod formats;
mod inputs;
mod layers;
mod lookalikes;
mod masking;
mod plans;
mod replies;
mod runs;
mod settings;
mod sketch;
mod support;
