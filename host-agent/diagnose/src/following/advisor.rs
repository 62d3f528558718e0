//! Weaves a command's methods: in the classes that are loaded, and in those that come later.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use foldhash::{HashMap, HashSet};
use parking_lot::{Mutex, MutexGuard};
use sandweft_collect::intercept::{self, Call, Listener, Site};
use sandweft_collect::weaving::{Advisor, ClassPlan, MethodPlan};
use sandweft_jvm::Vm;
use sandweft_model::expression::Uses;
use sandweft_pipeline::MethodName;
use sandweft_weaver::{CallSite, Class, InvokeKind, Method};

use super::callees::{Callee, Callees, Signature};
use super::early::{TestsAtEntry, is_settled_at_entry};
use super::family::{Family, Kinship, Verdict};
use super::{Follower, Outlet, Selection, is_jdk};

const MAX_NEWS: usize = 20;

pub struct CommandAdvisor {
    vm: Vm,
    pub(super) selection: Selection,
    outlet: Arc<Outlet>,
    pub(super) follower: Arc<dyn Follower>,
    /// Never held across a call into the JVM, which may be loading a class.
    state: Mutex<State>,
}

#[derive(Default)]
pub(super) struct State {
    pub family: Family,
    pub callees: Callees,
    /// The classes that are woven, or are to be.
    pub wanted: HashSet<String>,
    /// Loaded classes of which only their bytes can tell whether they are wanted.
    unlinked: HashSet<String>,
    woven: HashMap<String, WovenClass>,
    /// Since when loaded classes have been waiting to be woven.
    backlog: Option<Instant>,
    /// Kept after they are told, since each new weave of a class would bring them up again.
    news: Vec<String>,
    told: usize,
    is_closed: bool,
}

#[derive(Default)]
struct WovenClass {
    sites: HashMap<Signature, Site>,
    /// For a class that was woven in case it belongs, so that its first call is not missed.
    verdict: Option<Verdict>,
}

impl WovenClass {
    fn belongs(&self) -> bool {
        self.verdict.as_ref().is_none_or(|verdict| verdict.load(Relaxed))
    }
}

impl State {
    pub fn ask_about(&mut self, class_name: &str) {
        self.unlinked.insert(class_name.into());
    }

    pub fn has_woven(&self, class_name: &str, signature: &Signature) -> bool {
        self.woven.get(class_name).is_some_and(|class| class.sites.contains_key(signature))
    }

    pub fn tell(&mut self, news: String) {
        if self.news.len() < MAX_NEWS && !self.news.contains(&news) {
            self.news.push(news);
            if self.news.len() == MAX_NEWS {
                self.news.push("any further methods that are not woven are not named".into());
            }
        }
    }
}

impl CommandAdvisor {
    pub(super) fn new(
        vm: Vm,
        selection: Selection,
        outlet: Arc<Outlet>,
        follower: Arc<dyn Follower>,
    ) -> Self {
        Self { vm, selection, outlet, follower, state: Mutex::default() }
    }

    pub(super) fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock()
    }

    pub fn woven_classes(&self) -> Vec<String> {
        let state = self.state();
        state.woven.iter().filter(|(_, class)| class.belongs()).map(|(name, _)| name.clone()).collect()
    }

    /// Each with its class.
    pub(super) fn woven_methods(&self) -> Vec<(String, Signature)> {
        let state = self.state();
        let classes = state.woven.iter().filter(|(_, class)| class.belongs());
        classes
            .flat_map(|(name, class)| class.sites.keys().map(|method| (name.clone(), method.clone())))
            .collect()
    }

    pub(super) fn take_news(&self) -> Vec<String> {
        let State { news, told, .. } = &mut *self.state();
        news[std::mem::replace(told, news.len())..].to_vec()
    }

    /// Whether loaded classes have waited this long to be woven.
    pub(super) fn take_backlog(&self, age: Duration) -> bool {
        self.state().backlog.take_if(|since| since.elapsed() >= age).is_some()
    }

    /// Silences all that is woven, and from now on wants just that, to take it out.
    pub(super) fn close(&self) {
        let mut state = self.state();
        *state = State {
            wanted: std::mem::take(&mut state.wanted),
            news: std::mem::take(&mut state.news),
            told: state.told,
            is_closed: true,
            ..State::default()
        };
    }

    /// Makes room for one more class, or says why there is none.
    pub(super) fn admit(&self, state: &mut State, name: &str) -> bool {
        let limit = self.selection.max_classes.saturating_mul(self.selection.depth.max(1).into());
        let doubtful = state.woven.values().filter(|class| !class.belongs()).count();
        if state.wanted.contains(name) || state.wanted.len() - doubtful < limit {
            state.wanted.insert(name.into());
            return true;
        }
        state.tell(format!("some classes are not woven, because {limit} are already; -m raises the limit"));
        false
    }

    /// Only for a method named in full, and within a limit of its own: most such classes are strangers.
    fn admit_in_case(&self, state: &mut State, name: &str, verdict: Verdict) -> bool {
        let doubtful = state.woven.values().filter(|class| !class.belongs()).count();
        let has_room = self.selection.method.exact().is_some() && doubtful < self.selection.max_classes;
        if has_room {
            state.wanted.insert(name.into());
            state.woven.entry(name.into()).or_default().verdict = Some(verdict);
        }
        has_room
    }

    fn place(&self, state: &mut State, name: &str, class: &Class) -> Kinship {
        let supertypes = class.super_name().into_iter().chain(class.interface_names());
        let supertypes: Vec<String> = supertypes.map(|supertype| supertype.replace('/', ".")).collect();
        for supertype in supertypes.iter().filter(|supertype| !is_jdk(supertype)) {
            state.callees.pass_on(supertype, name);
            if !state.family.has_seen(supertype) {
                state.callees.pass_on(name, supertype);
            }
        }
        let kinship = state.family.place(name, &supertypes, |name| self.selection.class.matches(name));
        for latecomer in std::mem::take(&mut state.family.latecomers) {
            if !state.wanted.contains(&latecomer) && self.admit(state, &latecomer) {
                state.backlog = Some(Instant::now());
            }
        }
        match state.woven.get(name).and_then(|class| class.verdict.clone()) {
            Some(verdict) if matches!(kinship, Kinship::Stranger) => Kinship::Doubtful(verdict),
            _ => kinship,
        }
    }

    /// Takes note of what a method at this level calls. True if that is news for the method's own class.
    fn follow_calls(
        &self,
        state: &mut State,
        (name, class): (&str, &Class),
        method: &Method,
        level: u8,
    ) -> bool {
        let calls = method.call_sites().unwrap_or_default().into_iter();
        let calls = calls.filter(|call| call.kind != InvokeKind::Dynamic && !is_jdk(&call.owner));
        let called =
            calls.map(|call| (call.owner.replace('/', "."), (call.name.into(), call.descriptor.into())));
        // The body of a lambda is a method that only the JDK's own code calls. javac names it after its home.
        let prefix = format!("lambda${}$", method.name());
        let lambdas = class.methods().iter().filter(|other| other.name().starts_with(&prefix));
        let mut is_news = false;
        for (class, signature) in called.chain(lambdas.map(|lambda| (name.into(), signature(lambda)))) {
            let callee = Callee { class, signature, level: level + 1 };
            if state.callees.add(&callee) {
                is_news |= callee.class == name;
                if state.family.has_seen(&callee.class) {
                    state.callees.unresolved.push(callee);
                    state.backlog = Some(Instant::now());
                }
            }
        }
        is_news
    }

    fn weave(
        &self,
        woven: &mut WovenClass,
        plan: &mut MethodPlan,
        class: &Class,
        method: &Method,
        is_selected: bool,
    ) {
        match woven.sites.get(&signature(method)) {
            Some(site) => site.advise_again(plan),
            None => {
                let name =
                    MethodName { class: class.name().replace('/', ".").into(), method: method.name().into() };
                let mut listener = self.follower.clone().listener(name, is_selected);
                // Not for a trace, whose condition is about the outermost call alone.
                let condition = self.outlet.condition().filter(|_| self.selection.depth == 0);
                if condition
                    .is_some_and(|condition| is_settled_at_entry(condition.root(), &method.parameters()))
                {
                    listener = Arc::new(TestsAtEntry { outlet: self.outlet.clone(), listener });
                }
                if let Some(verdict) = woven.verdict.clone().filter(|_| is_selected) {
                    listener = Arc::new(IfItBelongs { verdict, listener });
                }
                let uses = if is_selected { self.follower.uses() } else { Uses::default() };
                let Some(site) = intercept::advise(self.vm, plan, class, method, uses, listener) else {
                    return;
                };
                woven.sites.insert(signature(method), site);
            }
        }
        if self.selection.depth > 0 {
            let calls: Vec<CallSite> = method.call_sites().unwrap_or_default();
            self.follower.advise_calls(plan, method, &calls);
        }
    }
}

fn signature(method: &Method) -> Signature {
    (method.name().into(), method.descriptor().into())
}

impl Advisor for CommandAdvisor {
    /// Any class that is new may be a subtype.
    fn wants(&self, class_name: &str) -> bool {
        let (name, state) = (class_name.replace('/', "."), self.state());
        let may_want = state.unlinked.contains(&name) || !state.family.has_seen(&name);
        state.wanted.contains(&name) || may_want && !state.is_closed
    }

    fn advise(&self, class: &Class, plan: &mut ClassPlan) {
        let (name, selection, state) = (class.name().replace('/', "."), &self.selection, &mut *self.state());
        if state.is_closed {
            return;
        }
        state.unlinked.remove(&name);
        let mut kinship = self.place(state, &name, class);
        if selection.excludes(&name) {
            return;
        } else if !selection.admits_loader(plan.loader_hash) {
            kinship = Kinship::Stranger;
        }
        let is_selected = |method: &Method| {
            !matches!(kinship, Kinship::Stranger) && selection.matches_method(&method.name())
        };
        let has_code = |method: &Method| !method.is_abstract() && !method.is_native();
        let level = |state: &State, method: &Method| match method {
            _ if !has_code(method) => None,
            // A bridge would count each call twice, but a call that names it is followed through it.
            _ if is_selected(method) && !(method.is_bridge() && class.bridges_to_same_class(method)) => {
                Some(1)
            }
            _ if selection.depth > 1 => state.callees.level(&name, &signature(method)),
            _ => None,
        };

        if class.methods().iter().all(|method| level(state, method).is_none()) {
            return;
        }
        let is_admitted = match &kinship {
            Kinship::Doubtful(verdict) if class.methods().iter().any(is_selected) => {
                state.woven.contains_key(&name) || self.admit_in_case(state, &name, verdict.clone())
            }
            _ => self.admit(state, &name),
        };
        if !is_admitted {
            return;
        }
        // A class's methods call each other, so this goes round until it has found all of them.
        let mut is_news = true;
        while std::mem::take(&mut is_news) {
            for method in class.methods() {
                if let Some(level) = level(state, method).filter(|&level| level < selection.depth) {
                    is_news |= self.follow_calls(state, (&name, class), method, level);
                }
            }
        }
        for (position, method) in class.methods().iter().enumerate() {
            if let Some(level) = level(state, method) {
                let woven = state.woven.entry(name.clone()).or_default();
                self.weave(woven, plan.method(position), class, method, level == 1);
            }
        }
    }

    fn skipped(&self, class_name: &str, method: Option<&Method>, reason: &str) {
        let mut state = self.state();
        let Some(woven) = state.woven.get_mut(class_name) else {
            if method.is_none() && state.wanted.contains(class_name) {
                state.tell(format!("{class_name} is not woven: {reason}"));
            }
            return;
        };
        let subject = match method {
            Some(method) if woven.sites.remove(&signature(method)).is_none() => return,
            Some(method) => format!("{class_name}.{}", method.name()),
            None => {
                woven.sites.clear();
                class_name.into()
            }
        };
        if woven.belongs() {
            state.tell(format!("{subject} is not woven: {reason}"));
        }
    }
}

struct IfItBelongs {
    verdict: Verdict,
    listener: Arc<dyn Listener>,
}

impl Listener for IfItBelongs {
    fn enter(&self, call: &Call) -> u64 {
        if self.verdict.load(Relaxed) { self.listener.enter(call) } else { 0 }
    }

    fn exit(&self, call: &Call, token: u64) {
        self.listener.exit(call, token);
    }
}
