//! Decides which methods a probe's interceptions are woven into.
//!
//! A class's supertypes may not be loaded yet when it is woven. So for `subtypes` every method of the
//! right name and types is woven as a candidate, and its first call settles whether it counts.

use std::sync::{Arc, OnceLock};

use foldhash::{HashMap, HashSet};
use parking_lot::Mutex;
use sandweft_jvm::objects::ClassInfo;
use sandweft_jvm::{Env, JClass, Vm};
use sandweft_model::expression::{Expression, Uses};
use sandweft_model::interception::{MethodSpec, Reach};
use sandweft_weaver::{Class, Method};

use super::CaptureSpec;
use super::recorder::Recorder;
use crate::intercept::{self, Call, HOOK_FRAMES, Listener, NEVER_AGAIN, Site};
use crate::weaving::{Advisor, ClassPlan};

/// `class.method(descriptor)`, and the interception.
type SiteKey = (String, u8);

pub struct Matcher {
    vm: Vm,
    /// Each interception's methods, and the values that it reads.
    interceptions: Vec<(Vec<MethodSpec>, Uses)>,
    pub reach: Reach,
    recorder: Arc<Recorder>,
    /// None once closed.
    sites: Mutex<Option<HashMap<SiteKey, Site>>>,
    /// The classes that have sites, with dots.
    classes: Mutex<HashSet<String>>,
}

impl Matcher {
    pub fn new(vm: Vm, spec: CaptureSpec, recorder: Arc<Recorder>) -> Self {
        let interceptions = spec.interceptions.into_iter().map(|interception| {
            let uses = interception
                .expressions()
                .map(Expression::uses)
                .fold(Uses::default(), std::ops::BitOr::bitor);
            (interception.methods, uses)
        });
        let sites = Mutex::new(Some(HashMap::default()));
        Self {
            vm,
            interceptions: interceptions.collect(),
            reach: spec.reach,
            recorder,
            sites,
            classes: Mutex::default(),
        }
    }

    pub fn close(&self) {
        self.sites.lock().take();
    }

    fn specs(&self) -> impl Iterator<Item = &MethodSpec> {
        self.interceptions.iter().flat_map(|(specs, _)| specs)
    }
}

impl Advisor for Matcher {
    fn wants(&self, class_name: &str) -> bool {
        self.reach.covers(class_name)
            && self.specs().any(|spec| spec.subtypes || spec.names_class(class_name))
    }

    /// A loaded class's supertypes are known, so only true subtypes are woven again. So are those that were
    /// woven in case they were, unless that would link them.
    fn wants_loaded(&self, env: &mut Env, class: &JClass, class_name: &str) -> bool {
        let has_sites = self.classes.lock().contains(class_name);
        self.wants(class_name)
            && (self.specs().any(|spec| spec.names_class(class_name))
                || has_sites && self.vm.is_initialized(class)
                || self.vm.has_supertype(env, class, &|name| {
                    self.specs().any(|spec| spec.subtypes && spec.names_class(name))
                }))
    }

    fn advise(&self, class: &Class, plan: &mut ClassPlan) {
        let class_name = class.name();
        let has_supertypes = class.interface_names().next().is_some()
            || class.super_name().is_some_and(|name| name != "java/lang/Object");
        let possible = |spec: &&MethodSpec| {
            spec.names_class(&class_name)
                || spec.subtypes && (has_supertypes || spec.names_class("java.lang.Object"))
        };
        for (position, method) in class.methods().iter().enumerate() {
            let (name, descriptor) = (method.name(), method.descriptor());
            for (interception, (specs, uses)) in (0..=u8::MAX).zip(&self.interceptions) {
                let matching =
                    specs.iter().filter(|spec| spec.matches_method(&name, &descriptor)).filter(possible);
                let matching: Vec<&MethodSpec> = matching
                    .filter(|spec| spec.matches_annotations(method.annotations().chain(class.annotations())))
                    .collect();
                if matching.is_empty() || !is_weavable(class, method, specs) {
                    continue;
                }
                let Some(sites) = &mut *self.sites.lock() else { return };
                let key = (format!("{class_name}.{name}{descriptor}"), interception);
                if let Some(site) = sites.get(&key) {
                    site.advise_again(plan.method(position));
                    continue;
                }
                let is_certain = matching.iter().any(|spec| spec.names_class(&class_name));
                let listener = Arc::new(Candidate {
                    recorder: self.recorder.clone(),
                    interception,
                    supertypes: matching
                        .into_iter()
                        .filter(|spec| spec.subtypes && !is_certain)
                        .cloned()
                        .collect(),
                    counts: if is_certain { OnceLock::from(true) } else { OnceLock::new() },
                });
                let site = intercept::advise(self.vm, plan.method(position), class, method, *uses, listener);
                self.classes.lock().insert(class_name.replace('/', "."));
                sites.extend(site.map(|site| (key, site)));
            }
        }
    }
}

/// A bridge is left out if the method that it leads to matches too, so that a call counts once.
fn is_weavable(class: &Class, method: &Method, specs: &[MethodSpec]) -> bool {
    let leads_to_match = || {
        let is_target = |other: &&Method| {
            !other.is_bridge()
                && other.name() == method.name()
                && other.parameters().len() == method.parameters().len()
        };
        let mut targets = class.methods().iter().filter(is_target);
        targets
            .any(|target| specs.iter().any(|spec| spec.matches_method(&target.name(), &target.descriptor())))
    };
    !(method.is_abstract() || method.is_native() || class.bridges_to_same_class(method) && leads_to_match())
}

struct Candidate {
    recorder: Arc<Recorder>,
    interception: u8,
    /// The method counts if its class is a subtype of what one of these names.
    supertypes: Vec<MethodSpec>,
    counts: OnceLock<bool>,
}

impl Candidate {
    #[cold]
    fn settle(&self, call: &Call) -> Option<bool> {
        let objects = call.objects;
        let class = objects.caller_class(HOOK_FRAMES).and_then(|class| objects.class_info(class)).ok()?;
        let is_named =
            |supertype: &ClassInfo| self.supertypes.iter().any(|spec| spec.names_class(&supertype.name));
        let counts = class.has_supertype(&is_named);
        Some(*self.counts.get_or_init(|| counts))
    }
}

impl Listener for Candidate {
    fn enter(&self, call: &Call) -> u64 {
        let allowance = &self.recorder.allowance;
        if allowance.is_spent() {
            return NEVER_AGAIN;
        }
        let began = allowance.begin();
        let token = match self.counts.get().copied().or_else(|| self.settle(call)) {
            Some(true) => self.recorder.enter(self.interception, call),
            Some(false) => NEVER_AGAIN,
            None => 0,
        };
        allowance.charge(began);
        token
    }

    fn exit(&self, call: &Call, token: u64) {
        let began = self.recorder.allowance.begin();
        self.recorder.exit(self.interception, call, token);
        self.recorder.allowance.charge(began);
    }
}
