//! `sysprop`

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use jni::{JValue, jni_sig, jni_str};
use sandweft_jvm::{Calls, Env, caught};
use sandweft_model::control::Reply;
use sandweft_model::control::sysprop::{Properties, Sysprop};
use sandweft_model::problem::{nearest, quote};

use crate::Session;

pub fn run(session: &mut Session, env: &mut Env, Sysprop { name, value }: Sysprop) -> Result<()> {
    if let (Some(name), Some(value)) = (&name, &value) {
        caught(env, |env| set(env, name, value)).context("the JVM refused to set the property")?;
    }
    let mut props = caught(env, read_all).context("cannot read the system properties")?;
    if let Some(name) = name {
        ensure!(props.contains_key(&name), {
            let near = nearest(&name, props.keys().map(String::as_str));
            let hint = near.map(|near| format!("; did you mean {}?", quote(near)));
            format!("there is no property {}{}", quote(&name), hint.unwrap_or_default())
        });
        props.retain(|key, _| *key == name);
    }
    session.send(Reply::Sysprop(Properties { props }))
}

fn set(env: &mut Env, name: &str, value: &str) -> sandweft_jvm::Result<()> {
    let (name, value) = (env.new_string(name)?, env.new_string(value)?);
    let signature = jni_sig!("(Ljava/lang/String;Ljava/lang/String;)Ljava/lang/String;");
    let arguments = [JValue::Object(&name), JValue::Object(&value)];
    env.call_static_method(jni_str!("java/lang/System"), jni_str!("setProperty"), signature, &arguments)?;
    Ok(())
}

fn read_all(env: &mut Env) -> sandweft_jvm::Result<BTreeMap<String, String>> {
    let system = env.find_class(jni_str!("java/lang/System"))?;
    let properties = env.call_static(&system, "getProperties", "()Ljava/util/Properties;")?;
    let names = env.call(&properties, "stringPropertyNames", "()Ljava/util/Set;")?.l()?;
    let mut all = BTreeMap::new();
    for name in env.list_elements(&names)? {
        let signature = jni_sig!("(Ljava/lang/String;)Ljava/lang/String;");
        let value = env
            .call_method(&properties, jni_str!("getProperty"), signature, &[JValue::Object(&name)])?
            .l()?;
        // The application may have removed it since.
        if !value.is_null() {
            all.insert(env.text(&name)?, env.text(&value)?);
        }
        env.delete_local_ref(value);
    }
    Ok(all)
}
