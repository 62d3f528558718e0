//! Turns `durationProfiling` and `argumentProfiling` rules into advice for the weaver.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use sandweft_jvm::Vm;
use sandweft_model::{Config, MethodPattern, Timing};
use sandweft_pipeline::MethodName;
use sandweft_pipeline::arguments::Primitive;
use sandweft_weaver::{Call, Class, Hook, Method, Type, Value};

use super::hot;
use super::sites::{self, ArgumentSite, MAX_SITES};
use crate::hooks;
use crate::weaving::{Advisor, ClassPlan, MethodPlan};

struct Rule {
    pattern: MethodPattern,
    /// None for a duration rule.
    argument: Option<u16>,
    matched: AtomicBool,
    /// The first class that it matched, with that class's superclass.
    class_seen: OnceLock<(String, Option<String>)>,
    /// Why the first method of the right name could not be used.
    obstacle: OnceLock<String>,
    warned: AtomicBool,
}

pub struct Rules {
    rules: Vec<Rule>,
    timing: Timing,
    object_hook: Hook,
}

impl Rules {
    /// The rules to put in force, or None if the config has none. `bind_inline` readies the hooks that
    /// work in Java, and says whether it could.
    pub fn activate(vm: Vm, config: &Config, bind_inline: impl FnOnce() -> bool) -> Option<Self> {
        let wants_auto = config.timing == Timing::Auto && !config.duration_rules.is_empty();
        let wants_copies = vm.release() > 8 && !config.argument_rules.is_empty();
        let is_inline = (wants_auto || wants_copies) && bind_inline();
        let timing = if wants_auto && is_inline { Timing::Auto } else { Timing::Exact };
        let object_hook =
            if wants_copies && is_inline { hooks::COPYING_ARGUMENT } else { hooks::OBJECT_ARGUMENT };
        hot::allow(timing == Timing::Auto);

        let durations = config.duration_rules.iter().map(|pattern| (pattern, None));
        let arguments = config.argument_rules.iter().map(|rule| (&rule.method, Some(rule.index)));
        let rules = durations.chain(arguments).map(|(pattern, argument)| Rule {
            pattern: pattern.clone(),
            argument,
            matched: AtomicBool::new(false),
            class_seen: OnceLock::new(),
            obstacle: OnceLock::new(),
            warned: AtomicBool::new(false),
        });
        Some(Self { rules: rules.collect(), timing, object_hook }).filter(|all| !all.rules.is_empty())
    }

    /// Warns, once for each, of the rules that have matched no method so far.
    pub fn warn_unmatched(&self) {
        for rule in
            self.rules.iter().filter(|rule| !rule.matched.load(Relaxed) && !rule.warned.swap(true, Relaxed))
        {
            let name = match rule.argument {
                None => format!("durationProfiling={}", rule.pattern),
                Some(index) => format!("argumentProfiling={}.{index}", rule.pattern),
            };
            log::warn!("{name} has matched no method: {}", rule.likely_cause());
        }
    }
}

impl Rule {
    fn likely_cause(&self) -> String {
        match (self.obstacle.get(), self.class_seen.get()) {
            (Some(obstacle), _) => obstacle.clone(),
            (None, None) => {
                "no such class has been loaded; check the spelling, and give the package too".into()
            }
            (None, Some((class, None))) => format!("{class} declares no such method; check the spelling"),
            (None, Some((class, Some(superclass)))) => format!(
                "{class} declares no such method; if it is inherited, name the class that declares it, such as {superclass}"
            ),
        }
    }

    fn applies_to(&self, class: &Class, class_name: &str, method: &Method, method_name: &str) -> bool {
        if !self.pattern.matches_method(method_name) {
            return false;
        }
        let obstacle = if method.is_abstract() {
            "is abstract; name the class that implements it. Lambdas and method references cannot be woven, \
             but a lambda's body can be named, as in Main.lambda$main$0"
        } else if method.is_native() {
            "is native, so it has no bytecode to weave; name its caller"
        } else if method.is_empty() {
            "has an empty body"
        } else if method.is_bridge() && class.bridges_to_same_class(method) {
            return false;
        } else if self.argument.is_some_and(|index| usize::from(index) > method.parameters().len()) {
            "has fewer parameters than that; the first is 1"
        } else {
            self.matched.store(true, Relaxed);
            return true;
        };
        self.obstacle.get_or_init(|| format!("{class_name}.{method_name} {obstacle}"));
        false
    }
}

impl Advisor for Rules {
    fn wants(&self, class_name: &str) -> bool {
        self.rules.iter().any(|rule| rule.pattern.matches_class(class_name))
    }

    fn advise(&self, class: &Class, plan: &mut ClassPlan) {
        let class_name: Arc<str> = class.name().replace('/', ".").into();
        let rules: Vec<&Rule> =
            self.rules.iter().filter(|rule| rule.pattern.matches_class(&class_name)).collect();
        for rule in &rules {
            rule.class_seen.get_or_init(|| {
                let superclass = class.super_name().filter(|name| name != "java/lang/Object");
                (class_name.to_string(), superclass.map(|name| name.replace('/', ".")))
            });
        }
        let mut wanted = Vec::new();
        for (position, method) in class.methods().iter().enumerate() {
            let method_name = method.name();
            let applying =
                rules.iter().filter(|rule| rule.applies_to(class, &class_name, method, &method_name));
            wanted.clear();
            wanted.extend(applying.map(|rule| rule.argument));
            if wanted.is_empty() {
                continue;
            }
            // Overlapping rules count a call once. Timing goes last, so that it leaves out `toString`.
            wanted.sort_unstable_by_key(|&argument| std::cmp::Reverse(argument));
            wanted.dedup();
            let name = MethodName { class: class_name.clone(), method: method_name.as_ref().into() };
            let method_plan = plan.method(position);
            let added = wanted.iter().try_for_each(|&argument| match argument {
                Some(index) => count_argument(method_plan, &name, method, index, self.object_hook),
                None => time(method_plan, &name, self.timing),
            });
            if added.is_none() {
                method_plan.refuse(format!("the limit of {MAX_SITES} distinct woven methods is reached"));
            }
        }
    }
}

fn time(plan: &mut MethodPlan, name: &MethodName, timing: Timing) -> Option<()> {
    let site = sites::METHODS.number(name.clone())?;
    let token = plan.new_token();
    let exit = |hook| Call { hook, arguments: vec![Value::Token(token), Value::Int(site)], token: None };
    let (enter, arguments, returned) = match timing {
        Timing::Exact => (hooks::ENTER, Vec::new(), hooks::RETURNED),
        Timing::Auto => (hooks::COUNTED_ENTER, vec![Value::Int(site)], hooks::COUNTED_RETURNED),
    };
    plan.advice.enter.push(Call { hook: enter, arguments, token: Some(token) });
    plan.advice.on_return.insert(0, exit(returned));
    plan.advice.on_throw.insert(0, exit(hooks::THREW));
    Some(())
}

fn count_argument(
    plan: &mut MethodPlan,
    name: &MethodName,
    method: &Method,
    index: u16,
    object_hook: Hook,
) -> Option<()> {
    let primitive = |spelling| (hooks::PRIMITIVE_ARGUMENT, spelling);
    let parameter = index.checked_sub(1);
    let (hook, spelling) = match parameter.map(|position| method.parameters().swap_remove(position.into())) {
        None => (hooks::CALL, Primitive::Nothing),
        Some(Type::Boolean) => primitive(Primitive::Boolean),
        Some(Type::Char) => primitive(Primitive::Char),
        Some(Type::Byte | Type::Short | Type::Int | Type::Long) => primitive(Primitive::Integer),
        Some(Type::Float) => primitive(Primitive::Float),
        Some(Type::Double) => primitive(Primitive::Double),
        Some(Type::Reference(descriptor)) if descriptor == "[C" => {
            (hooks::CHARS_ARGUMENT, Primitive::Nothing)
        }
        Some(Type::Reference(_)) => (object_hook, Primitive::Nothing),
    };
    let site = sites::ARGUMENTS.number(ArgumentSite { method: name.clone(), index, spelling })?;
    let arguments = parameter.map(Value::Parameter).into_iter().chain([Value::Int(site)]).collect();
    plan.advice.enter.push(Call { hook, arguments, token: None });
    Some(())
}
