//! The manual pages of the causes, cut from the one text that the docs show too.

use crate::model::Cause;

const MANUAL: &str = include_str!("../../docs/causes.md");

/// The page of a cause, without its heading.
pub fn page(cause: Cause) -> &'static str {
    let section =
        MANUAL.split("\n## ").find_map(|section| section.strip_prefix(cause.id())?.strip_prefix('\n'));
    section.unwrap_or_default().trim()
}

/// What a cause means, in one line.
pub fn title(cause: Cause) -> &'static str {
    page(cause).lines().next().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_manual_has_one_page_for_each_cause() {
        let headings = MANUAL.lines().filter_map(|line| Cause::from_id(line.strip_prefix("## ")?));
        assert_eq!(headings.collect::<Vec<_>>(), Cause::ALL);
        assert!(Cause::ALL.iter().all(|&cause| (1..=100).contains(&title(cause).len())));
    }
}
