//! What is known of the JDK's own classes. Each test is of an exact class, since a subclass could
//! put application code behind any method.

use sandweft_jvm::objects::{ClassInfo, Field};

fn name(class: &ClassInfo) -> &str {
    if class.is_boot || class.name.starts_with("java.") { &class.name } else { "" }
}

pub fn is_string(class: &ClassInfo) -> bool {
    class.name == "java.lang.String"
}

pub fn is_box(class: &ClassInfo) -> bool {
    let simple = class.name.strip_prefix("java.lang.");
    matches!(
        simple,
        Some("Integer" | "Long" | "Boolean" | "Double" | "Float" | "Short" | "Byte" | "Character")
    )
}

/// Whether its `toString` says all there is to say, takes no lock, and runs the JDK's code only.
pub fn prints_itself(class: &ClassInfo) -> bool {
    let name = name(class);
    name.strip_prefix("java.time.").is_some_and(|simple| !simple.contains('.'))
        || matches!(
            name,
            "java.io.File"
                | "java.lang.StringBuilder"
                | "java.math.BigDecimal"
                | "java.math.BigInteger"
                | "java.net.Inet4Address"
                | "java.net.Inet6Address"
                | "java.net.InetSocketAddress"
                | "java.net.URI"
                | "java.sql.Date"
                | "java.sql.Timestamp"
                | "java.util.Date"
                | "java.util.Locale"
                | "java.util.UUID"
                | "java.util.concurrent.atomic.AtomicBoolean"
                | "java.util.concurrent.atomic.AtomicInteger"
                | "java.util.concurrent.atomic.AtomicLong"
                | "java.util.concurrent.atomic.LongAdder"
                | "sun.nio.fs.UnixPath"
        )
}

/// Whether the method changes nothing, waits for nothing, and runs the JDK's code only.
pub fn is_harmless_call(receiver: &ClassInfo, method: &str) -> bool {
    match (name(receiver), method) {
        ("", _) => false,
        (_, "toString") if prints_itself(receiver) => true,
        ("java.lang.Class", "getName")
        | ("java.io.File", "getName" | "getParent")
        | ("java.net.InetSocketAddress", "getPort" | "getHostString")
        | ("java.net.Inet4Address" | "java.net.Inet6Address", "getHostAddress")
        | ("java.util.Optional", "isPresent")
        | ("java.lang.StringBuilder", "length")
        | ("sun.nio.fs.UnixPath", "getFileName" | "getParent") => true,
        ("java.net.URI", _) => method.starts_with("get") && method != "getClass",
        (_, "remaining") => receiver.is_a("java.nio.Buffer"),
        (_, "getMessage" | "toString") => {
            receiver.is_a("java.lang.Throwable") && describes_only_itself(name(receiver))
        }
        _ => false,
    }
}

/// Some of the JDK's exceptions, such as `RemoteException`, put their cause's `toString` into their own text.
fn describes_only_itself(exception: &str) -> bool {
    const PACKAGES: &[&str] = &[
        "java.io.",
        "java.lang.",
        "java.net.",
        "java.nio.",
        "java.sql.",
        "java.text.",
        "java.time.",
        "java.util.",
        "javax.net.",
    ];
    PACKAGES.iter().any(|package| exception.starts_with(package))
        && exception != "java.io.WriteAbortedException"
}

/// Fields that only hold a JDK value's content, and so are open to every tenant.
pub fn is_value_field(field: &Field) -> bool {
    match name(field.holder()) {
        "java.lang.Throwable" => matches!(field.name(), "detailMessage" | "cause"),
        "java.net.URL" => field.name() != "handler",
        "java.lang.Enum"
        | "java.nio.Buffer"
        | "java.util.Optional"
        | "java.util.concurrent.atomic.AtomicReference" => true,
        _ => prints_itself(field.holder()),
    }
}

/// From these, fields lead to every object in the JVM, so no tenant's `classes` can cover them.
pub fn leads_everywhere(class: &ClassInfo) -> bool {
    matches!(
        name(class),
        "java.lang.Class" | "java.lang.ClassLoader" | "java.lang.Thread" | "java.lang.ThreadGroup"
    )
}

/// Collections and maps whose size and iterators take no lock and run the JDK's code only.
pub fn is_plain_container(class: &ClassInfo) -> bool {
    let Some(name) = name(class).strip_prefix("java.util.") else { return false };
    let (outer, inner) = name.split_once('$').unwrap_or((name, ""));
    match outer {
        // Their views stand for a map that may be of a subclass, but go straight to its table.
        "HashMap" | "LinkedHashMap" | "concurrent.ConcurrentHashMap" | "ImmutableCollections" => true,
        "Arrays" => inner == "ArrayList",
        "Collections" => inner.starts_with("Empty") || inner.starts_with("Singleton"),
        "ArrayList"
        | "LinkedList"
        | "ArrayDeque"
        | "PriorityQueue"
        | "HashSet"
        | "LinkedHashSet"
        | "TreeMap"
        | "TreeSet"
        | "EnumMap"
        | "RegularEnumSet"
        | "IdentityHashMap"
        | "concurrent.CopyOnWriteArrayList"
        | "concurrent.ConcurrentLinkedQueue"
        | "concurrent.ConcurrentSkipListMap" => inner.is_empty(),
        _ => false,
    }
}

/// Whether `get` with a string or a box changes nothing and runs the JDK's code only. A linked map
/// may reorder itself, and a sorted one calls its comparator.
pub fn has_harmless_lookup(class: &ClassInfo) -> bool {
    matches!(name(class), "java.util.HashMap" | "java.util.concurrent.ConcurrentHashMap")
}

/// The field in which one of `Collections`' wrappers keeps what it wraps.
pub fn wrapped_field(class: &ClassInfo) -> Option<&'static str> {
    let inner = name(class).strip_prefix("java.util.Collections$")?;
    let is_wrapper = ["Unmodifiable", "Synchronized", "Checked"].iter().any(|kind| inner.starts_with(kind));
    let field = if inner.ends_with("Map") { "m" } else { "c" };
    is_wrapper.then_some(field).filter(|_| !inner.contains('$') || inner.ends_with("EntrySet"))
}
