//! The `#[probe]` attribute. Use it through `sandweft_sdk`.

mod arguments;
mod handler;
mod interception;
mod method_spec;

use proc_macro2::TokenStream;
use quote::quote;
use serde_json::{Value, json};
use syn::{Error, FnArg, ImplItem, ImplItemFn, ItemImpl, Result};

use crate::arguments::Arguments;
use crate::interception::Interception;

/// Makes a type the probe of this crate. It takes `name` and `description`, or a whole `manifest` as JSON
/// text; `events = false`; and `calls`, the Java methods that its expressions really call.
///
/// Each function stays as written, with `&mut self` if it needs the probe's state. One attribute gives its role:
///
/// | Attribute | Returns | Effect |
/// |---|---|---|
/// | `#[payload(method = ..)]` | a name, a `Payload`, or an `Option` | Times the call |
/// | `#[split(method = ..)]` | a name, or an `Option` | All below the call belongs to the name; also a payload, unless `payloads = false` |
/// | `#[intercept(method = ..)]` | nothing | Bookkeeping |
/// | `#[additional(on = ..)]` | nothing, or the payload's name | Another point of the interception above it |
/// | `#[telemetry(name = ..)]` | a number | Polled each second; also takes `line`, `unit` and `stacked` |
/// | `#[control_object_name]` | a `String` | Rewrites the `&str` that `id(object, name)` captured |
/// | `#[gap]` | nothing | Told how many calls were dropped, as a `u64` |
/// | `#[open]` | `Result<Self>` | Makes the probe from its options; without it, `Default` does |
///
/// An interception takes:
///
/// | Argument | Meaning |
/// |---|---|
/// | `method` | `"[@ANNOTATION] [RETURN_TYPE] [CLASS.]NAME[(TYPES)]"`, or a list of them; `*` is a wildcard |
/// | `subtypes` | Also the methods that override it |
/// | `on` | `"enter"` (the default), `"exit"`, `"return"` or `"throw"`; for an `#[additional]`, also `"nested"` |
/// | `when` | A condition that the agent checks at entry |
/// | `reentrant` | Whether it runs for nested calls too; by default only `intercept` does |
/// | `group` | A name; of all interceptions that share it, only the outermost call counts |
/// | `stack` | Whether to take back traces; by default, for payloads |
///
/// A parameter is `&mut Call`, or is marked with what to capture for it:
///
/// | Attribute | Expression |
/// |---|---|
/// | `#[value("params[0].sql")]` | as written |
/// | `#[param(0)]` | `params[0]` |
/// | `#[this]` | `target` |
/// | `#[returned]` | `returnObj` |
/// | `#[thrown]` | `throwExp.class.name` |
///
/// For a parameter of type `Object`, the expression is put in `id(..)`.
#[proc_macro_attribute]
pub fn probe(arguments: proc_macro::TokenStream, item: proc_macro::TokenStream) -> proc_macro::TokenStream {
    let block = syn::parse_macro_input!(item as ItemImpl);
    expand(arguments.into(), block).unwrap_or_else(Error::into_compile_error).into()
}

const ROLES: &[&str] =
    &["payload", "split", "intercept", "additional", "telemetry", "control_object_name", "gap", "open"];

/// What the functions of the block add up to.
#[derive(Default)]
struct Parts {
    interceptions: Vec<Interception>,
    groups: Vec<String>,
    splits: bool,
    telemetry: Vec<Value>,
    polls: Vec<TokenStream>,
    /// Methods of the trait that have a default.
    overrides: Vec<TokenStream>,
    open: Option<TokenStream>,
}

fn expand(arguments: TokenStream, mut block: ItemImpl) -> Result<TokenStream> {
    let mut parts = Parts::default();
    for item in &mut block.items {
        if let ImplItem::Fn(function) = item {
            parts.add(function)?;
        }
    }
    if parts.interceptions.is_empty() {
        return Err(Error::new_spanned(
            &block.self_ty,
            "a probe needs a #[payload], #[split] or #[intercept]",
        ));
    }

    let mut arguments = Arguments::parse(arguments, proc_macro2::Span::call_site())?;
    let mut manifest = json!({});
    for key in ["name", "description"] {
        if let Some(text) = arguments.text(key)? {
            manifest[key] = text.value().into();
        }
    }
    let manifest = match (arguments.expression("manifest")?, manifest.to_string()) {
        (Some(whole), made) if made == "{}" => whole,
        (Some(whole), _) => {
            return Err(Error::new_spanned(whole, "put the name and description in the manifest"));
        }
        (None, made) => quote!(#made),
    };
    let declaration = json!({
        "interceptions": parts.interceptions.iter().map(Interception::declaration).collect::<Vec<_>>(),
        "splits": parts.splits,
        "events": arguments.flag("events")?.unwrap_or(true),
        "calls": arguments.texts("calls")?.iter().map(syn::LitStr::value).collect::<Vec<_>>(),
        "telemetry": parts.telemetry,
    });
    arguments.finish()?;

    let (probe, declaration) = (&block.self_ty, declaration.to_string());
    let Parts { interceptions, polls, overrides, open, .. } = parts;
    let open = open.unwrap_or_else(|| {
        quote! {
            type Options = ();

            fn open((): ()) -> ::sandweft_sdk::Result<Self> {
                Ok(::core::default::Default::default())
            }
        }
    });
    let names = interceptions.iter().map(|interception| &interception.name);
    let indexes: Vec<_> = (0..interceptions.len() as u16).collect();
    let at_entry = interceptions.iter().map(|interception| &interception.entry.code);
    let at_exit = interceptions.iter().map(|interception| &interception.exit.code);
    let when_nested = interceptions.iter().map(|interception| &interception.nested.code);
    let parameters = quote! {
        &mut self, interception: u16, call: &mut ::sandweft_sdk::probe::Call, values: &[::sandweft_sdk::probe::Value]
    };
    Ok(quote! {
        #block

        #[allow(unused_variables, clippy::all)]
        impl ::sandweft_sdk::probe::Probe for #probe {
            const DECLARATION: &'static str = #declaration;
            const HANDLERS: &'static [&'static str] = &[#(#names),*];

            #open
            #(#overrides)*

            fn entered(#parameters) {
                match interception { #(#indexes => { #at_entry })* _ => {} }
            }

            fn exited(#parameters) {
                match interception { #(#indexes => { #at_exit })* _ => {} }
            }

            fn nested(#parameters) {
                match interception { #(#indexes => { #when_nested })* _ => {} }
            }

            fn poll(&mut self) -> ::std::vec::Vec<f64> {
                ::std::vec![#(#polls as f64),*]
            }
        }

        ::sandweft_sdk::__export_probe!(#probe, #manifest);
    })
}

impl Parts {
    /// Takes the function's role, if it has one, and removes our attributes from it.
    fn add(&mut self, function: &mut ImplItemFn) -> Result<()> {
        let Some((role, attribute)) = arguments::take_attribute(&mut function.attrs, ROLES)? else {
            return Ok(());
        };
        let mut arguments = Arguments::of(&attribute)?;
        let callee = handler::callee(&function.sig);
        match role {
            "payload" | "split" | "intercept" => {
                self.splits |= role == "split";
                let interception = Interception::new(role, &mut arguments, function, &mut self.groups)?;
                self.interceptions.push(interception);
            }
            "additional" => {
                let partner = self.interceptions.last_mut().ok_or_else(|| {
                    Error::new_spanned(&attribute, "put it after the #[payload], #[split] or #[intercept] it adds to")
                })?;
                partner.add(&mut arguments, function, |result| quote!(call.rename(#result)))?;
            }
            "telemetry" => {
                let mut text = |key| Ok::<_, Error>(arguments.text(key)?.map(|text| text.value()));
                let name = text("name")?.unwrap_or_else(|| function.sig.ident.to_string());
                let (line, unit) = (text("line")?, text("unit")?);
                let stacked = arguments.flag("stacked")?.unwrap_or(false);
                self.telemetry.push(json!({ "name": name, "line": line, "unit": unit, "stacked": stacked }));
                self.polls.push(quote!(#callee()));
            }
            "control_object_name" => self.overrides.push(quote! {
                fn object_name(&mut self, captured: &str) -> ::std::string::String { #callee(captured).into() }
            }),
            "gap" => self.overrides.push(quote!(fn gap(&mut self, calls: u64) { #callee(calls) })),
            _ => {
                let Some(FnArg::Typed(options)) = function.sig.inputs.first() else {
                    return Err(Error::new_spanned(&function.sig, "an #[open] function takes the options"));
                };
                let options = &options.ty;
                self.open = Some(quote! {
                    type Options = #options;

                    fn open(options: #options) -> ::sandweft_sdk::Result<Self> { #callee(options) }
                });
            }
        }
        arguments.finish()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mistake_is_named_with_its_fix() {
        for (functions, expected) in [
            (quote!(), "needs a #[payload]"),
            (
                quote!(
                    #[payload]
                    fn a() {}
                ),
                "needs `method",
            ),
            (
                quote!(
                    #[payload(method = "a.B.c", subtype)]
                    fn a() {}
                ),
                "takes method, subtypes",
            ),
            (
                quote!(
                    #[payload(method = "a.B.c")]
                    fn a(#[returned] r: i64) {}
                ),
                "on = \"exit\"",
            ),
            (
                quote!(
                    #[payload(method = "a.B.c")]
                    fn a(text: &str) {}
                ),
                "#[param(0)]",
            ),
            (
                quote!(
                    #[split(method = "a.B.c", on = "exit")]
                    fn a() {}
                ),
                "known at entry",
            ),
            (
                quote!(
                    #[additional(on = "exit")]
                    fn a() {}
                ),
                "put it after",
            ),
        ] {
            let error = expand(quote!(), syn::parse_quote!(impl P { #functions })).unwrap_err().to_string();
            assert!(error.contains(expected), "{error}");
        }
    }
}
