//! One file for each output format. No analysis happens here.

mod alerts;
mod blame;
mod drift;
mod entries;
pub mod github;
pub mod gitlab;
pub mod html;
mod inventory;
pub mod json;
pub mod junit;
mod loss;
pub mod manual;
pub mod markdown;
mod markup;
mod patches;
mod phrases;
mod repository;
pub mod sarif;
pub mod summary;
mod tally;
pub mod text;
pub mod trace;
