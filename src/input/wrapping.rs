//! What CI systems and wrappers put around a line that Terraform printed.

pub const LOG_LEVELS: [&str; 5] = ["TRACE", "DEBUG", "INFO", "WARN", "ERROR"];

#[derive(Debug, PartialEq, Eq)]
pub enum Unwrapped<'a> {
    /// What the wrapped program printed, and the Terragrunt unit or parallel branch that it ran in.
    Output { unit: Option<&'a str>, text: &'a str },
    /// A line of the wrapper's own.
    Chatter,
    /// The same, where it says that a run failed.
    Failure,
}

/// Runs on every line of a log, so it goes by the first byte and allocates nothing.
pub fn unwrap(line: &str) -> Unwrapped<'_> {
    let mut text = line.strip_prefix('\u{feff}').unwrap_or(line);
    loop {
        let inner = match text.as_bytes().first() {
            Some(b'0'..=b'9') => match after_clock(text).and_then(terragrunt) {
                Some(unwrapped) => return unwrapped,
                None => after_timestamp(text),
            },
            Some(b'[') => match after_bracketed_time(text) {
                None => return bracketed(text),
                inner => inner,
            },
            Some(b'#' | b':' | b's' | b't' | b'E' | b'{') => return marked(text),
            _ => None,
        };
        match inner {
            Some(inner) => text = inner,
            None => return plain(text),
        }
    }
}

fn plain(text: &str) -> Unwrapped<'_> {
    Unwrapped::Output { unit: None, text }
}

/// `gh run view --log` puts the job and the step before each line.
pub fn without_job_and_step(line: &str) -> &str {
    let rest = line.splitn(3, '\t').nth(2).map(|rest| rest.trim_start_matches('\u{feff}'));
    rest.filter(|rest| after_shape(rest, b"0000-00-00T").is_some()).unwrap_or(line)
}

/// What follows `shape`, in which `0` stands for any digit.
fn after_shape<'a>(text: &'a str, shape: &[u8]) -> Option<&'a str> {
    let fits =
        |(byte, wanted): (&u8, &u8)| if *wanted == b'0' { byte.is_ascii_digit() } else { byte == wanted };
    text.as_bytes().get(..shape.len())?.iter().zip(shape).all(fits).then(|| &text[shape.len()..])
}

/// What follows `12:00:00`, with its fraction and zone.
fn after_clock(text: &str) -> Option<&str> {
    let rest = after_shape(text, b"00:00:00")?;
    let length = rest
        .bytes()
        .take_while(|byte| matches!(byte, b'0'..=b'9' | b'.' | b',' | b'+' | b'-' | b':' | b'Z'))
        .count();
    Some(&rest[length..])
}

fn after_time(text: &str) -> Option<&str> {
    let after_date = after_shape(text, b"0000-00-00").and_then(|rest| rest.strip_prefix(['T', ' ']));
    after_clock(after_date.unwrap_or(text))
}

fn after_space(text: &str) -> Option<&str> {
    if text.is_empty() { Some(text) } else { text.strip_prefix([' ', '\t']) }
}

/// A time that a level follows is a debug log's own, and stays.
fn after_timestamp(text: &str) -> Option<&str> {
    let rest = after_space(after_time(text)?)?;
    let has_level =
        rest.strip_prefix('[').is_some_and(|rest| LOG_LEVELS.iter().any(|level| rest.starts_with(level)));
    // Terraform counts milliseconds, and CI systems finer.
    if has_level && after_shape(text, b"0000-00-00T00:00:00.0000").is_none() {
        return None;
    }
    // GitLab names the stream next, and Jenkins leaves two spaces after a bare time.
    let after_stream = after_shape(rest, b"00O").or_else(|| after_shape(rest, b"00E"));
    Some(match after_stream {
        Some(rest) => rest.strip_prefix([' ', '+']).unwrap_or(rest),
        None if after_shape(text, b"00:00:00  ").is_some() => &rest[1..],
        None => rest,
    })
}

fn after_bracketed_time(text: &str) -> Option<&str> {
    after_space(after_time(&text[1..])?.strip_prefix(']')?)
}

/// ` STDOUT [unit] terraform: text`, after the time.
fn terragrunt(rest: &str) -> Option<Unwrapped<'_>> {
    let (level, rest) = rest.strip_prefix(' ')?.split_once(' ')?;
    let is_output = matches!(level, "STDOUT" | "STDERR");
    if !is_output && !LOG_LEVELS.contains(&level) {
        return None;
    }
    let rest = rest.trim_start();
    let (unit, rest) = match rest.strip_prefix('[').and_then(|rest| rest.split_once("] ")) {
        Some((unit, rest)) => (Some(unit), rest),
        None => (None, rest),
    };
    let is_tool = |name: &str| {
        !name.contains(' ') && (is_output || name.contains("terraform") || name.contains("tofu"))
    };
    Some(
        match rest.split_once(':').filter(|(tool, _)| is_tool(tool)).and_then(|(_, text)| after_space(text)) {
            Some(text) => Unwrapped::Output { unit, text },
            None if is_output => Unwrapped::Output { unit, text: rest },
            None if level == "ERROR" => Unwrapped::Failure,
            None => Unwrapped::Chatter,
        },
    )
}

/// `[unit] text`, as older Terragrunt and Jenkins's parallel branches print it.
fn bracketed(line: &str) -> Unwrapped<'_> {
    let Some((name, rest)) = line[1..].split_once(']') else { return plain(line) };
    if name == "terragrunt"
        && ["error occurred", "errors occurred", "Hit multiple errors", "finished with an error"]
            .iter()
            .any(|words| rest.contains(words))
    {
        return Unwrapped::Failure;
    }
    if matches!(name, "Pipeline" | "terragrunt") {
        return Unwrapped::Chatter;
    }
    let is_unit = name.contains(|c: char| c.is_ascii_lowercase())
        && name.chars().all(|c| c.is_alphanumeric() || "_-./\\".contains(c));
    match after_space(rest) {
        Some(text) if is_unit && !rest.is_empty() => Unwrapped::Output { unit: Some(name), text },
        _ => plain(line),
    }
}

/// Workflow commands, GitLab's sections, and Terragrunt's other log formats.
fn marked(line: &str) -> Unwrapped<'_> {
    if line.starts_with("ERRO[") || (line.starts_with("{\"time\":") && line.contains("\"level\":\"error\"")) {
        return Unwrapped::Failure;
    }
    if let Some((command, text)) = line.strip_prefix("##[").and_then(|rest| rest.split_once(']')) {
        let shows_output = matches!(command, "group" | "command" | "error" | "warning")
            && !text.starts_with("Process completed");
        return if shows_output { plain(text) } else { Unwrapped::Chatter };
    }
    if line.starts_with("time=") && line.contains(" level=") {
        let (fields, text) = line.split_once(" msg=").unwrap_or((line, ""));
        let unit = fields.split(' ').find_map(|field| field.strip_prefix("prefix="));
        return if fields.contains(" level=std") {
            Unwrapped::Output { unit, text }
        } else if fields.contains(" level=error") {
            Unwrapped::Failure
        } else {
            Unwrapped::Chatter
        };
    }
    let is_command = line
        .strip_prefix("::")
        .is_some_and(|rest| rest.starts_with(char::is_alphabetic) && rest.contains("::"));
    let is_chatter =
        is_command || ["section_start:", "section_end:", "##vso["].iter().any(|mark| line.starts_with(mark));
    if is_chatter { Unwrapped::Chatter } else { plain(line) }
}

/// The line without a Markdown fence at either end, where it has one and more beside it.
pub fn without_fence(line: &str) -> Option<&str> {
    const FENCE: &str = "```";
    let opened = line.trim_start().strip_prefix(FENCE).map(|rest| {
        let rest = rest.trim_start_matches('`');
        ["hcl ", "diff ", "text ", "console ", "json "]
            .iter()
            .find_map(|tag| rest.strip_prefix(tag))
            .unwrap_or(rest)
    });
    let closed = opened.unwrap_or(line).trim_end().strip_suffix(FENCE).map(|rest| rest.trim_end_matches('`'));
    // One word after an opening fence names the language.
    closed
        .or(opened.filter(|rest| rest.trim().contains([' ', '{', '╷'])))
        .filter(|rest| !rest.trim().is_empty())
}

/// The project that an Atlantis comment's heading names.
pub fn atlantis_project(line: &str) -> Option<String> {
    if !line.starts_with("Ran ") && !line.starts_with("### ") {
        return None;
    }
    let field = |label: &str| Some(line.split_once(label)?.1.split_once('`')?.0);
    let folder = field("dir: `")?;
    Some(match (field("project: `"), field("workspace: `")?) {
        (Some(project), _) => project.to_owned(),
        (None, "default") => folder.to_owned(),
        (None, workspace) => format!("{folder} ({workspace})"),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_systems_prefix_goes_and_the_indentation_stays() {
        for prefix in [
            "2024-06-11T13:05:47.0006673Z ",
            "2024-06-11T13:05:47.000667Z 01O ",
            "[2024-06-11T13:05:47.123Z] ",
            "13:05:47  ",
            "[13:05:47] ",
            "13:05:47.123 STDOUT tofu: ",
            "2024-06-11T13:05:47.0006673Z 13:05:47.123 STDERR terraform: ",
        ] {
            assert_eq!(unwrap(&format!("{prefix}  # a")), plain("  # a"), "{prefix}");
        }
    }

    #[test]
    fn a_debug_log_keeps_its_own_time() {
        let line = "2024-06-11T13:05:47.906+0200 [INFO]  Terraform version: 1.5.7";
        assert_eq!(unwrap(line), plain(line));
        assert_eq!(unwrap(&format!("2024-06-11T13:05:47.0006673Z {line}")), plain(line));
    }

    #[test]
    fn terragrunt_names_the_unit() {
        for line in [
            "05:32:45.648 STDOUT [live/db] terraform: x",
            "[live/db] x",
            "time=2024-06-11T13:05:47Z level=stdout prefix=live/db tf-path=tofu msg=x",
        ] {
            assert_eq!(unwrap(line), Unwrapped::Output { unit: Some("live/db"), text: "x" });
        }
        assert_eq!(unwrap("05:27:42.295 ERROR  error occurred:"), Unwrapped::Failure);
    }
}
