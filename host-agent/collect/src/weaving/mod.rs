//! Decides what is woven. Each feature is an [`Advisor`]; one weave, always from a class's original
//! bytes, serves them all, so taking an advisor away takes its code out again.

mod batches;
mod intrinsics;
mod plan;
mod tally;

use std::hash::BuildHasher;
use std::sync::Arc;
use std::time::{Duration, Instant};

use foldhash::HashSet;
use foldhash::fast::FixedState;
use jni::refs::Weak;
use parking_lot::{Mutex, RwLock};
use sandweft_jvm::{Capability, ClassFile, Env, Event, JClass, Result, Vm, caught};
use sandweft_weaver::{Class, Method};

use self::batches::Batches;
pub use self::plan::{ClassPlan, MethodPlan};
pub use self::tally::Tally;
use crate::{hooks, own_cost};

/// Ten times what weaving a class usually takes.
const SLOWEST_PER_BYTE: Duration = Duration::from_nanos(100);

/// The most that one change may spend on classes which are loaded already and have no hooks yet.
const MOST_CATCHING_UP: Duration = Duration::from_secs(60);

/// About the most that HotSpot lets a frame announce. It grows past that by itself.
const MAX_LOCAL_REFERENCES: usize = 65_000;

/// A change can take minutes, and must not keep classes from being unloaded meanwhile.
type WeakClass = Weak<JClass<'static>>;

/// A feature that wants code in methods. It is called on the thread that loads a class, so it must
/// not run Java code, do I/O or wait.
pub trait Advisor: Send + Sync {
    /// A cheap test of a class's name, with dots or slashes, before its bytes are parsed.
    fn wants(&self, class_name: &str) -> bool;
    fn advise(&self, class: &Class, plan: &mut ClassPlan);

    /// Whether a class that is already loaded must be woven again when this advisor comes or goes.
    fn wants_loaded(&self, _env: &mut Env, _class: &JClass, class_name: &str) -> bool {
        self.wants(class_name)
    }

    /// Hears that one method of a class, or with `None` all of it, was left as it is. The name has dots.
    fn skipped(&self, _class_name: &str, _method: Option<&Method>, _reason: &str) {}
}

/// Bytes that take the place of a class's own. They are woven like any others.
pub struct Replacement {
    /// With dots.
    pub class_name: String,
    pub loader_hash: u32,
    pub bytes: Vec<u8>,
}

pub struct Weaving {
    vm: Vm,
    advisors: RwLock<Arc<[Arc<dyn Advisor>]>>,
    /// The last for a class wins.
    replacements: RwLock<Vec<Arc<Replacement>>>,
    /// Changes are made one at a time, so that the class-file event is on exactly while it is needed.
    changing: Mutex<()>,
    /// Of the names of classes that an advisor ever wanted code in. The limits on sites bound it.
    woven_hashes: Mutex<HashSet<u64>>,
    pub tally: Tally,
}

impl Weaving {
    pub fn new(vm: Vm) -> Self {
        Self {
            vm,
            advisors: RwLock::default(),
            replacements: RwLock::default(),
            changing: Mutex::default(),
            woven_hashes: Mutex::default(),
            tally: Tally::default(),
        }
    }

    pub fn vm(&self) -> Vm {
        self.vm
    }

    /// Takes `old` out and puts `new` in, for classes that are loaded and for those to come.
    pub fn replace(
        &self,
        env: &mut Env,
        old: Option<Arc<dyn Advisor>>,
        new: Option<Arc<dyn Advisor>>,
    ) -> Result<()> {
        if old.is_none() && new.is_none() {
            return Ok(());
        }
        let _changing = self.changing.lock();
        self.vm.require(Capability::Retransform)?;
        let current = self.advisors.read().clone();
        let kept =
            current.iter().filter(|advisor| !old.as_ref().is_some_and(|old| Arc::ptr_eq(old, advisor)));
        let advisors: Arc<[_]> = kept.chain(&new).cloned().collect();
        *self.advisors.write() = advisors;
        self.listen_if_needed()?;
        let (woven, unwoven) = caught(env, |env| {
            let loaded = self.vm.loaded_classes(env)?;
            let (mut woven, mut unwoven) = (Vec::new(), Vec::new());
            for class in &loaded {
                let Ok(name) = self.vm.class_name(class) else { continue };
                let mut is_wanted_by = |advisor: &Option<Arc<dyn Advisor>>| {
                    advisor.as_ref().is_some_and(|advisor| advisor.wants_loaded(env, class, &name))
                };
                let was_woven = self.woven_hashes.lock().contains(&hash_of(&name));
                if (was_woven && is_wanted_by(&old) || is_wanted_by(&new)) && self.vm.is_modifiable(class) {
                    if was_woven { &mut woven } else { &mut unwoven }.push(env.new_weak_ref(class)?);
                }
            }
            Ok((woven, unwoven))
        })?;
        self.retransform_in_batches(env, &woven, Duration::MAX)?;
        let left = self.retransform_in_batches(env, &unwoven, MOST_CATCHING_UP)?;
        holding(env, left, |classes| self.give_up_on(classes))
    }

    /// Puts these replacements, and no others, in force for `changed`. If the JVM refuses, the old ones stay.
    pub fn set_replacements(&self, replacements: Vec<Arc<Replacement>>, changed: &[&JClass]) -> Result<()> {
        let _changing = self.changing.lock();
        let old = std::mem::replace(&mut *self.replacements.write(), replacements);
        self.listen_if_needed()?;
        let outcome = if changed.is_empty() { Ok(()) } else { self.vm.retransform(changed) };
        if outcome.is_err() {
            *self.replacements.write() = old;
            self.listen_if_needed()?;
        }
        outcome
    }

    fn listen_if_needed(&self) -> Result<()> {
        let is_needed = !self.advisors.read().is_empty() || !self.replacements.read().is_empty();
        self.vm.enable(Event::ClassFile, is_needed)
    }

    /// Gives the classes for which there was no time.
    fn retransform_in_batches<'a>(
        &self,
        env: &mut Env,
        mut classes: &'a [WeakClass],
        mut time: Duration,
    ) -> Result<&'a [WeakClass]> {
        let mut batches = Batches::new();
        while !classes.is_empty() && !time.is_zero() {
            let (batch, rest) = classes.split_at(batches.size().min(classes.len()));
            let began = Instant::now();
            holding(env, batch, |batch| self.retransform(batch))?;
            classes = rest;
            batches.took(began.elapsed());
            time = time.saturating_sub(began.elapsed());
            // Before JDK 13 the JVM visits every loaded class for each changed one, so a batch is nearly all pause.
            if self.vm.release() < 13 && classes.len() > batches.size() {
                std::thread::sleep(began.elapsed());
            }
        }
        Ok(classes)
    }

    fn give_up_on(&self, classes: &[&JClass]) {
        const REASON: &str =
            "changing loaded classes has taken a minute; narrow the rules, or give them at launch";
        if !classes.is_empty() {
            log::warn!("{} classes are not woven: {REASON}", classes.len());
        }
        classes
            .iter()
            .for_each(|class| self.skip(&self.vm.class_name(class).unwrap_or_default(), None, REASON));
    }

    /// One refused class fails its whole batch, so a failed batch is halved until it is found.
    fn retransform(&self, classes: &[&JClass]) {
        if classes.is_empty() {
            return;
        }
        let Err(error) = self.vm.retransform(classes) else { return };
        if let [class] = classes {
            let name = self.vm.class_name(class).unwrap_or_default();
            self.skip(&name, None, &format!("the JVM refused to change the class ({error})"));
        } else {
            let (first, second) = classes.split_at(classes.len() / 2);
            self.retransform(first);
            self.retransform(second);
        }
    }

    fn skip(&self, class_name: &str, method: Option<&Method>, reason: &str) {
        let (class_name, advisors) = (class_name.replace('/', "."), self.advisors.read().clone());
        advisors.iter().for_each(|advisor| advisor.skipped(&class_name, method, reason));
        self.tally.skipped(|| match method {
            Some(method) => format!("{class_name}.{}: {reason}", method.name()),
            None => format!("{class_name}: {reason}"),
        });
    }

    /// The class-file event.
    pub fn weave(&self, file: &ClassFile) -> Option<Vec<u8>> {
        let is_for_file = |replacement: &&Arc<Replacement>| {
            replacement.loader_hash == file.loader_hash
                && file.name.is_some_and(|name| name.replace('/', ".") == replacement.class_name)
        };
        let replacement = self.replacements.read().iter().rfind(is_for_file).cloned();
        let Some(replacement) = replacement else { return self.advised(file) };
        self.advised(&ClassFile { bytes: &replacement.bytes, ..*file })
            .or_else(|| Some(replacement.bytes.clone()))
    }

    fn advised(&self, file: &ClassFile) -> Option<Vec<u8>> {
        let advisors = self.advisors.read().clone();
        let wanted = |name: &str| {
            ![hooks::CLASS, hooks::COUNTERS_CLASS, hooks::STRINGS_CLASS].contains(&name)
                && advisors.iter().any(|advisor| advisor.wants(name))
        };
        if !file.name.is_none_or(wanted) {
            return None;
        }
        own_cost::brief(SLOWEST_PER_BYTE * file.bytes.len() as u32, || self.rewritten(file, &advisors))
    }

    fn rewritten(&self, file: &ClassFile, advisors: &[Arc<dyn Advisor>]) -> Option<Vec<u8>> {
        let class = match (Class::parse(file.bytes), file.name) {
            (Ok(class), _) => class,
            (Err(error), Some(name)) => {
                self.skip(name, None, &error.to_string());
                return None;
            }
            (Err(_), None) => return None,
        };
        let name = class.name();
        let mut plan = ClassPlan::new(class.methods().len(), file.loader_hash);
        for advisor in advisors.iter().filter(|advisor| advisor.wants(&name)) {
            advisor.advise(&class, &mut plan);
        }

        let mut weaver = class.weaver();
        let (mut woven, mut plans) = (0, plan.into_methods().peekable());
        plans.peek()?;
        self.woven_hashes.lock().insert(hash_of(&name.replace('/', ".")));
        for (position, plan) in plans {
            let method = &class.methods()[position];
            let outcome = plan.into_advice().and_then(|advice| {
                if file.in_boot_loader && intrinsics::is_intrinsic(self.vm, &name, method) {
                    return Err("the JIT replaces it with an intrinsic, so its calls cannot be seen".into());
                }
                if name == "java/lang/String" && matches!(&*method.name(), "coder" | "value") {
                    return Err("the hooks themselves call it".into());
                }
                weaver.weave(method, &advice).map_err(|skip| skip.to_string())
            });
            match outcome {
                Ok(()) => woven += 1,
                Err(reason) => self.skip(&name, Some(method), &reason),
            }
        }
        self.tally.woven(woven);
        weaver.finish()
    }
}

/// Runs `body` on those that are still loaded.
fn holding(env: &mut Env, classes: &[WeakClass], body: impl FnOnce(&[&JClass])) -> Result<()> {
    env.with_local_frame(classes.len().min(MAX_LOCAL_REFERENCES) + 16, |env| {
        let held: Vec<_> =
            classes.iter().filter_map(|class| class.upgrade_local(env).ok().flatten()).collect();
        body(&held.iter().collect::<Vec<_>>());
        Ok(())
    })
}

fn hash_of(class_name: &str) -> u64 {
    FixedState::default().hash_one(class_name)
}
