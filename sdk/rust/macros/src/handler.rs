//! A handler's parameters: what to capture for them, and the code that passes it.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::{Error, FnArg, LitInt, LitStr, PatType, Result, Signature};

use crate::arguments::take_attribute;

/// The entry or the exit of an interception.
#[derive(Default)]
pub struct Point {
    pub expressions: Vec<String>,
    pub code: TokenStream,
}

impl Point {
    /// Runs the handler if `condition` holds and its values fit, and hands its result to `apply`.
    pub fn add(
        &mut self,
        signature: &mut Signature,
        is_exit: bool,
        condition: TokenStream,
        apply: impl FnOnce(TokenStream) -> TokenStream,
    ) -> Result<()> {
        let callee = callee(signature);
        let (mut passed, mut names, mut indexes) = (Vec::new(), Vec::new(), Vec::new());
        for input in &mut signature.inputs {
            let FnArg::Typed(parameter) = input else { continue };
            let Some(expression) = expression(parameter)? else {
                passed.push(quote!(call));
                continue;
            };
            if !is_exit && words(&expression).any(|word| matches!(word, "returnObj" | "throwExp")) {
                return Err(Error::new_spanned(parameter, "this exists only at exit; add `on = \"exit\"`"));
            }
            let name = format_ident!("value{}", names.len());
            indexes.push(index_in(&mut self.expressions, expression));
            passed.push(quote!(#name));
            names.push(name);
        }
        let apply = apply(quote!(result));
        self.code.extend(quote! {
            'handler: {
                if !(#condition) { break 'handler }
                #(let Some(#names) = ::sandweft_sdk::probe::FromValue::from_value(values[#indexes]) else {
                    break 'handler
                };)*
                let result = #callee(#(#passed),*);
                #apply;
            }
        });
        Ok(())
    }
}

/// How the generated trait methods name a function of the block.
pub fn callee(signature: &Signature) -> TokenStream {
    let name = &signature.ident;
    if signature.receiver().is_some() { quote!(self.#name) } else { quote!(Self::#name) }
}

/// The position of `item`, which is added if it is new.
pub fn index_in(list: &mut Vec<String>, item: String) -> usize {
    list.iter().position(|held| *held == item).unwrap_or_else(|| {
        list.push(item);
        list.len() - 1
    })
}

/// None for the `&mut Call`.
fn expression(parameter: &mut PatType) -> Result<Option<String>> {
    let rust_type = parameter.ty.to_token_stream().to_string();
    let mentions = |name| words(&rust_type).any(|word| word == name);
    let attribute = take_attribute(&mut parameter.attrs, &["value", "param", "this", "returned", "thrown"])?;
    let expression = match attribute {
        Some(("value", attribute)) => attribute.parse_args::<LitStr>()?.value(),
        Some(("param", attribute)) => {
            format!("params[{}]", attribute.parse_args::<LitInt>()?.base10_parse::<u8>()?)
        }
        Some(("this", _)) => "target".into(),
        Some(("returned", _)) => "returnObj".into(),
        Some(_) if mentions("Object") => "throwExp".into(),
        Some(_) => "throwExp.class.name".into(),
        None if mentions("Call") => return Ok(None),
        None => {
            let fix = "say what to capture: #[param(0)], #[this], #[returned], #[thrown] or #[value(\"..\")]";
            return Err(Error::new_spanned(parameter, fix));
        }
    };
    let needs_id =
        mentions("Object") && !words(&expression).next().is_some_and(|word| matches!(word, "id" | "lastId"));
    Ok(Some(if needs_id { format!("id({expression})") } else { expression }))
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_')
}
