//! What the reader says about a class.

use sandweft_weaver::{Class, InvokeKind, Method, Skip, Type};

use crate::assembler::ClassFile;
use crate::jdk::JDKS;
use crate::recording::timing;

fn find<'c, 'a>(class: &'c Class<'a>, signature: &str) -> &'c Method<'a> {
    class.methods().iter().find(|method| format!("{method:?}").starts_with(signature)).unwrap()
}

#[test]
fn classes_and_methods_are_described() {
    for jdk in JDKS.iter() {
        let class = Class::parse(&jdk.fixtures["Members$Visible"]).unwrap();
        assert_eq!(class.name(), "Members$Visible");
        assert_eq!(class.super_name().unwrap(), "Members$Hidden");
        assert!(class.interface_names().eq(["java/util/function/Supplier", "java/lang/Cloneable"]));
        assert_eq!(u32::from(class.major_version()), jdk.version + 44);
        assert!(!class.is_interface() && Class::parse(&jdk.fixtures["Values$Shape"]).unwrap().is_interface());

        let mixed = find(&class, "mixed");
        let strings = Type::Reference("[Ljava/lang/String;".into());
        let primitives = [
            Type::Boolean,
            Type::Byte,
            Type::Char,
            Type::Short,
            Type::Int,
            Type::Long,
            Type::Float,
            Type::Double,
        ];
        assert_eq!(mixed.parameters(), [&primitives[..], &[strings]].concat());
        assert_eq!(mixed.return_type(), Some(Type::Reference("[J".into())));
        assert!(mixed.annotations().eq(["java/lang/Deprecated", "Members$Invisible"]));
        assert!(mixed.is_abstract() && !mixed.is_empty() && !mixed.is_intrinsic());
        assert_eq!(class.weaver().weave(mixed, &timing(0)), Err(Skip::NoCode));

        let hidden = Class::parse(&jdk.fixtures["Members$Hidden"]).unwrap();
        assert!(find(&hidden, "inherited").is_empty() && !find(&hidden, "<init>").is_empty());
    }
}

#[test]
fn a_generic_bridge_is_told_from_a_visibility_bridge() {
    for jdk in JDKS.iter() {
        let class = Class::parse(&jdk.fixtures["Members$Visible"]).unwrap();
        let verdicts = ["get()Ljava/lang/Object;", "inherited", "get()Ljava/lang/String;"]
            .map(|signature| find(&class, signature))
            .map(|method| (method.is_bridge(), class.bridges_to_same_class(method)));
        assert_eq!(verdicts, [(true, true), (true, false), (false, false)]);
    }
}

#[test]
fn call_sites_are_listed_with_their_lines() {
    for jdk in JDKS.iter() {
        let class = Class::parse(&jdk.fixtures["Members"]).unwrap();
        let sites = find(&class, "calls").call_sites().unwrap();
        let sites =
            sites.iter().map(|it| (it.kind, format!("{}.{}{}", it.owner, it.name, it.descriptor), it.line));
        let expected = [
            (InvokeKind::Interface, "java/util/function/Supplier.get()Ljava/lang/Object;", 26),
            (InvokeKind::Dynamic, ".run()Ljava/lang/Runnable;", 27),
            (InvokeKind::Static, "java/lang/Integer.parseInt(Ljava/lang/String;)I", 28),
            (InvokeKind::Special, "java/lang/String.<init>()V", 28),
            (InvokeKind::Virtual, "java/lang/String.length()I", 28),
        ];
        assert_eq!(
            sites.collect::<Vec<_>>(),
            expected.map(|(kind, call, line)| (kind, call.into(), Some(line)))
        );
    }
}

#[test]
fn deeply_nested_annotations_take_no_stack() {
    let mut class = ClassFile::new("Made", 52);
    let name = class.utf8("LDeep;").to_be_bytes();
    let deep = [&name[..], &[0, 1], &name, &b"[\0\x01".repeat(1_000_000), b"[\0\0"].concat();
    let attribute =
        class.attribute("RuntimeInvisibleAnnotations", &[&[0, 2], &*deep, &name, &[0, 0]].concat());
    class.attributes.push(attribute);
    assert!(Class::parse(&class.bytes()).unwrap().annotations().eq(["Deep", "Deep"]));
}

#[test]
fn a_last_long_needs_both_of_its_indices() {
    let class = |count: u8| {
        let pool: &[u8] = b"\x01\0\x01A\x07\0\x01\x05\0\0\0\0\0\0\0\0";
        [b"\xca\xfe\xba\xbe\0\0\0\x34\0", &[count][..], pool, &[0, 0, 0, 2], &[0; 10]].concat()
    };
    assert_eq!(Class::parse(&class(5)).unwrap().name(), "A");
    assert!(Class::parse(&class(4)).is_err());
}
