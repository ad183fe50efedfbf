//! Finds the part of a value in which its views differ.

use similar::{Algorithm, DiffTag, capture_diff_slices};

/// Reports cut their values far below this. Only an edited one has longer, and is not compared.
const MOST_WORDS: usize = 500;

/// A stretch of a value.
#[derive(Debug, PartialEq)]
pub struct Piece<'r> {
    pub text: &'r str,
    /// Some other view lacks it.
    pub differs: bool,
}

/// Each value in pieces.
pub fn compared<'r>(values: &[&'r str]) -> Vec<Vec<Piece<'r>>> {
    let words: Vec<Vec<&str>> = values.iter().map(|value| words(value)).collect();
    let mut marks: Vec<Vec<bool>> = words.iter().map(|words| vec![false; words.len()]).collect();
    for right in 0..values.len() {
        for left in (0..right).filter(|&left| values[left] != values[right]) {
            if !comparable(&words[left], &words[right]) {
                marks[left].fill(true);
                marks[right].fill(true);
                continue;
            }
            let edits = capture_diff_slices(Algorithm::Myers, &words[left], &words[right]);
            for edit in edits.iter().filter(|edit| edit.tag() != DiffTag::Equal) {
                marks[left][edit.old_range()].fill(true);
                marks[right][edit.new_range()].fill(true);
            }
        }
    }
    values.iter().zip(&words).zip(&marks).map(|((value, words), marks)| pieces(value, words, marks)).collect()
}

/// Two values that share only quotes and commas are plainer marked whole.
fn comparable(left: &[&str], right: &[&str]) -> bool {
    left.len().max(right.len()) <= MOST_WORDS
        && left.iter().any(|word| word.starts_with(char::is_alphanumeric) && right.contains(word))
}

/// Runs of letters and digits, and each other character by itself.
fn words(mut text: &str) -> Vec<&str> {
    let mut words = Vec::new();
    while let Some(first) = text.chars().next() {
        let run = text.find(|c: char| !c.is_alphanumeric()).unwrap_or(text.len());
        let (word, rest) = text.split_at(run.max(first.len_utf8()));
        words.push(word);
        text = rest;
    }
    words
}

fn pieces<'r>(value: &'r str, words: &[&str], marks: &[bool]) -> Vec<Piece<'r>> {
    // One shared character between two differences would only break the mark up.
    let bridged = |at: usize| {
        words[at].len() == 1 && at > 0 && marks[at - 1] && marks.get(at + 1).is_some_and(|&next| next)
    };
    let differs = |at: usize| marks[at] || bridged(at);
    let (mut pieces, mut start, mut end) = (Vec::new(), 0, 0);
    for (at, word) in words.iter().enumerate() {
        end += word.len();
        if at + 1 == words.len() || differs(at + 1) != differs(at) {
            pieces.push(Piece { text: &value[start..end], differs: differs(at) });
            start = end;
        }
    }
    pieces
}

#[cfg(test)]
mod tests {
    use super::*;

    fn marked(values: &[&str]) -> Vec<String> {
        let written =
            |piece: &Piece| if piece.differs { format!("«{}»", piece.text) } else { piece.text.into() };
        compared(values).iter().map(|pieces| pieces.iter().map(written).collect()).collect()
    }

    #[test]
    fn only_the_words_that_differ_are_marked() {
        assert_eq!(marked(&["\"é-west-2a\"", "\"é-west-2b\""]), ["\"é-west-«2a»\"", "\"é-west-«2b»\""]);
        assert_eq!(marked(&["\"a.org.\"", "\"a.org\""]), ["\"a.org«.»\"", "\"a.org\""]);
    }

    #[test]
    fn unrelated_values_are_marked_whole_and_equal_ones_not_at_all() {
        assert_eq!(marked(&["null", "\"x y\"", "\"x y\""]), ["«null»", "«\"x y\"»", "«\"x y\"»"]);
        assert_eq!(marked(&["(sensitive)", "(sensitive)"]), ["(sensitive)", "(sensitive)"]);
    }
}
