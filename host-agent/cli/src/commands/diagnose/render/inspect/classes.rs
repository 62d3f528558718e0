//! Classes, methods and class loaders.

use std::collections::BTreeMap;

use sandweft_model::control::inspect::classes::{ClassFacts, LoaderFacts, LoaderView, MethodFacts, Origin};

use super::Text;

pub fn class(text: &mut Text, class: &ClassFacts) {
    text.line(&class.name);
    let Some(details) = &class.details else { return };
    let loaders: Vec<&str> = details.loaders.iter().map(String::as_str).chain(["bootstrap"]).collect();
    for (label, value) in [
        ("origin", details.code_source.clone().unwrap_or_default()),
        ("modifiers", details.modifiers.clone()),
        ("annotations", details.annotations.join(", ")),
        ("interfaces", details.interfaces.join(", ")),
        ("superclasses", details.superclasses.join(" > ")),
        ("loaders", loaders.join(" > ")),
        ("loader hash", class.loader_hash.clone()),
    ] {
        if !value.is_empty() {
            text.line(format_args!("  {label:12}  {value}"));
        }
    }
    for field in &details.fields {
        let value = field.value.as_ref().map(|value| format!(" = {value}")).unwrap_or_default();
        text.line(format_args!("  {:12}  {}{value}", "field", field.declaration));
    }
    text.line("");
}

pub fn method(text: &mut Text, method: &MethodFacts) {
    text.line(format_args!("{} {}{}", method.class_name, method.name, method.descriptor));
    method.declaration.iter().for_each(|declaration| text.line(format_args!("  {declaration}")));
}

pub fn origins(text: &mut Text, origins: &[Origin]) {
    if origins.iter().any(|origin| !origin.classes.is_empty()) {
        let rows = origins.iter().flat_map(|origin| {
            origin.classes.iter().map(move |class| [&origin.loader_hash, class, &origin.url])
        });
        return text.table(["LOADER", "CLASS", "URL"], rows);
    }
    let rows = origins.iter().map(|origin| {
        let count = if origin.class_count == 0 { "unused".into() } else { origin.class_count.to_string() };
        [origin.loader_hash.clone(), count, origin.url.clone()]
    });
    text.table(["LOADER", "CLASSES", "URL"], rows);
}

pub fn loaders(text: &mut Text, loaders: &[LoaderFacts], view: LoaderView) {
    match view {
        LoaderView::Types => {
            let mut types = BTreeMap::<&str, (usize, usize)>::new();
            for loader in loaders {
                let (instances, classes) = types.entry(&loader.class_name).or_default();
                (*instances, *classes) = (*instances + 1, *classes + loader.class_count);
            }
            let mut types = Vec::from_iter(types);
            types.sort_by_key(|(_, (_, classes))| std::cmp::Reverse(*classes));
            let rows = types.into_iter().map(|(name, (instances, classes))| {
                [name.into(), instances.to_string(), classes.to_string()]
            });
            text.table(["LOADER", "INSTANCES", "CLASSES"], rows);
        }
        LoaderView::List => {
            let rows = loaders.iter().map(|loader| {
                let parent = loader.parent_hash.clone().unwrap_or("-".into());
                [loader.class_name.clone(), loader.class_count.to_string(), loader.hash.clone(), parent]
            });
            text.table(["LOADER", "CLASSES", "HASH", "PARENT"], rows);
            for loader in loaders {
                loader.classes.iter().for_each(|class| text.line(format_args!("{} {class}", loader.hash)));
            }
        }
        LoaderView::Tree => {
            let mut children = BTreeMap::<Option<&String>, Vec<&LoaderFacts>>::new();
            loaders
                .iter()
                .for_each(|loader| children.entry(loader.parent_hash.as_ref()).or_default().push(loader));
            let mut below = |parent, depth: usize| {
                children.remove(&parent).into_iter().flatten().rev().map(move |child| (child, depth))
            };
            let mut pending: Vec<_> = below(None, 0).collect();
            while let Some((loader, depth)) = pending.pop() {
                let LoaderFacts { class_name, hash, class_count, .. } = loader;
                text.line(format_args!("{}{class_name}@{hash} ({class_count} classes)", "  ".repeat(depth)));
                pending.extend(below(Some(hash), depth + 1));
            }
        }
    }
}
