//! A text with values filled in, as packs write ids: `{node}/{vmid}`, `{Arn>:table/}`.

use schemars::JsonSchema;
use serde::Deserialize;

/// A text in which `{selector}` stands for a value. After the selector, `>text` keeps what follows
/// the first such text, and `<text` what comes before it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "String")]
pub struct Template(Vec<Piece>);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Piece {
    Text(String),
    Value { selector: String, cuts: Vec<Cut> },
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Cut {
    After(String),
    Before(String),
}

impl Template {
    /// One text for each value that `select` finds, and none where a selector finds nothing.
    pub fn fill<'v>(&self, select: impl Fn(&str) -> Vec<&'v str>) -> Vec<String> {
        let mut filled = vec![String::new()];
        for piece in &self.0 {
            let values = match piece {
                Piece::Text(text) => vec![text.as_str()],
                Piece::Value { selector, cuts } => {
                    let cut = |value| cuts.iter().try_fold(value, |value, cut| cut.of(value));
                    select(selector).into_iter().filter_map(cut).filter(|value| !value.is_empty()).collect()
                }
            };
            filled = filled
                .iter()
                .flat_map(|head| values.iter().map(move |value| [head, *value].concat()))
                .collect();
        }
        filled
    }
}

impl Cut {
    fn of<'v>(&self, value: &'v str) -> Option<&'v str> {
        match self {
            Cut::After(text) => value.split_once(text).map(|(_, after)| after),
            Cut::Before(text) => value.split_once(text).map(|(before, _)| before),
        }
    }
}

impl TryFrom<String> for Template {
    type Error = String;

    fn try_from(written: String) -> Result<Self, String> {
        const SIGNS: [char; 2] = ['>', '<'];
        let fault = || format!("`{written}` is not a template such as \"{{node}}/{{vmid}}\"");
        let (mut pieces, mut rest) = (Vec::new(), written.as_str());
        while let Some((text, opened)) = rest.split_once('{') {
            let (inside, after) = opened.split_once('}').ok_or_else(fault)?;
            if inside.contains('{') || text.contains('}') || inside.split(SIGNS).any(str::is_empty) {
                return Err(fault());
            }
            let mut words = inside.split(SIGNS).map(str::to_owned);
            let selector = words.next().unwrap_or_default();
            let cut = |(sign, text)| if sign == ">" { Cut::After(text) } else { Cut::Before(text) };
            pieces.extend((!text.is_empty()).then(|| Piece::Text(text.into())));
            pieces.push(Piece::Value { selector, cuts: inside.matches(SIGNS).zip(words).map(cut).collect() });
            rest = after;
        }
        if pieces.is_empty() || rest.contains('}') {
            return Err(fault());
        }
        pieces.extend((!rest.is_empty()).then(|| Piece::Text(rest.into())));
        Ok(Self(pieces))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn filled(template: &str) -> Vec<String> {
        Template::try_from(template.to_owned()).unwrap().fill(|selector| match selector {
            "arn" => vec!["arn:aws:logs:eu:1:log-group:/a:*"],
            "disks" => vec!["a", "", "b"],
            _ => Vec::new(),
        })
    }

    #[test]
    fn values_are_cut_and_each_gives_a_text() {
        assert_eq!(filled("{arn>log-group:<:*}"), ["/a"]);
        assert_eq!(filled("{disks}@{arn>:>:<:}."), ["a@logs.", "b@logs."]);
        assert_eq!((filled("{arn}/{absent}").len(), filled("{arn>absent}").len()), (0, 0));
    }

    #[test]
    fn a_malformed_template_is_refused() {
        for written in ["", "id", "{id", "{}", "{id>}", "{a{b}", "{id}}"] {
            assert!(
                Template::try_from(written.to_owned()).unwrap_err().contains("not a template"),
                "{written}"
            );
        }
    }
}
