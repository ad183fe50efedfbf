//! Tests of the real binary. They form one crate, so that they link once.
// The helpers of tests may panic too, and clippy exempts only the tests themselves.
#![allow(clippy::unwrap_used)]

mod accounting;
mod action;
mod base;
mod check;
mod compare;
mod docs;
mod drift;
mod estate;
mod explain;
mod fix;
mod formats;
mod growth;
mod html;
mod inputs;
mod layers;
mod lookalikes;
mod masking;
mod owners;
mod pastes;
mod patches;
mod plans;
mod released;
mod replies;
mod reports;
mod risks;
mod runs;
mod safety;
mod sarif;
mod settings;
mod support;
mod trace;
mod unmanaged;
