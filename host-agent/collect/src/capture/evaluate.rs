//! Walks an expression's tree.

use std::sync::Arc;

use sandweft_jvm::objects::{ClassInfo, JavaValue, Object};
use sandweft_model::expression::{Comparison, Literal, Member, Node, Variable};

use super::members::Resolved;
use super::reader::{ClassCache, Reader};
use super::value::Outcome;
use super::{Failure, Scope, Value};
use crate::intercept::{HOOK_FRAMES, Operand, Point};

/// One evaluation may visit this many nodes and copy this many values, which bounds nested projections.
const MAX_STEPS: usize = 200_000;
pub(super) const MAX_REFERENCES: usize = 200_000;

pub struct Evaluation<'a, 'call> {
    reader: Reader<'a, 'call>,
    members: &'a [ClassCache<Resolved>],
    scope: &'a Scope<'a, 'call>,
    /// `#this` inside a projection or selection.
    element: Option<Value<'call>>,
    temporaries: Vec<(&'a str, Value<'call>)>,
    steps: usize,
}

impl<'a, 'call> Evaluation<'a, 'call> {
    #[inline]
    pub fn new(
        reader: Reader<'a, 'call>,
        members: &'a [ClassCache<Resolved>],
        scope: &'a Scope<'a, 'call>,
    ) -> Self {
        Self { reader, members, scope, element: None, temporaries: Vec::new(), steps: 0 }
    }

    pub fn test(&mut self, node: &'a Node) -> Result<bool, Failure> {
        match node {
            Node::Not(inner) => self.test(inner).map(|holds| !holds),
            Node::And(left, right) => Ok(self.test(left)? && self.test(right)?),
            Node::Or(left, right) => Ok(self.test(left)? || self.test(right)?),
            Node::Compare(left, comparison @ (Comparison::Equal | Comparison::NotEqual), right)
                if let Node::Literal(Literal::Text(text)) = &**right =>
            {
                let left = self.of(left)?;
                let is_equal = match self.reader.starts_with(&left, text, true) {
                    Some(is_equal) => is_equal,
                    None => self.reader.equal(left, Value::Text(text.clone()))?,
                };
                Ok(is_equal == (*comparison == Comparison::Equal))
            }
            Node::Call(owner, Member { name, number }, arguments)
                if let ("startsWith" | "equals", [Node::Literal(Literal::Text(text))]) =
                    (&**name, &**arguments) =>
            {
                let owner = self.of(owner)?;
                self.reader.starts_with(&owner, text, name == "equals").map(Ok).unwrap_or_else(|| {
                    let arguments = [Value::Text(text.clone())];
                    self.reader.is_true(self.reader.member(
                        &self.members[*number],
                        owner,
                        name,
                        Some(&arguments),
                    )?)
                })
            }
            Node::Compare(left, comparison, right) => {
                let Some((left, right)) = self.number_at_hand(left).zip(self.number_at_hand(right)) else {
                    let is_null_test = matches!(**right, Node::Literal(Literal::Null));
                    let left = if is_null_test { self.shown(left)? } else { self.of(left)? };
                    return self.reader.compare(left, *comparison, self.of(right)?);
                };
                self.steps += 2;
                Ok(match comparison {
                    Comparison::Equal => left == right,
                    Comparison::NotEqual => left != right,
                    Comparison::Less => left < right,
                    Comparison::AtMost => left <= right,
                    Comparison::Greater => left > right,
                    Comparison::AtLeast => left >= right,
                })
            }
            _ => self.reader.is_true(self.of(node)?),
        }
    }

    /// The operands of the commonest conditions, with no [`Value`] made. Only where a double is exact.
    #[inline(always)]
    fn number_at_hand(&self, node: &Node) -> Option<f64> {
        let value = match node {
            Node::Variable(Variable::Cost) => return Some(self.scope.cost_millis),
            Node::Literal(Literal::Int(int)) => JavaValue::Int(*int),
            Node::Literal(Literal::Long(long)) => JavaValue::Long(*long),
            Node::Variable(Variable::Returned) => self.scope.call?.returned(),
            _ => self.scope.call?.parameter(node.parameter_position()?.into()),
        };
        match value {
            JavaValue::Int(int) => Some(int.into()),
            JavaValue::Long(long) if long.unsigned_abs() < 1 << f64::MANTISSA_DIGITS => Some(long as f64),
            _ => None,
        }
    }

    /// A value that is to be worked on.
    #[inline(always)]
    fn of(&mut self, node: &'a Node) -> Outcome<'call> {
        if self.scope.copies.is_empty() {
            return self.shown(node);
        }
        self.shown(node)?.whole()
    }

    /// Conditions mostly use these few nodes, so they are kept clear of the large frame of the rest.
    pub fn shown(&mut self, node: &'a Node) -> Outcome<'call> {
        self.steps += 1;
        if let (Some(position), Some(call)) = (node.parameter_position(), self.scope.call) {
            return Ok(call.parameter(position.into()).into());
        }
        match node {
            Node::Literal(literal) => Ok(literal_value(literal)),
            Node::Variable(Variable::Cost) => Ok(Value::Float(self.scope.cost_millis)),
            Node::Property(owner, member)
                if member.name == "name"
                    && let Some(name) = self.name_at_hand(owner) =>
            {
                name
            }
            Node::Property(owner, member) => {
                let owner = self.of(owner)?;
                self.reader.member(&self.members[member.number], owner, &member.name, None)
            }
            _ => self.of_other(node),
        }
    }

    /// `method.name` and `operand.class.name`, which would otherwise make a map or call the JVM.
    #[inline(never)]
    fn name_at_hand(&self, owner: &Node) -> Option<Outcome<'call>> {
        let call = self.scope.call?;
        match owner {
            Node::Variable(Variable::Method) => Some(Ok(Value::Text(call.name().method.to_string()))),
            Node::Property(operand, member) if member.name == "class" => {
                let object = call.object(Operand::of(operand)?)?;
                Some(self.reader.typed(object, |typed| Ok(Value::Text(typed.class().name.clone()))))
            }
            _ => None,
        }
    }

    #[inline(never)]
    fn of_other(&mut self, node: &'a Node) -> Outcome<'call> {
        let reader = self.reader;
        match node {
            Node::Literal(_) | Node::Property(..) => self.shown(node),
            Node::Not(_) | Node::And(..) | Node::Or(..) | Node::Compare(..) => {
                self.test(node).map(Value::Bool)
            }
            Node::Variable(variable) => self.variable(*variable),
            Node::Temporary(name) => {
                let held = self.temporaries.iter().find(|(held, _)| held == name);
                self.copy_of(held.map(|(_, value)| value.clone()))
            }
            Node::Assign(name, value) => {
                let value = self.of(value)?;
                self.temporaries.retain(|(held, _)| held != name);
                self.temporaries.push((name, value.clone()));
                Ok(value)
            }
            Node::Sequence(nodes) => nodes.iter().try_fold(Value::Null, |_, node| self.of(node)),
            Node::List(nodes) => {
                nodes.iter().map(|node| self.shown(node)).collect::<Result<_, _>>().map(Value::List)
            }
            Node::Map(nodes) => {
                let mut values = self.all(nodes)?.into_iter();
                Ok(Value::Map(std::iter::from_fn(|| values.next().zip(values.next())).collect()))
            }
            Node::Call(owner, member, arguments) => {
                let (owner, arguments) = (self.of(owner)?, self.all(arguments)?);
                reader.member(&self.members[member.number], owner, &member.name, Some(&arguments))
            }
            Node::Index(owner, key) => match (self.shown(owner)?, self.of(key)?) {
                (owner, key) if self.scope.copies.is_empty() => reader.index(owner, key),
                (owner, key) => reader.index(owner.with_key(&key)?, key),
            },
            Node::StaticField(class, member) => self.static_field(class, member),
            Node::StaticCall(class, member, arguments) => {
                let (class, arguments) = (self.class_named(class)?, self.all(arguments)?);
                reader.check_call(&class, &member.name)?;
                reader.call_static(&class, &member.name, &arguments)
            }
            Node::Project(items, each) => self.for_each(items, |this| this.of(each).map(Some)),
            Node::Select(items, test) => {
                self.for_each(items, |this| Ok(if this.test(test)? { this.element.take() } else { None }))
            }
            Node::Calculate(left, arithmetic, right) => {
                reader.calculate(self.of(left)?, *arithmetic, self.of(right)?)
            }
            Node::InstanceOf(value, class) => self.is_instance(value, class).map(Value::Bool),
            Node::Choose(parts) => {
                let chosen = if self.test(&parts[0])? { 1 } else { 2 };
                self.of(&parts[chosen])
            }
            Node::Identity(object, name) => self.identity(object, name.as_deref()),
            Node::LastIdentity(object) => self.last_identity(object),
        }
    }

    fn all(&mut self, nodes: &'a [Node]) -> Result<Vec<Value<'call>>, Failure> {
        nodes.iter().map(|node| self.of(node)).collect()
    }

    /// Charges for a copy by its size: `#a = {#a, #a}` over and over would otherwise double without end.
    fn copy_of(&mut self, value: Option<Value<'call>>) -> Outcome<'call> {
        self.steps += value.as_ref().map_or(0, weight);
        self.check_budget().map(|()| value.unwrap_or(Value::Null))
    }

    fn check_budget(&self) -> Result<(), Failure> {
        if self.steps > MAX_STEPS || self.reader.objects.references_made() > MAX_REFERENCES {
            return Err(Failure::new(format_args!("the expression takes more than {MAX_STEPS} steps")));
        }
        Ok(())
    }

    fn variable(&mut self, variable: Variable) -> Outcome<'call> {
        if let Some((_, copy)) = self.scope.copies.iter().find(|(name, _)| *name == variable) {
            return self.copy_of(Some(copy.clone()));
        }
        let (objects, is_at) =
            (self.reader.objects, |point| self.scope.call.is_some_and(|call| call.point == point));
        Ok(match (variable, self.scope.call) {
            (Variable::Cost, _) => Value::Float(self.scope.cost_millis),
            (Variable::This, _) => {
                return self.copy_of(self.element.clone().or(self.scope.subject.map(Value::from)));
            }
            (Variable::Instances, _) => {
                Value::List(self.scope.instances.iter().copied().map(Value::Object).collect())
            }
            (Variable::IsBefore, _) => Value::Bool(is_at(Point::Entry)),
            (Variable::IsReturn, _) => Value::Bool(is_at(Point::Return)),
            (Variable::IsThrow, _) => Value::Bool(is_at(Point::Throw)),
            (Variable::Loader, _) => JavaValue::from(self.loader()?).into(),
            (_, None) => Value::Null,
            (Variable::Params, Some(call)) => call.parameters(),
            (Variable::Target, Some(call)) => call.target().into(),
            (Variable::Returned, Some(call)) => call.returned().into(),
            (Variable::Thrown, Some(call)) => call.thrown().into(),
            (Variable::Class, Some(_)) => Value::Object(objects.caller_class(HOOK_FRAMES)?),
            (Variable::Method, Some(call)) => {
                let fields = [("name", &*call.name().method), ("descriptor", call.descriptor())];
                Value::Map(
                    fields.map(|(key, value)| (Value::Text(key.into()), Value::Text(value.into()))).into(),
                )
            }
        })
    }

    fn for_each(
        &mut self,
        items: &'a Node,
        each: impl Fn(&mut Self) -> Result<Option<Value<'call>>, Failure>,
    ) -> Outcome<'call> {
        let items = match self.of(items)? {
            Value::Null => return Ok(Value::Null),
            items => self.reader.elements(items)?,
        };
        let (outer, mut results) = (self.element.take(), Vec::new());
        for item in items {
            self.element = Some(item);
            let result = each(self)?;
            self.steps += result.as_ref().map_or(0, weight);
            self.check_budget()?;
            results.extend(result);
        }
        self.element = outer;
        Ok(Value::List(results))
    }

    fn is_instance(&mut self, value: &'a Node, class: &str) -> Result<bool, Failure> {
        let Some(object) = self.reader.boxed(&self.of(value)?)? else { return Ok(false) };
        let is_named = |supertype: &ClassInfo| {
            supertype.name == class || supertype.name.strip_prefix("java.lang.") == Some(class)
        };
        self.reader.typed(object, |typed| Ok(typed.class().has_supertype(&is_named)))
    }

    fn identity(&mut self, object: &'a Node, name: Option<&'a Node>) -> Outcome<'call> {
        let Value::Object(object) = self.of(object)? else { return Ok(Value::Null) };
        let Some(identities) = self.scope.identities else {
            return Ok(Value::Int(self.reader.objects.identity_hash(object)));
        };
        let (id, is_new) =
            identities.of(self.reader.objects, object).ok_or_else(Failure::too_many_identities)?;
        let name = name.filter(|_| is_new).and_then(|name| self.name(name));
        Ok(Value::Identity { id, name: name.map(Box::from) })
    }

    fn last_identity(&mut self, object: &'a Node) -> Outcome<'call> {
        let Some(identities) = self.scope.identities else { return self.identity(object, None) };
        let Value::Object(object) = self.of(object)? else { return Ok(Value::Null) };
        Ok(identities
            .end(self.reader.objects, object)
            .map_or(Value::Null, |id| Value::Identity { id, name: None }))
    }

    /// An object that cannot be named still has its identity, so this does not fail.
    pub fn name(&mut self, name: &'a Node) -> Option<String> {
        match self.of(name).ok()? {
            Value::Null => None,
            Value::Text(name) => Some(name),
            name => self.reader.converted_to_text(name).ok(),
        }
    }

    fn static_field(&mut self, class: &str, Member { name, .. }: &Member) -> Outcome<'call> {
        let class = self.class_named(class)?;
        if name == "class" {
            return Ok(Value::Object(self.reader.objects.class_object(&class)?));
        }
        let field = class.field(name).filter(|field| field.is_static());
        let field =
            field.ok_or_else(|| Failure::new(format_args!("{} has no static field {name}", class.name)))?;
        Ok(self.reader.objects.get_static(&field)?.into())
    }

    /// Only the operator's expressions may initialise a class, since that runs its code.
    fn class_named(&self, name: &str) -> Result<Arc<ClassInfo>, Failure> {
        let reader = self.reader;
        let loader = match self.loader()? {
            Some(loader) => Value::Object(loader),
            None => reader.call_static(
                &reader.jdk_class("java/lang/ClassLoader")?,
                "getSystemClassLoader",
                &[],
            )?,
        };
        // Without a package, `java.lang` is tried second, as in OGNL.
        let find = |name: &str| {
            let arguments =
                [Value::Text(name.into()), Value::Bool(reader.access.is_operator()), loader.clone()];
            reader.call_static(&reader.jdk_class("java/lang/Class")?, "forName", &arguments)
        };
        match find(name).or_else(|failure| find(&format!("java.lang.{name}")).or(Err(failure))) {
            Ok(Value::Object(class)) => Ok(reader.objects.class_info(class)?),
            failed => {
                let cause = failed.err().map(|failure| format!(" ({failure})")).unwrap_or_default();
                Err(Failure::new(format_args!(
                    "cannot load {name}{cause}; a nested class is written Outer$Inner"
                )))
            }
        }
    }

    fn loader(&self) -> Result<Option<Object<'call>>, Failure> {
        let objects = self.reader.objects;
        match self.scope.call {
            _ if self.reader.access.is_tenant() => {
                Err(Failure::new("a tenant cannot reach statics or class loaders"))
            }
            Some(_) => Ok(objects.loader_of(objects.caller_class(HOOK_FRAMES)?)?),
            None => Ok(self.scope.loader),
        }
    }
}

#[inline]
fn literal_value<'call>(literal: &Literal) -> Value<'call> {
    match *literal {
        Literal::Null => Value::Null,
        Literal::Bool(flag) => Value::Bool(flag),
        Literal::Int(int) => Value::Int(int),
        Literal::Long(long) => Value::Long(long),
        Literal::Float(float) => Value::Float(float),
        Literal::Text(ref text) => Value::Text(text.clone()),
    }
}

/// In steps. Nesting weighs heavily, because values are copied and dropped by recursion.
fn weight(value: &Value) -> usize {
    match value {
        Value::Text(text) => 1 + text.len() / 64,
        Value::List(items) => 1 + items.iter().map(weight).sum::<usize>() * 3 / 2 + 1,
        Value::Map(entries) => {
            1 + entries.iter().map(|(key, value)| weight(key) + weight(value)).sum::<usize>() * 3 / 2
        }
        _ => 1,
    }
}
