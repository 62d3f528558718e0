//! Asks the JDK and libraries through the capture language, which checks every call that JNI would not.

use anyhow::{Context, Result};
use sandweft_collect::capture::{Access, Program, Scope, Value, snapshot};
use sandweft_jvm::objects::{Object, Objects};
use sandweft_jvm::{Env, JObject, Vm};
use sandweft_model::control::MAX_MESSAGE_BYTES;
use sandweft_model::expression::Expression;
use serde::de::DeserializeOwned;

/// The most that one value may take of a reply, before JSON's escapes.
pub const MAX_VALUE_BYTES: usize = MAX_MESSAGE_BYTES / 8;

/// The JDK's own factory of management beans. Unlike the public one, it starts nothing else.
pub const BEANS: &str = "@sun.management.ManagementFactoryHelper@";
pub const DIAGNOSTICS: &str = "@java.lang.management.ManagementFactory@getPlatformMXBean(@com.sun.management.HotSpotDiagnosticMXBean@class)";

pub struct Query {
    vm: Vm,
    program: Program,
    depth: usize,
}

/// What a query starts from.
#[derive(Clone, Copy, Default)]
pub struct Given<'a> {
    /// `#this`
    pub subject: Option<&'a JObject<'a>>,
    /// Where `@class@` is looked up.
    pub loader: Option<&'a JObject<'a>>,
    /// `instances`: first these,
    pub objects: &'a [JObject<'a>],
    /// then these. Users' text comes this way, never inside the expression.
    pub texts: &'a [&'a str],
}

impl<'a> Given<'a> {
    pub fn subject(subject: &'a JObject<'a>) -> Self {
        Self { subject: Some(subject), ..Self::default() }
    }

    pub fn texts(texts: &'a [&'a str]) -> Self {
        Self { texts, ..Self::default() }
    }
}

impl Query {
    /// One of our own.
    pub fn new(vm: Vm, text: &str) -> Result<Self> {
        Ok(Self::of(vm, text.parse()?, 2))
    }

    pub fn of(vm: Vm, expression: Expression, depth: usize) -> Self {
        Self { vm, program: Program::new(expression, Access::operator()), depth }
    }

    pub fn read<T: DeserializeOwned>(&self, env: &mut Env, given: Given) -> Result<T> {
        let copy = self.evaluate(env, given, |objects, value| {
            Ok(snapshot(objects, &value, self.depth, MAX_VALUE_BYTES))
        })?;
        serde_json::from_value(copy).context("the JVM's answer has an unexpected shape")
    }

    /// The object that it gives, or each object of the list.
    pub fn objects(
        &self,
        env: &mut Env,
        given: Given,
    ) -> Result<Vec<sandweft_jvm::Global<JObject<'static>>>> {
        self.evaluate(env, given, |objects, value| {
            let values = if let Value::List(values) = value { values } else { vec![value] };
            let kept = values.into_iter().filter_map(|value| {
                if let Value::Object(object) = value { Some(objects.keep(object)) } else { None }
            });
            Ok(kept.collect::<Result<_, _>>()?)
        })
    }

    fn evaluate<T>(
        &self,
        env: &mut Env,
        given: Given,
        finish: impl for<'call> FnOnce(&Objects<'call>, Value<'call>) -> Result<T>,
    ) -> Result<T> {
        Objects::with(self.vm, env, |objects| {
            let adopted = given.objects.iter().filter_map(|object| objects.adopt(object)).map(Ok);
            let instances: Vec<Object> = adopted
                .chain(given.texts.iter().map(|text| objects.new_string(text)))
                .collect::<Result<_, _>>()?;
            let scope = Scope {
                subject: given.subject.map(|subject| objects.adopt(subject).into()),
                loader: given.loader.and_then(|loader| objects.adopt(loader)),
                instances: &instances,
                ..Scope::default()
            };
            finish(objects, self.program.evaluate(objects, &scope)?)
        })?
    }
}

/// Runs one of our own queries once.
pub fn ask<T: DeserializeOwned>(vm: Vm, env: &mut Env, text: &str, given: Given) -> Result<T> {
    Query::new(vm, text)?.read(env, given)
}
