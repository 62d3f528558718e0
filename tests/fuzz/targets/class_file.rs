//! Class files: all that is read from one, and weaving. What is woven must be readable, and weavable again.
#![no_main]

use sandweft_weaver::{
    Advice, Call, CallSite, CallSiteAdvice, Class, Hook, Method, Skip, Value, returned_field,
};

fn call(arguments: &[Value], token: Option<u8>) -> Call {
    Call { hook: Hook { class: "Hooks", name: "hook" }, arguments: arguments.to_vec(), token }
}

/// Every kind of advice, or only timing: it leaves the method's locals where they are.
fn advice(method: &Method, is_rich: bool) -> Advice {
    let mut values = vec![Value::Int(100_000)];
    let mut call_sites = Vec::new();
    if is_rich {
        values
            .extend((0..method.parameters().len().min(8) as u16).map(Value::Parameter).chain([Value::This]));
        let around = || vec![call(&[Value::This], None)];
        let sites = method.call_sites().unwrap_or_default().into_iter();
        call_sites.extend(sites.map(|site| CallSiteAdvice {
            offset: site.offset,
            before: around(),
            after: around(),
        }));
    }
    let exit = |outcome| vec![call(&[Value::Token(0), outcome], None), call(&values, None)];
    Advice {
        enter: vec![call(&values, Some(0))],
        on_return: exit(method.return_type().map_or(Value::Null, |_| Value::Returned)),
        on_throw: exit(Value::Thrown),
        call_sites,
    }
}

fn weave(class: &Class, is_rich: bool) -> (Vec<Result<(), Skip>>, Option<Vec<u8>>) {
    let mut weaver = class.weaver();
    let outcomes =
        class.methods().iter().map(|method| weaver.weave(method, &advice(method, is_rich))).collect();
    (outcomes, weaver.finish())
}

/// The calls that a method made before it was woven.
fn own_calls(method: &Method) -> Option<Vec<String>> {
    let is_ours = |site: &CallSite| site.owner == "Hooks" || site.name.contains("ToRaw");
    let sites = method.call_sites().ok()?.into_iter().filter(|site| !is_ours(site));
    Some(sites.map(|site| format!("{}.{}{}", site.owner, site.name, site.descriptor)).collect())
}

sandweft_sdk::target!(|bytes| {
    if let Some(pool) = bytes.get(8..) {
        returned_field(&[0x2a, 0xb4, 0, bytes[5], 0xb0], pool);
    }
    let Ok(class) = Class::parse(bytes) else { return };
    let _ = (class.super_name(), class.interface_names().count(), class.annotations().count());
    for method in class.methods() {
        let _ =
            (method.annotations().count(), method.is_intrinsic(), method.has_handlers(), method.is_empty());
        class.bridges_to_same_class(method);
    }
    for is_rich in [false, true] {
        let (outcomes, Some(woven)) = weave(&class, is_rich) else { continue };
        let woven = Class::parse(&woven).expect("a woven class is a class");
        assert_eq!((woven.name(), woven.methods().len()), (class.name(), class.methods().len()));
        let (again, _) = weave(&woven, false);
        for (index, method) in
            class.methods().iter().enumerate().filter(|(index, _)| outcomes[*index].is_ok())
        {
            assert!(!matches!(again[index], Err(Skip::Malformed(_))), "{method:?}: {:?}", again[index]);
            if let Some(calls) = own_calls(method) {
                assert_eq!(Some(calls), own_calls(&woven.methods()[index]), "{method:?}");
            }
        }
    }
});
