//! A program's name, from its command line. The rest of the line stays out of a page that is meant to be shared.

const OPTIONS_WITH_VALUES: &[&str] = &["-cp", "-classpath", "--class-path", "-p", "--module-path"];

/// The main class, or the jar's file name.
pub fn of(command_line: &str) -> Option<String> {
    let mut words = command_line.split_whitespace().skip(1);
    while let Some(word) = words.next() {
        match word {
            "-jar" | "-m" | "--module" => return words.next()?.rsplit('/').next().map(str::to_owned),
            _ if OPTIONS_WITH_VALUES.contains(&word) => drop(words.next()),
            _ if is_class_name(word) => return Some(word.into()),
            _ => {}
        }
    }
    None
}

fn is_class_name(word: &str) -> bool {
    word.chars().all(|c| c.is_alphanumeric() || matches!(c, '.' | '_' | '$'))
        && word.rsplit('.').next().is_some_and(|name| name.starts_with(char::is_uppercase))
}

#[cfg(test)]
mod tests {
    #[test]
    fn options_and_their_values_are_passed_over() {
        assert_eq!(super::of("java -Dgreeting=a b -cp Lib shop.Main Secret").as_deref(), Some("shop.Main"));
        assert_eq!(super::of("java --add-opens a/b=C -jar /opt/shop.jar X").as_deref(), Some("shop.jar"));
        assert_eq!(super::of(""), None);
    }
}
