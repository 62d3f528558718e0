//! The tables, charts and flame graph, for any page that wants them.

macro_rules! modules {
    ($($name:literal),* $(,)?) => { &[$(include_str!(concat!("../page/", $name, ".js"))),*] };
}
pub(crate) use modules;

const WIDGETS: &[&str] =
    modules!["dom", "format", "tooltip", "canvas", "table", "chart", "call-tree", "flame-graph"];
pub const STYLE: &str = include_str!("../page/style.css");

/// The widgets and then `modules`, as one script. They share a scope, so each comes after those that it imports.
pub fn script(modules: &[&str]) -> String {
    let lines = WIDGETS.iter().chain(modules).flat_map(|module| module.split_inclusive('\n'));
    lines.filter(|line| !line.starts_with("import ")).collect()
}
