//! Evaluates the capture language against live objects.
//!
//! Fields, getters that only return a field, and the JDK's own value and collection classes are read
//! without running application code. Any other call is made only if [`Access`] allows it.

mod access;
mod containers;
mod copies;
mod evaluate;
mod invoke;
mod jdk;
mod members;
mod operators;
mod reader;
mod snapshot;
mod text;
mod value;

use std::sync::Arc;

use sandweft_jvm::objects::{Identities, JavaValue, Object, Objects};
use sandweft_model::expression::{Expression, Node, Variable};

pub use self::access::Access;
use self::evaluate::Evaluation;
use self::members::Resolved;
use self::reader::{ClassCache, Reader};
pub use self::snapshot::{ABRIDGED, marked_snapshot, snapshot};
pub use self::value::{Failure, Value};
use crate::calls;
use crate::intercept::Call;

/// What an expression's variables stand for. Those that are missing read as null.
#[derive(Clone, Copy, Default)]
pub struct Scope<'a, 'call> {
    pub call: Option<&'a Call<'a, 'call>>,
    /// `#cost`
    pub cost_millis: f64,
    /// `#this`
    pub subject: Option<JavaValue<'call>>,
    pub instances: &'a [Object<'call>],
    /// What was copied of a call that is over.
    pub copies: &'a [(Variable, Value<'call>)],
    /// Where `@class@` is looked up, if there is no call. None is the system class loader.
    pub loader: Option<Object<'call>>,
    /// Without these, `id` gives the identity hash.
    pub identities: Option<&'a Identities>,
}

/// An expression, with what it has learnt of the classes that it has met.
pub struct Program {
    expression: Expression,
    access: Arc<Access>,
    members: Box<[ClassCache<Resolved>]>,
    classes: ClassCache<()>,
}

impl Program {
    pub fn new(expression: Expression, access: Arc<Access>) -> Self {
        let members = std::iter::repeat_with(ClassCache::default).take(expression.member_count()).collect();
        Self { expression, access, members, classes: ClassCache::default() }
    }

    pub fn expression(&self) -> &Expression {
        &self.expression
    }

    #[inline]
    pub fn evaluate<'call>(
        &self,
        objects: &Objects<'call>,
        scope: &Scope<'_, 'call>,
    ) -> Result<Value<'call>, Failure> {
        calls::suppressed(|| {
            Evaluation::new(self.reader(objects), &self.members, scope).shown(self.expression.root())
        })
    }

    /// Null, false, zero and empty text fail a test.
    #[inline]
    pub fn test<'call>(&self, objects: &Objects<'call>, scope: &Scope<'_, 'call>) -> Result<bool, Failure> {
        calls::suppressed(|| {
            Evaluation::new(self.reader(objects), &self.members, scope).test(self.expression.root())
        })
    }

    /// For `id(object, name)`, the name.
    pub(crate) fn name_at_first_sight<'call>(
        &self,
        objects: &Objects<'call>,
        scope: &Scope<'_, 'call>,
    ) -> Option<String> {
        let Node::Identity(_, Some(name)) = self.expression.root() else { return None };
        calls::suppressed(|| Evaluation::new(self.reader(objects), &self.members, scope).name(name))
    }

    /// A string, box, enum constant or other value of the JDK as a plain value. Other objects stay as they are.
    pub fn simplify<'call>(
        &self,
        objects: &Objects<'call>,
        value: Value<'call>,
    ) -> Result<Value<'call>, Failure> {
        calls::suppressed(|| self.reader(objects).simplified(value))
    }

    #[inline]
    fn reader<'a, 'call>(&'a self, objects: &'a Objects<'call>) -> Reader<'a, 'call> {
        Reader { objects, access: &self.access, classes: &self.classes }
    }
}
