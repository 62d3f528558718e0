//! Asks a running Spark for its application id.

use jni::{JValue, jni_sig, jni_str};
use sandweft_jvm::{Calls, Env, Error, JClass, Result, Vm};

/// `SparkEnv.get().conf().getAppId()`. Fails until Spark has one.
///
/// It loads and initialises nothing of Spark's: that would change the order of the application's start-up.
pub fn app_id(vm: Vm, env: &mut Env) -> Result<String> {
    let missing = || Error::Missing("running Spark".into());
    let loaders = env.find_class(jni_str!("java/lang/ClassLoader"))?;
    let loader = env.call_static(&loaders, "getSystemClassLoader", "()Ljava/lang/ClassLoader;")?;
    let name = env.new_string("org.apache.spark.SparkEnv")?;
    let signature = jni_sig!("(Ljava/lang/String;)Ljava/lang/Class;");
    let class =
        env.call_method(&loader, jni_str!("findLoadedClass"), signature, &[JValue::Object(&name)])?.l()?;
    if class.is_null() {
        return Err(missing());
    }
    let class = env.cast_local::<JClass>(class)?;
    if !vm.is_initialized(&class) {
        return Err(missing());
    }
    let descriptor = |getter| vm.getter_descriptor(&class, getter)?.ok_or_else(missing);
    let spark = env.call_static(&class, "get", &descriptor("get")?)?;
    let conf = env.call(&spark, "conf", &descriptor("conf")?)?.l()?;
    Some(env.call_text(&conf, "getAppId")?).filter(|id| !id.is_empty()).ok_or_else(missing)
}
