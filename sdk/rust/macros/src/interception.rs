//! One interception: its methods, and the handlers of its entry and exit.

use proc_macro2::TokenStream;
use quote::quote;
use serde_json::{Value, json};
use syn::{Error, ImplItemFn, Result};

use crate::arguments::Arguments;
use crate::handler::{Point, index_in};
use crate::method_spec;

pub struct Interception {
    pub name: String,
    methods: Vec<Value>,
    when: Option<String>,
    group: Option<usize>,
    stack: bool,
    pub entry: Point,
    pub exit: Point,
    pub nested: Point,
}

impl Interception {
    pub fn new(
        role: &str,
        arguments: &mut Arguments,
        function: &mut ImplItemFn,
        groups: &mut Vec<String>,
    ) -> Result<Self> {
        let (name, specs) = (function.sig.ident.to_string(), arguments.texts("method")?);
        if specs.is_empty() {
            return Err(Error::new(
                arguments.span,
                "an interception needs `method = \"com.acme.Class.name\"`",
            ));
        }
        let subtypes = arguments.flag("subtypes")?.unwrap_or(false);
        let parse = |spec: &syn::LitStr| {
            method_spec::parse(&spec.value(), subtypes).map_err(|fix| Error::new_spanned(spec, fix))
        };
        let group = match (arguments.text("group")?, arguments.flag("reentrant")?) {
            (Some(group), Some(true)) => return Err(Error::new_spanned(group, "a group is never reentrant")),
            (Some(group), _) => Some(format!("group {}", group.value())),
            (None, reentrant) => (!reentrant.unwrap_or(role == "intercept")).then(|| name.clone()),
        };
        let has_payload = role == "payload" || role == "split" && arguments.flag("payloads")?.unwrap_or(true);
        let mut interception = Self {
            name,
            methods: specs.iter().map(parse).collect::<Result<_>>()?,
            when: arguments.text("when")?.map(|when| when.value()),
            group: group.map(|group| index_in(groups, group)),
            stack: arguments.flag("stack")?.unwrap_or(has_payload),
            entry: Point::default(),
            exit: Point::default(),
            nested: Point::default(),
        };
        interception.add(arguments, function, |result| match role {
            "payload" => quote!(call.record(#result)),
            "split" => quote!(call.split(#result, #has_payload)),
            _ => quote!(let (): () = #result),
        })?;
        if role == "split" && interception.entry.code.is_empty() {
            return Err(Error::new(arguments.span, "a split must be known at entry; leave `on` out"));
        }
        Ok(interception)
    }

    pub fn add(
        &mut self,
        arguments: &mut Arguments,
        function: &mut ImplItemFn,
        apply: impl FnOnce(TokenStream) -> TokenStream,
    ) -> Result<()> {
        let on = arguments.text("on")?;
        let condition = match on.as_ref().map(syn::LitStr::value).as_deref() {
            None | Some("enter") => return self.entry.add(&mut function.sig, false, quote!(true), apply),
            Some("nested")
                if self.group.is_none() || self.entry.code.is_empty() && self.exit.code.is_empty() =>
            {
                let fix = "\"nested\" is for an #[additional] of an interception that is not reentrant";
                return Err(Error::new_spanned(on, fix));
            }
            Some("nested") => {
                return self.nested.add(
                    &mut function.sig,
                    false,
                    quote!(true),
                    |result| quote!(let (): () = #result),
                );
            }
            Some("exit") => quote!(true),
            Some("return") => quote!(!call.threw()),
            Some("throw") => quote!(call.threw()),
            Some(_) => {
                return Err(Error::new_spanned(
                    on,
                    "write \"enter\", \"exit\", \"return\", \"throw\" or \"nested\"",
                ));
            }
        };
        self.exit.add(&mut function.sig, true, condition, apply)
    }

    pub fn declaration(&self) -> Value {
        let mut declaration = json!({
            "methods": self.methods,
            "when": self.when,
            "enter": self.entry.expressions,
            "exit": self.exit.expressions,
            "group": self.group,
            "stack": self.stack,
        });
        // An agent from before this key refuses it.
        if !self.nested.code.is_empty() {
            declaration["nested"] = json!(self.nested.expressions);
        }
        declaration
    }
}
