//! Lines up the `=` signs and the trailing comments of adjacent lines, as `terraform fmt` does.

use crate::model::address::identifier;

/// One line as the formatter sees it: a heredoc or a block comment does not end it.
struct Line<'t> {
    /// What comes before the aligned `=`, or all the code if there is none.
    lead: &'t str,
    /// From the `=` on, where the value is complete on this line.
    assignment: Option<&'t str>,
    /// A `#` or `//` comment after code.
    comment: Option<&'t str>,
    ending: &'t str,
}

pub fn align(text: &str) -> String {
    let mut rest = text;
    let lines: Vec<Line> = std::iter::from_fn(|| (!rest.is_empty()).then(|| take_line(&mut rest))).collect();
    let mut code: Vec<String> = lines.iter().map(|line| line.lead.to_owned()).collect();
    add_column(&mut code, &lines.iter().map(|line| line.assignment).collect::<Vec<_>>());
    add_column(&mut code, &lines.iter().map(|line| line.comment).collect::<Vec<_>>());
    code.iter().zip(&lines).flat_map(|(code, line)| [code, line.ending]).collect()
}

/// Appends each cell to its line, one space after the longest line of its run.
fn add_column(lines: &mut [String], cells: &[Option<&str>]) {
    let width = |line: &String| line.trim_start_matches('\u{feff}').chars().count();
    let mut start = 0;
    for run in cells.chunk_by(|above, below| above.is_some() == below.is_some()) {
        let lines = &mut lines[start..start + run.len()];
        start += run.len();
        let widest = run[0].and_then(|_| lines.iter().map(width).max()).unwrap_or_default();
        for (line, cell) in lines.iter_mut().zip(run.iter().flatten()) {
            line.extend(std::iter::repeat_n(' ', widest - width(line) + 1));
            line.push_str(cell);
        }
    }
}

fn take_line<'t>(rest: &mut &'t str) -> Line<'t> {
    let text = *rest;
    let (mut at, mut equals, mut depth) = (0, None, 0);
    loop {
        at += match &text.as_bytes()[at..] {
            [] | [b'\n' | b'#', ..] | [b'/', b'/', ..] | [b'\r', b'\n', ..] => break,
            [b'"', ..] => string_len(&text.as_bytes()[at..]),
            [b'/', b'*', ..] => text[at + 2..].find("*/").map_or(text.len() - at, |end| end + 4),
            [b'<', b'<', ..] => heredoc_len(&text[at..]).unwrap_or(2),
            [b'=' | b'!' | b'<' | b'>', b'=', ..] | [b'=', b'>', ..] => 2,
            [byte, ..] => {
                match byte {
                    b'=' if equals.is_none() => (equals, depth) = (Some(at), 0),
                    b'{' | b'[' | b'(' => depth += 1,
                    b'}' | b']' | b')' => depth -= 1,
                    _ => {}
                }
                1
            }
        };
    }
    let end = text[at..].find('\n').map_or(text.len(), |end| at + end + 1);
    *rest = &text[end..];
    let content = text[..end].trim_end_matches(['\r', '\n']);
    let has_comment = at < content.len() && !text[..at].trim().is_empty();
    let code = if has_comment { text[..at].trim_end() } else { content };
    let equals = equals.filter(|&equals| depth == 0 && !text[..equals].trim().is_empty());
    Line {
        lead: equals.map_or(code, |equals| code[..equals].trim_end()),
        assignment: equals.map(|equals| &code[equals..]),
        comment: has_comment.then(|| &content[at..]),
        ending: &text[content.len()..end],
    }
}

/// The length of the quoted string that starts `bytes`, with the strings inside its templates.
fn string_len(bytes: &[u8]) -> usize {
    let mut open = vec![b'"'];
    let mut at = 1;
    while let (Some(&innermost), Some(rest)) = (open.last(), bytes.get(at..).filter(|rest| !rest.is_empty()))
    {
        match (innermost, rest) {
            (b'"', [b'\\', ..]) => at += 1,
            (b'"', [b'$', b'$', b'{', ..] | [b'%', b'%', b'{', ..]) => at += 2,
            (b'"', [b'$' | b'%', b'{', ..]) => {
                open.push(b'{');
                at += 1;
            }
            (b'"', [b'"', ..]) | (b'{', [b'}', ..]) => drop(open.pop()),
            (b'{', [opener @ (b'"' | b'{'), ..]) => open.push(*opener),
            _ => {}
        }
        at += 1;
    }
    at.min(bytes.len())
}

fn heredoc_len(text: &str) -> Option<usize> {
    let (marker, _) = identifier(text.trim_start_matches(['<', '-']))?;
    let mut lines = text.split_inclusive('\n');
    let mut len = lines.next()?.len();
    for line in lines {
        if line.trim() == marker {
            return Some(len + line.trim_end().len());
        }
        len += line.len();
    }
    None
}

#[cfg(test)]
mod tests {
    use super::align;

    #[test]
    fn a_run_goes_through_a_heredoc_and_ends_at_an_open_bracket() {
        let text = "a = 1 # x\r\nbcd = \"#=${f(\"}\")}\" # y\r\nef = <<E\r\nq = 1\r\nE\r\nlonger = {\r\n  k = a == b\r\n}\r\n";
        let aligned = "a   = 1             # x\r\nbcd = \"#=${f(\"}\")}\" # y\r\nef  = <<E\r\nq = 1\r\nE\r\nlonger = {\r\n  k = a == b\r\n}\r\n";
        assert_eq!(align(text), aligned);
    }
}
