//! Tests of the real binary. They form one crate, so that they link once.

mod fix;
mod inputs;
mod replies;
mod support;
