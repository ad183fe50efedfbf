//! Text that stays text in Markdown.
//!
//! Backslashes do not stop a code host from making links, mentions and emoji, but code does. So a
//! word is either harmless or set as code, which suits addresses and paths anyway.

fn longest_run_of_backticks(text: &str) -> usize {
    text.split(|c| c != '`').map(str::len).max().unwrap_or_default()
}

/// A code span, on one line.
pub fn code(text: &str) -> String {
    let text = text.replace(['\n', '\t'], " ");
    if text.trim().is_empty() {
        return text;
    }
    // Renderers disagree on a bar in a code span of a table.
    if text.contains('|') {
        let entity = |c: char| match c {
            // Inside an HTML element, even an escaped mail address is made a link unless it is split.
            '@' => "&#64;<!-- -->".into(),
            _ if c.is_ascii_punctuation() => format!("&#{};", u32::from(c)),
            _ => c.to_string(),
        };
        return format!("<code>{}</code>", text.chars().map(entity).collect::<String>());
    }
    let ticks = "`".repeat(longest_run_of_backticks(&text) + 1);
    let pad = if ticks.len() > 1 { " " } else { "" };
    format!("{ticks}{pad}{text}{pad}{ticks}")
}

/// A fenced block that nothing in `text` can close.
pub fn block(language: &str, text: &str) -> String {
    let fence = "`".repeat(longest_run_of_backticks(text).max(2) + 1);
    format!("{fence}{language}\n{}\n{fence}", text.trim_end())
}

/// A sentence in which backticks mark code, on one line. It must not be the first thing on its line.
pub fn prose(text: &str) -> String {
    sentence(text, code)
}

/// The same inside an HTML element, where Markdown is not read.
pub fn html_prose(text: &str) -> String {
    sentence(text, html_code)
}

pub fn html_code(text: &str) -> String {
    let text = text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    format!("<code>{}</code>", text.replace(['\n', '\t'], " "))
}

fn sentence(text: &str, as_code: fn(&str) -> String) -> String {
    let mut in_code = false;
    let is_balanced = text.matches('`').count().is_multiple_of(2);
    let words = text.split(|c: char| {
        in_code ^= is_balanced && c == '`';
        c.is_whitespace() && !in_code
    });
    let word = |word: &str| {
        let opened = word.trim_start_matches('(');
        let mut core = opened.trim_end_matches([',', '.', ';', ':']);
        while core.ends_with(')') && core.matches(')').count() > core.matches('(').count() {
            core = &core[..core.len() - 1];
        }
        let (before, after) = (&word[..word.len() - opened.len()], &opened[core.len()..]);
        let quoted = core.strip_prefix('`').and_then(|rest| rest.split_once('`'));
        match quoted.filter(|(inner, rest)| !inner.is_empty() && is_harmless(rest)) {
            Some((inner, rest)) => format!("{before}{}{rest}{after}", as_code(inner)),
            None if is_harmless(core) => word.to_owned(),
            None => format!("{before}{}{after}", as_code(core)),
        }
    };
    words.filter(|word| !word.is_empty()).map(word).collect::<Vec<_>>().join(" ")
}

fn is_harmless(word: &str) -> bool {
    word.chars().all(|c| c.is_alphanumeric() || ",.;'\"()-/=?+…".contains(c))
        && !word.to_lowercase().contains("www.")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_word_that_could_be_markup_is_set_as_code() {
        assert_eq!(prose("add `a b` to t_x.n[0], (see `c`'s)"), "add `a b` to `t_x.n[0]`, (see `c`'s)");
        assert_eq!(prose("ask @all of #1\n<b> www.x.y"), "ask `@all` of `#1` `<b>` `www.x.y`");
        assert_eq!(prose("one ` tick"), "one `` ` `` tick");
        assert_eq!(prose("a|b@c"), "<code>a&#124;b&#64;<!-- -->c</code>");
        assert_eq!(html_prose("</summary> x"), "<code>&lt;/summary&gt;</code> x");
    }

    #[test]
    fn a_block_outlasts_the_fences_in_it() {
        assert_eq!(block("text", "````\nx"), "`````text\n````\nx\n`````");
    }
}
