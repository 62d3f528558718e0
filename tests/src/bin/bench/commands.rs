//! How long each live command takes on a JVM of a usual size, and on one of ten times that.

use sandweft_tests::Java;

use crate::growth::OLDEST_AND_NEWEST;

/// Each with something that it must print. No word of a command has a space in it.
const COMMANDS: [(&str, &str); 19] = [
    ("sysprop java.version", "java.version"),
    ("jvm", "large"),
    ("memory", "heap"),
    ("vmoption HeapDumpPath", "HeapDumpPath"),
    ("thread --all -i 1", "WAITING"),
    ("thread -n 3 -i 1", "at "),
    ("dashboard -n 1 -i 50", "heap"),
    ("sc large.*", "Made000001"),
    ("sm large.Made000001", "run"),
    ("classloader -l", "large.Classes"),
    ("dump large.Threads -d dumps", "Threads.class"),
    ("getstatic large.Classes sink", "sink"),
    ("ognl @large.Classes@INSTANCES.size()", "000"),
    ("vmtool --className large.Classes --express instances.size()", "1"),
    ("watch large.Threads handle params -n 1", "/orders"),
    ("trace large.Threads handle -n 1", "handle"),
    ("stack large.Threads handle -n 1", "large.Busy"),
    ("tt -t large.Threads handle -n 1", "1000"),
    ("profiler -d 1", "handle"),
];

pub fn run() {
    for jdk in OLDEST_AND_NEWEST {
        let jvms = ["5000", "50000"]
            .map(|classes| Java::new("large.Busy").on(jdk).arg(classes).into_cmd().quiet().start());
        let jvms = jvms.map(|mut jvm| {
            jvm.wait_for_line("ready");
            jvm
        });
        println!("\n5,000 classes and 500 threads, and ten times that, JDK {} (ms)", jdk.0);
        for (line, proof) in COMMANDS {
            let [small, large] = jvms.each_ref().map(|jvm| {
                let (output, usage) = jvm.command(&line.split(' ').collect::<Vec<_>>()).measure();
                assert!(output.status.success() && output.stdout.contains(proof), "{line}: {output:?}");
                usage.elapsed.as_millis()
            });
            println!("  {line:<62}{small:>7}{large:>7}");
        }
    }
}
