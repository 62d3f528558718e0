//! `sc` and `sm`

use anyhow::{Result, ensure};
use sandweft_jvm::{Env, Vm};
use sandweft_model::control::inspect::Finding;
use sandweft_model::control::inspect::classes::{ClassDetails, ClassFacts, FieldFacts, MethodFacts, Sc, Sm};
use sandweft_model::control::names::NamePattern;
use sandweft_model::interception::take_source_type;
use sandweft_model::problem::quote;

use super::loaded::{Classes, Loaded};
use super::query::{Given, Query, ask};
use super::values;
use crate::Session;

pub fn search(session: &mut Session, env: &mut Env, arguments: &Sc) -> Result<Finding> {
    let vm = session.vm;
    let classes = Classes::read(vm, env)?;
    let roots = classes.matching(env, &arguments.classes)?;
    let found = classes.with_subtypes(env, &roots);
    if !arguments.details && !arguments.fields {
        return Ok(Finding::Sc { classes: found.into_iter().map(Loaded::facts).collect() });
    }
    let mut detailed = Vec::new();
    for loaded in first_of(session, found, arguments.limit)? {
        session.job.check()?;
        let mut facts = describe(vm, env, loaded)?;
        if let Some(details) = facts.details.as_mut().filter(|_| arguments.fields) {
            details.fields = fields(vm, env, loaded, arguments.depth)?;
        }
        detailed.push(facts);
    }
    Ok(Finding::Sc { classes: detailed })
}

fn first_of<T>(session: &mut Session, mut found: Vec<T>, limit: usize) -> Result<Vec<T>> {
    if found.len() > limit {
        session
            .notice(format!("{} classes match; showing the first {limit}, which -n raises", found.len()))?;
        found.truncate(limit);
    }
    Ok(found)
}

pub fn describe(vm: Vm, env: &mut Env, loaded: &Loaded) -> Result<ClassFacts> {
    let given = Given::subject(&loaded.class);
    let mut details: ClassDetails = ask(
        vm,
        env,
        r#"#{"codeSource": #this.getProtectionDomain().codeSource.location.toString(),
            "modifiers": @java.lang.reflect.Modifier@toString(#this.getModifiers()),
            "interfaces": #this.getInterfaces().{getName()}}"#,
        given,
    )?;
    // An annotation whose class is missing makes reflection throw.
    details.annotations = ask(vm, env, "#this.getDeclaredAnnotations().{annotationType().getName()}", given)
        .unwrap_or_default();
    details.superclasses =
        chain(vm, env, given, "#this.getSuperclass()", "#this.getSuperclass()", "#this.getName()")?;
    let loader_name = r#"#this.class.name + "@" + @java.lang.Integer@toHexString(id(#this))"#;
    details.loaders = chain(vm, env, given, "#this.getClassLoader()", "#this.getParent()", loader_name)?;
    Ok(ClassFacts { details: Some(details), ..loaded.facts() })
}

/// The name of each object, from `first` on by way of `next`.
fn chain(vm: Vm, env: &mut Env, given: Given, first: &str, next: &str, name: &str) -> Result<Vec<String>> {
    let (next, name, mut names) = (Query::new(vm, next)?, Query::new(vm, name)?, Vec::new());
    let mut link = Query::new(vm, first)?.objects(env, given)?.pop();
    while let Some(object) = link {
        names.push(name.read(env, Given::subject(&object))?);
        link = next.objects(env, Given::subject(&object))?.pop();
    }
    Ok(names)
}

fn fields(vm: Vm, env: &mut Env, loaded: &Loaded, depth: usize) -> Result<Vec<FieldFacts>> {
    let mut fields: Vec<FieldFacts> = ask(
        vm,
        env,
        r#"#this.getDeclaredFields().{ #{"name": getName(), "declaration":
            (@java.lang.reflect.Modifier@toString(getModifiers()) + " " + getType().getTypeName() + " " + getName()).trim()} }"#,
        Given::subject(&loaded.class),
    )?;
    for (name, value) in values::statics(vm, env, loaded, |_| true, None, depth)? {
        fields
            .iter_mut()
            .filter(|field| field.name == name)
            .for_each(|field| field.value = Some(value.clone()));
    }
    Ok(fields)
}

pub fn methods(session: &mut Session, env: &mut Env, arguments: &Sm) -> Result<Finding> {
    let vm = session.vm;
    let classes = Classes::read(vm, env)?;
    let found = classes.matching(env, &arguments.classes)?;
    let pattern =
        arguments.method.as_ref().map(|method| NamePattern::new(method, arguments.classes.is_regex));
    let pattern = pattern.transpose().map_err(anyhow::Error::msg)?;
    let mut methods = Vec::new();
    for loaded in first_of(session, found, arguments.limit)? {
        session.job.check()?;
        // Reflection comes first: it links a class that is only loaded, which JVMTI needs.
        let declarations = if arguments.details || vm.declared_methods(&loaded.class).is_err() {
            declarations(vm, env, loaded).unwrap_or_default()
        } else {
            Vec::new()
        };
        let mut declared = vm.declared_methods(&loaded.class).unwrap_or_default();
        declared.retain(|method| {
            method.name != "<clinit>" && pattern.as_ref().is_none_or(|pattern| pattern.matches(&method.name))
        });
        declared.sort_by(|a, b| (&a.name, &a.descriptor).cmp(&(&b.name, &b.descriptor)));
        methods.extend(declared.into_iter().map(|method| {
            let name = if method.name == "<init>" { &loaded.name } else { &method.name };
            let mut rest = method.descriptor.trim_start_matches('(');
            let parameters: Vec<String> = std::iter::from_fn(|| take_source_type(&mut rest)).collect();
            let declaration =
                declarations.iter().find(|(held, types, _)| held == name && *types == parameters);
            MethodFacts {
                class_name: loaded.name.clone(),
                declaration: declaration.filter(|_| arguments.details).map(|(.., text)| text.trim().into()),
                name: method.name,
                descriptor: method.descriptor,
            }
        }));
    }
    ensure!(
        !methods.is_empty(),
        "{} declares no such method; inherited ones are listed by their own class",
        quote(&arguments.classes.class)
    );
    Ok(Finding::Sm { methods })
}

/// The name, the parameter types and the declaration of each method and constructor.
fn declarations(vm: Vm, env: &mut Env, loaded: &Loaded) -> Result<Vec<(String, Vec<String>, String)>> {
    let mut all = Vec::new();
    for getter in ["getDeclaredConstructors", "getDeclaredMethods"] {
        let query = format!(
            r#"#this.{getter}().{{ {{getName(), getParameterTypes().{{getTypeName()}},
                getDeclaredAnnotations().{{"@" + annotationType().getName() + " "}}, toGenericString()}} }}"#
        );
        let found: Vec<(String, Vec<String>, Vec<String>, String)> =
            ask(vm, env, &query, Given::subject(&loaded.class))?;
        all.extend(
            found
                .into_iter()
                .map(|(name, types, annotations, text)| (name, types, annotations.concat() + &text)),
        );
    }
    Ok(all)
}
