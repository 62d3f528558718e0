//! InfluxDB's line protocol.

use std::collections::BTreeMap;
use std::fmt::Write;

use records::Record;
use sandweft_sdk::json::Value;

/// Adds the record as one point. Its tags are `processUuid` and the operator's labels.
///
/// Servers that keep points in tables, as InfluxDB Cloud does, refuse a field with the name of a tag. With
/// `distinct_names`, such a field is left out if it repeats the tag, and is otherwise renamed.
pub fn write(out: &mut String, record_type: &str, record: &Record, nanos: u64, distinct_names: bool) {
    push_name(out, record_type);
    let tags = record.labels().chain(record.text("processUuid").map(|id| ("processUuid", id)));
    let tags: BTreeMap<_, _> = tags.filter(|(_, value)| !value.is_empty()).collect();
    for (name, value) in &tags {
        push_key(out, ',', name, distinct_names);
        push_name(out, value);
    }
    let mut separator = ' ';
    for (key, value) in record.flattened().iter().filter(|(_, value)| !value.is_null()) {
        let key = match tags.get(key.as_str()).filter(|_| distinct_names) {
            Some(tag) if value == tag => continue,
            Some(_) => &format!("{key}_field"),
            None => key,
        };
        push_key(out, std::mem::replace(&mut separator, ','), key, distinct_names);
        let _ = match (value, value.as_i64(), value.as_f64()) {
            (Value::String(text), ..) => {
                write!(out, "\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""))
            }
            (_, Some(integer), _) => write!(out, "{integer}i"),
            (_, _, Some(float)) if float.fract() == 0.0 => write!(out, "{float}.0"),
            (_, _, Some(float)) => write!(out, "{float}"),
            (boolean, ..) => write!(out, "{boolean}"),
        };
    }
    let _ = writeln!(out, " {nanos}");
}

fn push_key(out: &mut String, separator: char, key: &str, is_strict: bool) {
    out.push(separator);
    // The server keeps `time` and these two for itself, and from 2.0 every name that starts with `_`.
    if matches!(key, "_field" | "_measurement") || is_strict && key.starts_with('_') {
        out.push_str("label");
    }
    push_name(out, if key == "time" { "time_" } else { key });
    out.push('=');
}

/// Outside quotes there is no way to write a line break, nor a backslash at the end.
fn push_name(out: &mut String, name: &str) {
    for c in name.chars() {
        if matches!(c, ' ' | ',' | '=') {
            out.push('\\');
        }
        out.push(if c.is_control() || c == '\\' { '_' } else { c });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn types_and_escapes_each_value() {
        let json = r#"{"processUuid":"u","a":null,"big":2.5E7,"small":8.0E-4,"n":-1,"ok":true,"s":"q\"\\ ,",
            "gc":[{"name":"a=b,c"}],"labels":{"my team":"x\ny\\"}}"#;
        let mut out = String::new();
        write(&mut out, "T", &Record::parse(json).unwrap(), 5, false);
        let expected = concat!(
            r#"T,my\ team=x_y_,processUuid=u big=25000000.0,gc-a\=b\,c-name="a=b,c",labels-my\ team="x"#,
            "\n",
            r#"y\\",n=-1i,ok=true,processUuid="u",s="q\"\\ ,",small=0.0008 5"#,
            "\n"
        );
        assert_eq!(out, expected);
    }

    #[test]
    fn no_name_is_reserved_or_both_a_tag_and_a_field() {
        let json = r#"{"processUuid":"u","host":"h","labels":{"host":"rack","_field":"x"}}"#;
        let mut out = String::new();
        write(&mut out, "T", &Record::parse(json).unwrap(), 5, true);
        let fields = r#"host_field="h",labels-_field="x",labels-host="rack""#;
        assert_eq!(out, format!("T,label_field=x,host=rack,processUuid=u {fields} 5\n"));
    }
}
