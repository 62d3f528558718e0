//! Says why a command matched nothing.

use anyhow::Result;
use jni::{JValue, jni_sig, jni_str};
use sandweft_jvm::{Env, Vm, caught};
use sandweft_model::problem::{nearest, quote};

use super::survey::{Loaded, with_loaded};
use super::{CommandAdvisor, Selection};

const MAX_SUGGESTIONS: usize = 5;

pub struct Reason {
    pub text: String,
    /// False if a class that is yet to be loaded is the likelier answer.
    pub is_mistake: bool,
}

fn mistake(text: String) -> Reason {
    Reason { text, is_mistake: true }
}

fn matter_of_time(text: String) -> Reason {
    Reason { text, is_mistake: false }
}

pub fn nothing_matched(vm: Vm, env: &mut Env, advisor: &CommandAdvisor) -> Result<Reason> {
    let selection = &advisor.selection;
    with_loaded(vm, env, |env, loaded| {
        let mut members: Vec<_> =
            loaded.iter().filter(|class| advisor.state().family.contains(&class.name)).collect();
        if members.is_empty() {
            return Ok(no_class(env, selection, loaded));
        }
        let class = quote(selection.class.as_str());
        members.retain(|member| {
            vm.loader_hash(env, &member.class).is_ok_and(|hash| selection.admits_loader(hash))
        });
        if members.is_empty() {
            return Ok(mistake(format!("that loader has not loaded {class}; `sc -d` shows which have")));
        }
        members.retain(|member| !selection.excludes(&member.name));
        if members.is_empty() {
            return Ok(mistake(format!("--exclude-class-pattern leaves out all that {class} matches")));
        }
        Ok(no_method(vm, env, selection, &members, loaded))
    })
}

fn no_class(env: &mut Env, selection: &Selection, loaded: &[Loaded]) -> Reason {
    let typed = selection.class.as_str();
    let missing = format!("no loaded class matches {}", quote(typed));
    if selection.class.exact().is_some_and(|name| is_on_class_path(env, &name)) {
        return matter_of_time(format!("{} is on the class path, but has not been loaded", quote(typed)));
    }
    if let Some((class, method)) =
        typed.rsplit_once('.').filter(|(class, _)| loaded.iter().any(|other| other.name == *class))
    {
        return mistake(format!(
            "{missing}; a method is written `{class} {method}`, and a nested class `{class}${method}`"
        ));
    }
    let simple = |name: &str| name.rsplit(['.', '/', '$']).next().unwrap_or(name).to_lowercase();
    let (names, wanted) = (loaded.iter().map(|class| class.name.as_str()), simple(typed));
    let mut near: Vec<_> = nearest(typed, names.clone()).into_iter().collect();
    if near.is_empty() {
        // The package is missing or wrong.
        near.extend(names.filter(|name| simple(name) == wanted).take(MAX_SUGGESTIONS));
    }
    if near.is_empty() {
        return matter_of_time(missing);
    }
    mistake(format!(
        "{missing}; did you mean {}?",
        near.into_iter().map(quote).collect::<Vec<_>>().join(" or ")
    ))
}

fn is_on_class_path(env: &mut Env, class_name: &str) -> bool {
    let found = caught(env, |env| {
        let resource = env.new_string(class_name.replace('.', "/") + ".class")?;
        let (loader, signature) =
            (jni_str!("java/lang/ClassLoader"), jni_sig!("(Ljava/lang/String;)Ljava/net/URL;"));
        let url = env.call_static_method(
            loader,
            jni_str!("getSystemResource"),
            signature,
            &[JValue::Object(&resource)],
        )?;
        Ok(!url.l()?.is_null())
    });
    found.unwrap_or(false)
}

fn no_method(vm: Vm, env: &Env, selection: &Selection, members: &[&Loaded], loaded: &[Loaded]) -> Reason {
    let declared = |class: &Loaded| vm.declared_methods(&class.class).unwrap_or_default();
    let methods: Vec<_> = members
        .iter()
        .flat_map(|&class| declared(class).into_iter().map(move |method| (class, method)))
        .collect();
    let matching = || methods.iter().filter(|(_, method)| selection.matches_method(&method.name));

    if let Some((class, method)) = matching().find(|(_, method)| method.is_abstract()) {
        return matter_of_time(format!(
            "{}.{} is abstract, and no loaded class implements it (lambdas and method references cannot be \
             woven, but a lambda's body can be named, as in `lambda$main$0`)",
            class.name, method.name
        ));
    }
    if let Some((class, method)) = matching().next() {
        let obstacle =
            if method.is_native() { "is native" } else { "is in a class that the JVM lets nobody change" };
        return mistake(format!("{}.{} {obstacle}; name its caller", class.name, method.name));
    }
    let (class, method) = (quote(selection.class.as_str()), quote(selection.method.as_str()));
    let missing = format!("{class} declares no method {method}");
    let is_exact = selection.class.exact().is_some();
    let is_supertype = |other: &&Loaded| is_exact && vm.is_subtype(env, &members[0].class, &other.class);
    let declares =
        |other: &&Loaded| declared(other).iter().any(|method| selection.matches_method(&method.name));
    if let Some(ancestor) = loaded.iter().filter(is_supertype).find(declares) {
        return mistake(format!(
            "{missing}, but inherits one; name {}, which declares it",
            quote(&ancestor.name)
        ));
    }
    match nearest(selection.method.as_str(), methods.iter().map(|(_, method)| method.name.as_str())) {
        Some(near) => mistake(format!("{missing}; did you mean {}?", quote(near))),
        None => Reason { text: format!("{missing}; `sm` lists its methods"), is_mistake: is_exact },
    }
}
