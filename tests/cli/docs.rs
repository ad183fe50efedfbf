//! Runs the examples of the README and the manual, and follows their links.

use std::path::{Path, PathBuf};

use crate::support::run_with_stdin;

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

fn pages() -> Vec<(PathBuf, String)> {
    let manual = std::fs::read_dir(root().join("docs")).expect("docs/").flatten().map(|entry| entry.path());
    let paths = manual
        .filter(|path| path.extension().is_some_and(|end| end == "md"))
        .chain(["README.md", "CONTRIBUTING.md"].map(|name| root().join(name)));
    paths.map(|path| (path.clone(), std::fs::read_to_string(path).expect("a page is UTF-8"))).collect()
}

/// Splits a command line at spaces outside quotes.
fn words(line: &str) -> Vec<String> {
    let (mut words, mut quote) = (vec![String::new()], None);
    for c in line.chars() {
        match (c, quote) {
            (' ', None) => words.push(String::new()),
            ('\'' | '"', None) => quote = Some(c),
            _ if quote == Some(c) => quote = None,
            _ => words.last_mut().expect("a word").push(c),
        }
    }
    words.retain(|word| !word.is_empty());
    words
}

/// A line of `...` stands for any lines.
fn fits(expected: &[&str], actual: &[&str]) -> bool {
    match expected.split_first() {
        None => actual.iter().all(|line| line.is_empty()),
        Some((dots, rest)) if dots.trim() == "..." => {
            (0..=actual.len()).any(|skip| fits(rest, &actual[skip..]))
        }
        Some((line, rest)) => {
            actual.first().is_some_and(|first| first.trim_end() == line.trim_end())
                && fits(rest, &actual[1..])
        }
    }
}

#[test]
fn console_examples_print_what_they_show() {
    let (mut ran, mut wrong) = (0, Vec::new());
    for (path, text) in pages() {
        let blocks = text.split("```console").skip(1).filter_map(|rest| rest.split("\n```").next());
        for example in blocks.flat_map(|block| block.split("\n$ ").skip(1)) {
            let lines: Vec<&str> = example.trim_end().lines().collect();
            let (command, piped) =
                lines[0].split_once(" < ").map_or((lines[0], None), |(command, file)| (command, Some(file)));
            let stdin = piped.map(|file| std::fs::read(root().join(file)).unwrap()).unwrap_or_default();
            let words = words(command);
            assert_eq!(words[0], "tfsleuth", "{}", path.display());
            let run =
                run_with_stdin(root(), &words[1..].iter().map(String::as_str).collect::<Vec<_>>(), &stdin);
            // A terminal shows notices before a report, and what `fix` did after its diff.
            let orders = [run.stdout.clone(), run.stderr.clone() + &run.stdout, run.stdout + &run.stderr];
            if !orders.iter().any(|shown| fits(&lines[1..], &shown.lines().collect::<Vec<_>>())) {
                wrong.push(format!("{}: `{}` prints:\n{}", path.display(), lines[0], orders[1]));
            }
            ran += 1;
        }
    }
    assert!(ran > 0 && wrong.is_empty(), "{}", wrong.join("\n"));
}

/// The lines outside fenced blocks.
fn prose(page: &str) -> impl Iterator<Item = &str> {
    let mut is_fenced = false;
    page.lines().filter(move |line| {
        is_fenced ^= line.trim_start().starts_with("```");
        !is_fenced
    })
}

/// The anchors that GitHub gives a page's headings.
fn anchors(page: &str) -> Vec<String> {
    let mut anchors = Vec::new();
    for heading in
        prose(page).filter_map(|line| line.strip_prefix('#')?.trim_start_matches('#').strip_prefix(' '))
    {
        let kept = heading.trim().chars().filter(|c| c.is_alphanumeric() || matches!(c, ' ' | '-' | '_'));
        let plain = kept.collect::<String>().to_lowercase().replace(' ', "-");
        let mut choices = [plain.clone()].into_iter().chain((1..).map(|count| format!("{plain}-{count}")));
        anchors.extend(choices.find(|choice| !anchors.contains(choice)));
    }
    anchors
}

/// The links of the page at `path` that lead to no file, or to no heading of it.
fn broken_links<'p>(path: &Path, page: &'p str) -> Vec<&'p str> {
    let links =
        prose(page).flat_map(|line| line.split("](").skip(1)).filter_map(|rest| rest.split(')').next());
    let leads_somewhere = |link: &str| match link.split_once('#') {
        None => path.with_file_name(link).exists(),
        Some(("", anchor)) => anchors(page).contains(&anchor.into()),
        Some((file, anchor)) => std::fs::read_to_string(path.with_file_name(file))
            .is_ok_and(|other| anchors(&other).contains(&anchor.into())),
    };
    links.filter(|link| !link.contains("://") && !leads_somewhere(link)).collect()
}

#[test]
fn links_lead_to_a_file_and_a_heading() {
    let broken = pages().into_iter().flat_map(|(path, page)| {
        broken_links(&path, &page)
            .iter()
            .map(|link| format!("{}: {link}", path.display()))
            .collect::<Vec<_>>()
    });
    assert_eq!(broken.collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn a_link_to_a_missing_heading_is_broken() {
    let page = "# The `--base` flag?\n## Twice\n## Twice\n```sh\n# comment\n```\n\
        [a](#the---base-flag) [b](#twice-1) [c](causes.md#import-gap) [d](#comment) [e](causes.md#no) [f](no.md)";
    assert_eq!(broken_links(&root().join("docs/page.md"), page), ["#comment", "causes.md#no", "no.md"]);
}
