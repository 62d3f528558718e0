//! `getstatic`, `ognl` and `vmtool`

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use sandweft_collect::capture::{Access, Program, Scope, snapshot};
use sandweft_jvm::objects::Objects;
use sandweft_jvm::{Env, JClass, Vm};
use sandweft_model::control::Reply;
use sandweft_model::control::inspect::Finding;
use sandweft_model::control::inspect::classes::ClassChoice;
use sandweft_model::control::inspect::values::{Action, Getstatic, Ognl, Vmtool};
use sandweft_model::control::names::NamePattern;
use sandweft_model::expression::{Expression, Node};
use sandweft_model::problem::quote;
use serde_json::Value as Json;

use super::histogram;
use super::loaded::{Classes, Loaded, the_only};
use super::query::{Given, MAX_VALUE_BYTES, Query, ask};
use crate::Session;

const MAX_INSTANCES: usize = 100_000;

pub fn getstatic(session: &mut Session, env: &mut Env, arguments: &Getstatic) -> Result<()> {
    let vm = session.vm;
    let classes = Classes::read(vm, env)?;
    let loaded = the_only(&classes.matching(env, &arguments.classes)?, "classes match")?;
    let pattern =
        NamePattern::new(&arguments.field, arguments.classes.is_regex).map_err(anyhow::Error::msg)?;
    let expression = arguments.expression.as_deref().map(Expression::about_a_value).transpose()?;
    ensure!(
        vm.is_initialized(&loaded.class),
        "{} has not been initialised, so its fields have no values yet",
        loaded.name
    );
    let found = statics(vm, env, loaded, |name| pattern.matches(name), expression, arguments.depth)?;
    ensure!(
        !found.is_empty(),
        "{} has no static field {}; `sc -f` lists its fields",
        loaded.name,
        quote(&arguments.field)
    );
    found.into_iter().try_for_each(|(name, value)| {
        session.send(Reply::Inspect(Finding::Value { name: Some(name), value }))
    })
}

/// The class's static fields that are wanted, each as `expression` makes it.
pub fn statics(
    vm: Vm,
    env: &mut Env,
    loaded: &Loaded,
    is_wanted: impl Fn(&str) -> bool,
    expression: Option<Expression>,
    depth: usize,
) -> Result<Vec<(String, Json)>> {
    let program = expression.map(|expression| Program::new(expression, Access::operator()));
    Objects::with(vm, env, |objects| {
        let class_object = objects.adopt(&loaded.class).context("the class is gone")?;
        let (class, loader) = (objects.class_info(class_object)?, objects.loader_of(class_object)?);
        let own = class.fields().filter(|field| field.is_static() && Arc::ptr_eq(field.holder(), &class));
        let wanted: Vec<_> = own.filter(|field| is_wanted(field.name())).collect();
        let read = |field| {
            let subject = objects.get_static(field)?;
            let scope = Scope { subject: Some(subject), loader, ..Scope::default() };
            let value =
                program.as_ref().map_or(Ok(subject.into()), |program| program.evaluate(objects, &scope))?;
            Ok((field.name().to_owned(), snapshot(objects, &value, depth, MAX_VALUE_BYTES / wanted.len())))
        };
        wanted.iter().map(read).collect()
    })?
}

pub fn ognl(vm: Vm, env: &mut Env, arguments: Ognl) -> Result<Finding> {
    let classes = Classes::read(vm, env)?;
    let home = match classes.of_chosen_loader(env, &arguments.loader)? {
        Some(chosen) => Some(chosen),
        None => home_of(&classes, arguments.expression.root())?,
    };
    let loader = home.map(|loaded| loaded.loader(vm, env)).transpose()?.flatten();
    let given = Given { loader: loader.as_deref(), ..Given::default() };
    Ok(Finding::Value {
        name: None,
        value: Query::of(vm, arguments.expression, arguments.depth).read(env, given)?,
    })
}

/// The first of the application's classes that the expression names. Its loader is then used for all,
/// so that a fat jar or a web application needs no `-c`.
fn home_of<'a, 'local>(classes: &'a Classes<'local>, node: &Node) -> Result<Option<&'a Loaded<'local>>> {
    if let Node::StaticField(name, _) | Node::StaticCall(name, ..) = node {
        let is_named =
            |loaded: &&Loaded| loaded.name == *name && loaded.loader_hash != 0 && !name.starts_with("java.");
        let copies: Vec<&Loaded> = classes.all.iter().filter(is_named).collect();
        if !copies.is_empty() {
            return the_only(&copies, "class loaders have this class").map(Some);
        }
    }
    node.children().into_iter().find_map(|child| home_of(classes, child).transpose()).transpose()
}

pub fn vmtool(session: &mut Session, env: &mut Env, arguments: Vmtool) -> Result<()> {
    let vm = session.vm;
    match arguments.action {
        Action::ForceGc => {
            vm.collect_garbage(env)?;
            session.notice("garbage is collected; `memory` shows what is left")
        }
        Action::HeapAnalyze => {
            session.send(Reply::Inspect(Finding::Histogram(histogram::take(vm, env, arguments.class_count)?)))
        }
        Action::InterruptThread => {
            let thread = vm.threads(env)?.into_iter().find(|(id, _)| Some(*id) == arguments.thread);
            let (_, thread) = thread.context("there is no such thread; `thread --all` lists them")?;
            ask(vm, env, "#this.interrupt()", Given::subject(&thread))
        }
        Action::GetInstances => {
            let classes = Classes::read(vm, env)?;
            let class = arguments.class.context("name a class with --className")?;
            let roots =
                classes.matching(env, &ClassChoice { class, is_regex: false, loader: arguments.loader })?;
            let root = the_only(&roots, "classes match")?;
            let wanted: Vec<&JClass> =
                classes.with_subtypes(env, &[root]).into_iter().map(|loaded| &loaded.class).collect();
            let limit =
                usize::try_from(arguments.limit).map_or(MAX_INSTANCES, |limit| limit.min(MAX_INSTANCES));
            let instances = vm.instances(env, &wanted, limit)?;
            if instances.len() == limit {
                session.notice(format!(
                    "the search stopped at {limit} instances; --limit raises that, up to {MAX_INSTANCES}"
                ))?;
            }
            let loader = root.loader(vm, env)?;
            let given = Given { objects: &instances, loader: loader.as_deref(), ..Given::default() };
            let value = Query::of(vm, arguments.expression, arguments.depth).read(env, given)?;
            session.send(Reply::Inspect(Finding::Value { name: None, value }))
        }
    }
}
