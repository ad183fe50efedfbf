//! Commands as a person would paste them.

/// The words, each quoted where a POSIX shell would otherwise read something into it.
pub fn command_line<'w>(words: impl IntoIterator<Item = &'w str>) -> String {
    let quoted = |word: &str| {
        let plain =
            !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric() || "-_./=:,@+".contains(c));
        if plain { word.to_owned() } else { format!("'{}'", word.replace('\'', r"'\''")) }
    };
    words.into_iter().map(quoted).collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_address_with_a_key_is_quoted() {
        assert_eq!(super::command_line(["untaint", r#"t.n["it's"]"#]), r#"untaint 't.n["it'\''s"]'"#);
    }
}
