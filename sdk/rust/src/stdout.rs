//! The process's standard output, under the `stdout` grant. `println!` prints nothing in WebAssembly.

/// Writes whole lines. A missing last `\n` is added.
pub fn write_lines(lines: &str) -> std::io::Result<()> {
    crate::sys::stdout::write_lines(lines).map_err(crate::sys::io_error)
}
