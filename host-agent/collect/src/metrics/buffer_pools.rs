//! Direct and mapped buffers.
//!
//! The JDK's list of these pools starts its networking library, which fixes `java.net.preferIPv4Stack`
//! before `main` can set it. So each pool is read from its own class, once the application has used it.

use jni::strings::JNIString;
use jni::{JValue, jni_sig, jni_str};
use sandweft_jvm::{Calls, Env, Error, JClass, JObject, Result, Vm};
use sandweft_pipeline::metrics::BufferPool;

const FIRST_WITH_NON_VOLATILE: u32 = 14;

pub fn read(vm: Vm, env: &mut Env) -> Result<Vec<BufferPool>> {
    let direct = direct(vm, env)?;
    let channel = initialized_boot_class(vm, env, "sun.nio.ch.FileChannelImpl")?;
    let mut mapped = |name, getter| match &channel {
        Some(channel) => mapped(vm, env, channel, name, getter),
        None => Ok(BufferPool { name, ..BufferPool::default() }),
    };
    let mut pools = vec![direct, mapped("mapped", "getMappedBufferPool")?];
    if vm.release() >= FIRST_WITH_NON_VOLATILE {
        pools.push(mapped("mapped - 'non-volatile memory'", "getSyncMappedBufferPool")?);
        pools.swap(0, 1);
    }
    Ok(pools)
}

fn direct(vm: Vm, env: &mut Env) -> Result<BufferPool> {
    let mut pool = BufferPool { name: "direct", ..BufferPool::default() };
    let Some(bits) = initialized_boot_class(vm, env, "java.nio.Bits")? else { return Ok(pool) };
    let fields = match vm.release() {
        8 => ["count", "reservedMemory", "totalCapacity"],
        _ => ["COUNT", "RESERVED_MEMORY", "TOTAL_CAPACITY"],
    };
    for (field, figure) in
        fields.into_iter().zip([&mut pool.count, &mut pool.memory_used, &mut pool.total_capacity])
    {
        let counter = env
            .get_static_field(
                &bits,
                JNIString::new(field),
                jni_sig!("Ljava/util/concurrent/atomic/AtomicLong;"),
            )?
            .l()?;
        *figure = env.call_long(&counter, "get")?;
    }
    Ok(pool)
}

fn mapped(vm: Vm, env: &mut Env, channel: &JClass, name: &'static str, getter: &str) -> Result<BufferPool> {
    // The type that it returns has moved with nearly every release.
    let descriptor = vm.getter_descriptor(channel, getter)?.ok_or_else(|| Error::Missing(getter.into()))?;
    let pool = env.call_static(channel, getter, &descriptor)?;
    Ok(BufferPool {
        name,
        count: env.call_long(&pool, "getCount")?,
        memory_used: env.call_long(&pool, "getMemoryUsed")?,
        total_capacity: env.call_long(&pool, "getTotalCapacity")?,
    })
}

fn initialized_boot_class<'local>(
    vm: Vm,
    env: &mut Env<'local>,
    name: &str,
) -> Result<Option<JClass<'local>>> {
    let name = env.new_string(name)?;
    let class = env.call_static_method(
        jni_str!("java/lang/Class"),
        jni_str!("forName"),
        jni_sig!("(Ljava/lang/String;ZLjava/lang/ClassLoader;)Ljava/lang/Class;"),
        &[JValue::Object(&name), JValue::Bool(false), JValue::Object(&JObject::null())],
    )?;
    let class = env.cast_local::<JClass>(class.l()?)?;
    Ok(vm.is_initialized(&class).then_some(class))
}
