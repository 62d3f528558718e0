//! `${NAME}` and `${NAME:-default}` in values. `$${` writes a literal `${`.

/// Looks up an environment variable.
pub(super) type Lookup<'a> = &'a dyn Fn(&str) -> Result<Option<String>, String>;

pub(super) fn expand(text: &str, lookup: Lookup) -> Result<String, String> {
    let mut expanded = String::new();
    let mut rest = text;
    while let Some((before, after)) = rest.split_once("${") {
        expanded.push_str(before);
        if before.ends_with('$') {
            expanded.push('{');
            rest = after;
            continue;
        }
        let malformed = || "write `${NAME}` or `${NAME:-default}`, or `$${` for a literal `${`".to_owned();
        let (reference, after) = after.split_once('}').ok_or_else(malformed)?;
        let (name, default) = reference.split_once(":-").map_or((reference, None), |(n, d)| (n, Some(d)));
        let is_name = !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        if !is_name || reference.contains("${") {
            return Err(malformed());
        }
        match (lookup(name)?, default) {
            (Some(value), None) => expanded.push_str(&value),
            (Some(value), Some(_)) if !value.is_empty() => expanded.push_str(&value),
            (_, Some(default)) => expanded.push_str(default),
            (None, None) => {
                return Err(format!(
                    "the variable {name} is not set; set it, or write `${{{name}:-default}}`"
                ));
            }
        }
        rest = after;
    }
    Ok(expanded + rest)
}
