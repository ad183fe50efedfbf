//! Command lines, as a shell's prompt or a CI system echoes them.

use crate::model::transcript::CommandKind;

const MAX_LINE_BYTES: usize = 32 << 10;
const PROGRAMS: [&str; 5] = ["terraform", "tofu", "terragrunt", "terraform-bin", "tofu-bin"];
const OTHER_SUBCOMMANDS: [&str; 9] =
    ["init", "validate", "show", "state", "output", "fmt", "taint", "workspace", "test"];
const OPTIONS_WITH_VALUE: [&str; 6] = ["-var", "-var-file", "-target", "-replace", "-parallelism", "-state"];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct CommandLine {
    /// `None` for a command that neither plans nor changes objects.
    pub kind: Option<CommandKind>,
    pub destroy: bool,
    pub is_targeted: bool,
    /// It applies a saved plan, and so plans nothing.
    pub has_plan_file: bool,
    /// What it prints goes to a file or another program.
    pub is_redirected: bool,
}

pub fn parse(line: &str) -> Option<CommandLine> {
    if line.len() > MAX_LINE_BYTES || !["terra", "tofu"].iter().any(|name| line.contains(name)) {
        return None;
    }
    let words: Vec<&str> = line.split_whitespace().collect();
    let program = (0..words.len()).find(|at| is_program(words[*at]) && follows_prompt(&words[..*at]))?;
    let ends_command = |word: &&&str| word.starts_with(['|', '>', '&', ';']) || word.starts_with("2>");
    let arguments: Vec<&str> =
        words[program + 1..].iter().take_while(|word| !ends_command(word)).copied().collect();
    let at =
        arguments.iter().position(|word| !word.starts_with('-') && !matches!(*word, "run" | "run-all"))?;
    let (subcommand, options) = (arguments[at], &arguments[at + 1..]);
    let kind = match subcommand {
        "plan" => Some(CommandKind::Plan),
        "apply" | "destroy" => Some(CommandKind::Apply),
        "import" => Some(CommandKind::Import),
        "refresh" => Some(CommandKind::Refresh),
        other if OTHER_SUBCOMMANDS.contains(&other) => None,
        _ => return None,
    };
    let has = |name: &str| {
        options.iter().any(|option| {
            option.starts_with('-')
                && !option.ends_with("=false")
                && option.trim_start_matches('-').split('=').next() == Some(name)
        })
    };
    let is_operand = |pair: &[&str]| {
        !pair[1].starts_with('-') && !pair[1].contains('=') && !OPTIONS_WITH_VALUE.contains(&pair[0])
    };
    Some(CommandLine {
        kind,
        destroy: subcommand == "destroy" || has("destroy"),
        is_targeted: has("target") || has("exclude") || has("target-file") || has("exclude-file"),
        is_redirected: words[program..].iter().any(|word| word.starts_with(['|', '>'])),
        has_plan_file: subcommand == "apply" && arguments[at..].windows(2).any(is_operand),
    })
}

fn is_program(word: &str) -> bool {
    let name = word.rsplit(['/', '\\', '>', '$']).next().unwrap_or(word);
    // A path on Windows may be in quotes.
    let name = if name.len() < word.len() { name.trim_end_matches('"') } else { name };
    PROGRAMS.contains(&name.strip_suffix(".exe").unwrap_or(name))
}

/// Prose names commands too, but not straight after a prompt or at the start of a line.
fn follows_prompt(before: &[&str]) -> bool {
    let is_setting = |word: &str| {
        word.split_once('=').is_some_and(|(name, _)| name.starts_with(|c: char| c.is_ascii_uppercase()))
    };
    match before.iter().rposition(|word| !is_setting(word) && !matches!(*word, "sudo" | "time")) {
        None => true,
        Some(0) if matches!(before[0], "+" | "Run" | "Running:") => true,
        // A lone `#` opens a comment more often than it is root's prompt.
        Some(at) => before[at] != "#" && before[at].ends_with(['$', '#', '%', '>', '❯', '✗', '»']),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_is_found_after_any_prompt() {
        for line in [
            "me@host:~/terraform$ TF_LOG=debug terraform -chdir=a plan -destroy",
            r"PS C:\infra> .\terraform.exe plan -destroy",
            "[command]/usr/local/bin/tofu plan -destroy | tee out",
            "+ terragrunt run --all -- plan -destroy",
        ] {
            let command = parse(line).unwrap();
            assert_eq!((command.kind, command.destroy), (Some(CommandKind::Plan), true), "{line}");
        }
    }

    #[test]
    fn prose_is_no_command() {
        assert_eq!(parse("if you run terraform apply now"), None);
        assert_eq!(parse(r#""terraform apply" is subsequently run."#), None);
    }

    #[test]
    fn only_an_operand_is_a_plan_file() {
        assert!(parse("terraform apply -no-color tfplan").unwrap().has_plan_file);
        assert!(!parse("terraform apply -var-file prod.tfvars > out").unwrap().has_plan_file);
    }
}
