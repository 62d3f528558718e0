//! What a probe asks to see, and how far it may reach. Both are known before anything is woven.

use serde::{Deserialize, Serialize};

use crate::expression::{Expression, Node, Variable};
use crate::pattern::matches_wildcards;

/// Interceptions of one probe, and values at one point of one interception.
pub const MAX_INTERCEPTIONS: usize = 256;
pub const MAX_VALUES: usize = 32;
/// Groups are numbered below this.
pub const MAX_GROUPS: u8 = 64;

/// Methods to intercept. Class and method names match whole, and `*` stands for any text.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct MethodSpec {
    /// None is any class.
    pub class: Option<String>,
    pub name: String,
    /// As in Java source, such as `int` and `java.lang.String[]`. `*` is any one type, and a last `..`
    /// any further ones. None is every overload.
    pub parameters: Option<Vec<String>>,
    pub returns: Option<String>,
    /// Also matches in classes that extend or implement `class`.
    pub subtypes: bool,
    /// An annotation that the method, or its class, must carry.
    pub annotation: Option<String>,
}

impl MethodSpec {
    /// Whether a class, or with `subtypes` one of its supertypes, is the one named. Dots or slashes.
    pub fn names_class(&self, class_name: &str) -> bool {
        self.class.as_deref().is_none_or(|class| matches_wildcards(class, class_name))
    }

    /// A wildcard never matches `<init>` or `<clinit>`.
    pub fn matches_method(&self, name: &str, descriptor: &str) -> bool {
        let named =
            if name.starts_with('<') { self.name == name } else { matches_wildcards(&self.name, name) };
        named && self.matches_types(descriptor)
    }

    /// `annotations` are those of the method and of its class, with dots or slashes.
    pub fn matches_annotations<T: AsRef<str>>(&self, mut annotations: impl Iterator<Item = T>) -> bool {
        self.annotation
            .as_deref()
            .is_none_or(|wanted| annotations.any(|name| matches_wildcards(wanted, name.as_ref())))
    }

    fn matches_types(&self, descriptor: &str) -> bool {
        let Some((mut rest, mut result)) = descriptor.trim_start_matches('(').split_once(')') else {
            return false;
        };
        let same = |wanted: &str, actual: Option<String>| {
            actual.is_some_and(|actual| matches_wildcards(wanted, &actual))
        };
        if !self.returns.as_deref().is_none_or(|wanted| same(wanted, take_source_type(&mut result))) {
            return false;
        }
        let Some(parameters) = &self.parameters else { return true };
        for wanted in parameters {
            if wanted == ".." {
                return true;
            } else if !same(&wanted.replace("...", "[]"), take_source_type(&mut rest)) {
                return false;
            }
        }
        rest.is_empty()
    }
}

/// As Java source would have it.
impl std::fmt::Display for MethodSpec {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.annotation.iter().try_for_each(|annotation| write!(formatter, "@{annotation} "))?;
        self.returns.iter().try_for_each(|returns| write!(formatter, "{returns} "))?;
        write!(formatter, "{}.{}", self.class.as_deref().unwrap_or("*"), self.name)?;
        self.parameters.iter().try_for_each(|types| write!(formatter, "({})", types.join(", ")))?;
        formatter.write_str(if self.subtypes { ", with subtypes" } else { "" })
    }
}

/// Takes one type off the front of a descriptor, and spells it as Java source does.
pub fn take_source_type(descriptor: &mut &str) -> Option<String> {
    let element = descriptor.trim_start_matches('[');
    let dimensions = descriptor.len() - element.len();
    let (name, rest) = match element.split_at_checked(1)? {
        ("L", rest) => rest.split_once(';')?,
        ("Z", rest) => ("boolean", rest),
        ("B", rest) => ("byte", rest),
        ("C", rest) => ("char", rest),
        ("S", rest) => ("short", rest),
        ("I", rest) => ("int", rest),
        ("J", rest) => ("long", rest),
        ("F", rest) => ("float", rest),
        ("D", rest) => ("double", rest),
        ("V", rest) => ("void", rest),
        _ => return None,
    };
    *descriptor = rest;
    Some(name.replace('/', ".") + &"[]".repeat(dimensions))
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Interception {
    pub methods: Vec<MethodSpec>,
    /// Tested at entry. A call that fails the test gives no event.
    pub when: Option<Expression>,
    pub enter: Vec<Expression>,
    pub exit: Vec<Expression>,
    /// On each thread, only the outermost call of a group's interceptions gives events.
    pub group: Option<u8>,
    /// If given, a call that its group leaves out gives one event, with these values of its entry.
    pub nested: Option<Vec<Expression>>,
    /// Wishes for the stack at exit.
    pub stack: bool,
}

impl Interception {
    pub fn expressions(&self) -> impl Iterator<Item = &Expression> {
        self.when.iter().chain(&self.enter).chain(&self.exit).chain(self.nested.iter().flatten())
    }
}

/// What the operator lets a probe touch.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Reach {
    /// A tenant's classes. None for the operator's own probes.
    pub classes: Option<Vec<String>>,
    /// Methods that it may really call, each as `<type of the receiver>.<method>`.
    pub calls: Vec<String>,
}

impl Reach {
    pub fn covers(&self, class_name: &str) -> bool {
        self.classes
            .as_ref()
            .is_none_or(|classes| classes.iter().any(|class| matches_wildcards(class, class_name)))
    }

    /// The types on which a method of this name may be called.
    pub fn receivers<'a>(&'a self, method: &'a str) -> impl Iterator<Item = &'a str> {
        self.calls.iter().filter_map(move |call| call.strip_suffix(method)?.strip_suffix('.'))
    }

    /// Refuses what can be seen to overreach from the declaration alone. Subtypes and the fields along
    /// a path are known only in the JVM, and are checked there.
    pub fn check(&self, interceptions: &[Interception]) -> Result<(), String> {
        if interceptions.len() > MAX_INTERCEPTIONS {
            return Err(format!("it has more than {MAX_INTERCEPTIONS} interceptions"));
        }
        for interception in interceptions {
            let Interception { enter, exit, nested, .. } = interception;
            if [enter, exit].into_iter().chain(nested).any(|values| values.len() > MAX_VALUES) {
                return Err(format!("an interception captures more than {MAX_VALUES} values at one point"));
            } else if interception.group.is_some_and(|group| group >= MAX_GROUPS) {
                return Err(format!("it has more than {MAX_GROUPS} reentrancy groups"));
            }
            // A `*` in the name is covered only by a `*` of the grant, so this also compares patterns.
            let named = interception
                .methods
                .iter()
                .filter(|spec| !spec.subtypes)
                .filter_map(|spec| spec.class.as_deref());
            if let Some(class) = named.into_iter().find(|class| !self.covers(class)) {
                return Err(format!(
                    "it intercepts {class}, which is outside the tenant's `classes`; add \"{class}\" there to allow it"
                ));
            }
            for expression in interception.expressions() {
                self.check_node(expression.root()).map_err(|reason| format!("`{expression}` {reason}"))?;
            }
        }
        Ok(())
    }

    fn check_node(&self, node: &Node) -> Result<(), String> {
        let is_tenant = self.classes.is_some();
        match node {
            Node::StaticField(..) | Node::StaticCall(..) if is_tenant => {
                Err("reaches a static, which no tenant may".into())
            }
            Node::Variable(Variable::Loader) if is_tenant => {
                Err("reaches a class loader, which no tenant may".into())
            }
            Node::StaticCall(class, member, _)
                if !self.receivers(&member.name).any(|granted| granted == class) =>
            {
                Err(format!(
                    "calls a method that is not granted; add \"{class}.{}\" to `allow.call`",
                    member.name
                ))
            }
            _ => node.children().into_iter().try_for_each(|child| self.check_node(child)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn types_match_as_written_in_source() {
        let spec = |parameters: &[&str]| MethodSpec {
            name: "read*".into(),
            parameters: Some(parameters.iter().map(|name| name.to_string()).collect()),
            returns: Some("int".into()),
            ..MethodSpec::default()
        };
        let matches = |parameters| spec(parameters).matches_method("readAll", "([BLa/B$C;J)I");
        assert!(
            matches(&["byte[]", "a.B$C", "long"])
                && matches(&["byte...", "*", "*"])
                && matches(&["byte[]", ".."])
        );
        assert!(!matches(&["byte[]"]) && !matches(&["byte", ".."]) && !matches(&["*", "*", "*", "*"]));
        assert!(!spec(&[]).matches_method("read", "()V"));
    }

    #[test]
    fn a_tenant_is_refused_what_lies_outside_its_classes() {
        let tenant = Reach { classes: Some(vec!["pay.*".into()]), calls: Vec::new() };
        let check = |class: &str, value: &str| {
            let methods =
                vec![MethodSpec { class: Some(class.into()), name: "run".into(), ..MethodSpec::default() }];
            tenant.check(&[Interception {
                methods,
                enter: vec![value.parse().unwrap()],
                ..Interception::default()
            }])
        };
        assert_eq!(check("pay.api.*", "params[0].id"), Ok(()));
        assert!(check("pa*", "target").unwrap_err().contains("outside"));
        assert!(check("pay.Ledger", "{1, @pay.Ledger@KEY}").unwrap_err().contains("static"));
    }
}
