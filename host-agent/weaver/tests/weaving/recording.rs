//! Advice that hands every value to `Hooks.java`, which prints a line for each event:
//!
//! ```text
//! > method this parameters...               entered
//! < method this parameters... = result      returned
//! ! method this parameters... = message     threw
//! ```

use sandweft_weaver::{Advice, Call, CallSiteAdvice, Class, Hook, Method, Value};

use crate::jdk::{Classes, Jdk};

pub fn call(name: &'static str, arguments: &[Value]) -> Call {
    Call { hook: Hook { class: "Hooks", name }, arguments: arguments.to_vec(), token: None }
}

/// What timing a method takes.
pub fn timing(id: i32) -> Advice {
    let exit = |name| vec![call(name, &[Value::Int(id), Value::Token(3)])];
    Advice {
        enter: vec![Call { token: Some(3), ..call("enter", &[Value::Int(id)]) }],
        on_return: exit("returned"),
        on_throw: exit("threw"),
        ..Advice::default()
    }
}

/// Timing, and every value that the method has.
pub fn everything(method: &Method, id: i32) -> Advice {
    let parameters = (0..method.parameters().len() as u16).map(Value::Parameter);
    let values = [Value::This].into_iter().chain(parameters).map(|value| call("value", &[value]));
    let mut advice = timing(id);
    for calls in [&mut advice.enter, &mut advice.on_return, &mut advice.on_throw] {
        calls.extend(values.clone());
    }
    // The outcome goes twice, because a first argument and a later one are loaded differently.
    let outcome = |value| call("outcome", &[value, Value::Null, value]);
    advice.on_return.extend(method.return_type().map(|_| outcome(Value::Returned)));
    advice.on_throw.push(outcome(Value::Thrown));
    advice
}

/// Prints `( offset this` before, and `) offset this` after, each call that the method makes.
pub fn around_calls(method: &Method) -> Vec<CallSiteAdvice> {
    let sites = method.call_sites().unwrap().into_iter().map(|site| {
        let calls = |name| vec![call(name, &[Value::Int(site.offset.into())]), call("value", &[Value::This])];
        CallSiteAdvice { offset: site.offset, before: calls("before"), after: calls("after") }
    });
    sites.collect()
}

pub struct Woven {
    pub classes: Classes,
    /// Method names by id.
    names: Vec<String>,
}

impl Woven {
    /// Weaves all methods that have code, except `main`.
    pub fn new(classes: &Classes, advice: impl Fn(&Method, i32) -> Advice) -> Self {
        let mut woven = Self { classes: classes.clone(), names: Vec::new() };
        for (name, bytes) in classes {
            let class = Class::parse(bytes).unwrap();
            let mut weaver = class.weaver();
            for method in class.methods().iter().filter(|it| !it.is_abstract() && it.name() != "main") {
                weaver.weave(method, &advice(method, id(woven.names.len()))).unwrap();
                let nested = name.rsplit('$').next().unwrap();
                woven.names.push(if method.is_constructor() { nested.into() } else { method.name().into() });
            }
            woven.classes.extend(weaver.finish().map(|bytes| (name.clone(), bytes)));
        }
        woven
    }

    /// The program's output, with names in place of ids.
    pub fn run(&self, jdk: &Jdk, arguments: &[&str]) -> String {
        let ids: Vec<_> = (0..self.names.len()).map(|index| id(index).to_string()).collect();
        let name = |text| &*self.names[ids.iter().position(|id| id == text).expect("a hook got a wrong id")];
        let output = jdk.java(&self.classes, arguments);
        let parts = output.split('#').enumerate();
        parts.map(|(position, part)| if position % 2 == 1 { name(part) } else { part }).collect()
    }
}

/// Spreads ids over every encoding of an `int` constant.
fn id(index: usize) -> i32 {
    let index = index as i32;
    [index - 1, -index - 2, 1_000 + index, -100_000 - index][index as usize % 4]
}

/// Compares lines, apart from their indentation and empty ones.
#[track_caller]
pub fn assert_lines(actual: &str, expected: &str, jdk: &Jdk) {
    let lines = |text| str::lines(text).map(str::trim).filter(|line| !line.is_empty());
    let difference = lines(actual).zip(lines(expected)).enumerate().find(|(_, (left, right))| left != right);
    assert!(
        difference.is_none() && lines(actual).count() == lines(expected).count(),
        "JDK {}: (line, (actual, expected)) = {difference:?} in:{actual:.6000}",
        jdk.version
    );
}

/// The lines that the program itself printed.
pub fn own_output(output: &str) -> String {
    output.split_inclusive('\n').filter(|line| !line.starts_with(['>', '<', '!', '(', ')'])).collect()
}
