//! From a method as Java source writes it to its JSON in the declaration.

use serde_json::{Value, json};

const SHAPE: &str = "write `[@ANNOTATION] [RETURN_TYPE] [CLASS.]NAME[(TYPES)]`, such as \
                     `com.acme.Orders.place(java.lang.String, int)`, without modifiers, generics or parameter names";

pub fn parse(text: &str, subtypes: bool) -> Result<Value, &'static str> {
    let (head, parameters) = match text.split_once('(') {
        Some((head, rest)) => {
            let list = rest.trim_end().strip_suffix(')').ok_or(SHAPE)?.trim();
            let types = list.split(',').filter(|_| !list.is_empty()).map(|name| type_name(name.trim()));
            (head, Some(types.collect::<Result<Vec<_>, _>>()?))
        }
        None => (text, None),
    };
    let mut words = head.split_whitespace().peekable();
    let annotation =
        words.next_if(|word| word.starts_with('@')).map(|word| type_name(&word[1..])).transpose()?;
    let (method, returns) = (words.next_back().ok_or(SHAPE)?, words.next().map(type_name).transpose()?);
    let (class, name) = match method.rsplit_once('.') {
        Some((class, name)) => (Some(type_name(class)?), name),
        None if subtypes => return Err("`subtypes` needs a class"),
        None => (None, method),
    };
    if words.next().is_some() || name != "<init>" && type_name(name).is_err() {
        return Err(SHAPE);
    }
    Ok(json!({
        "class": class,
        "name": name,
        "parameters": parameters,
        "returns": returns,
        "subtypes": subtypes,
        "annotation": annotation,
    }))
}

fn type_name(text: &str) -> Result<String, &'static str> {
    let is_plain = |c: char| c.is_alphanumeric() || "_$.*[]".contains(c);
    if !text.is_empty() && text.chars().all(is_plain) { Ok(text.replace("...", "[]")) } else { Err(SHAPE) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_part_is_read() {
        assert_eq!(
            parse("@a.Timed int a.B$C.run(byte[], java.lang.String...)", true).unwrap(),
            json!({ "class": "a.B$C", "name": "run", "parameters": ["byte[]", "java.lang.String[]"],
                    "returns": "int", "subtypes": true, "annotation": "a.Timed" })
        );
        let bare = parse("close( )", false).unwrap();
        assert_eq!((&bare["class"], &bare["parameters"]), (&Value::Null, &json!([])));
        assert_eq!(parse("a.B.<init>", false).unwrap()["parameters"], Value::Null);
    }

    #[test]
    fn what_java_source_adds_is_refused() {
        for text in
            ["", "public void a.B.c()", "a.B.c(int count)", "a.B.c(List<T>)", "a.B.c(", "a.B.", "c(a,)"]
        {
            assert!(parse(text, false).is_err(), "{text}");
        }
    }
}
