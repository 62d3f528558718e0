//! YAML text in, a bounded tree of plain data out.

use std::collections::BTreeMap;
use std::rc::Rc;

use sandweft_sdk::Problem;
use saphyr_parser::{Event, Parser, ScalarStyle, ScanError, StrInput, Tag};

const MAX_DEPTH: usize = 32;
/// Counted with every alias expanded, so that a few lines cannot stand for billions.
const MAX_NODES: usize = 100_000;

#[derive(Clone)]
pub struct Node {
    pub line: u32,
    pub value: Value,
    /// The levels and the nodes that it stands for, itself included.
    depth: usize,
    size: usize,
}

#[derive(Clone)]
pub enum Value {
    Null,
    /// A scalar without quotes or a tag, whose type is open.
    Plain(Rc<str>),
    Text(Rc<str>),
    Sequence(Rc<[Node]>),
    /// Keys and values in turn.
    Mapping(Rc<[Node]>),
}

pub fn parse(text: &str) -> Result<Node, Problem> {
    let mut reader = Reader {
        parser: Parser::new_from_str(text.trim_start_matches('\u{feff}')),
        anchors: BTreeMap::new(),
    };
    let nodes = reader.nodes(0).map_err(|problem| blame_no_break_space(text, problem))?;
    let mut documents = nodes.into_iter().filter(|node| !matches!(node.value, Value::Null));
    let first = documents.next().unwrap_or(Node { line: 1, value: Value::Null, depth: 1, size: 1 });
    match documents.next() {
        Some(second) => {
            Err(Problem::at(second.line, "a second document starts here; remove the `---` above it"))
        }
        None => Ok(first),
    }
}

struct Reader<'a> {
    parser: Parser<'a, StrInput<'a>>,
    anchors: BTreeMap<usize, Node>,
}

impl Reader<'_> {
    /// The nodes up to the end of the collection, or the stream, that is being read.
    fn nodes(&mut self, level: usize) -> Result<Vec<Node>, Problem> {
        let (mut nodes, mut size) = (Vec::new(), 0);
        while let Some(event) = self.parser.next_event() {
            let (event, span) = event.map_err(syntax_problem)?;
            let line = span.start.line() as u32;
            let too_deep =
                || Problem::at(line, format_args!("this is nested more than {MAX_DEPTH} levels deep"));
            let (node, anchor) = match &event {
                Event::SequenceEnd | Event::MappingEnd | Event::StreamEnd => break,
                Event::Alias(anchor) => {
                    let node = self.anchors.get(anchor).cloned();
                    (node.ok_or_else(|| Problem::at(line, "an alias cannot stand inside its own anchor"))?, 0)
                }
                Event::Scalar(text, style, anchor, tag) => {
                    check_tag(tag.as_deref(), line)?;
                    (Node { line, value: scalar(text, *style, tag.as_deref()), depth: 1, size: 1 }, *anchor)
                }
                Event::SequenceStart(..) | Event::MappingStart(..) if level == MAX_DEPTH => {
                    return Err(too_deep());
                }
                Event::SequenceStart(anchor, tag) | Event::MappingStart(anchor, tag) => {
                    check_tag(tag.as_deref(), line)?;
                    let children = self.nodes(level + 1)?;
                    let depth = 1 + children.iter().map(|child| child.depth).max().unwrap_or(0);
                    let size = 1 + children.iter().map(|child| child.size).sum::<usize>();
                    let value = match event {
                        Event::SequenceStart(..) => Value::Sequence(children.into()),
                        _ => Value::Mapping(children.into()),
                    };
                    (Node { line, value, depth, size }, *anchor)
                }
                _ => continue,
            };
            if level + node.depth > MAX_DEPTH + 1 {
                return Err(too_deep());
            }
            size += node.size;
            if size > MAX_NODES {
                return Err(Problem::at(
                    line,
                    format_args!("the file holds more than {MAX_NODES} keys and values"),
                ));
            }
            if anchor != 0 {
                self.anchors.insert(anchor, node.clone());
            }
            nodes.push(node);
        }
        Ok(nodes)
    }
}

fn scalar(text: &str, style: ScalarStyle, tag: Option<&Tag>) -> Value {
    if style != ScalarStyle::Plain || tag.is_some_and(|tag| tag.suffix == "str") {
        Value::Text(text.into())
    } else if matches!(text, "" | "~" | "null" | "Null" | "NULL") {
        Value::Null
    } else {
        Value::Plain(text.into())
    }
}

fn check_tag(tag: Option<&Tag>, line: u32) -> Result<(), Problem> {
    const PLAIN_DATA: [&str; 7] = ["str", "int", "float", "bool", "null", "seq", "map"];
    match tag {
        // The tag is not repeated: it may be a password that starts with `!`.
        Some(tag) if !(tag.is_yaml_core_schema() && PLAIN_DATA.contains(&tag.suffix.as_str())) => {
            Err(Problem::at(
                line,
                "only plain data is read, not tags; put a value that starts with `!` in quotes",
            ))
        }
        _ => Ok(()),
    }
}

/// Text copied from a web page has them, and the parser stumbles only on a later line.
fn blame_no_break_space(text: &str, mut problem: Problem) -> Problem {
    let is_suspect =
        |line: &str| line.contains(":\u{a0}") || line.trim_start_matches([' ', '-']).starts_with('\u{a0}');
    if let Some(index) = text.lines().take(problem.line as usize).position(is_suspect) {
        problem.message += &format!("; line {} has a no-break space, so type a plain one there", index + 1);
    }
    problem
}

fn syntax_problem(error: ScanError) -> Problem {
    let hint = if error.info().contains("anchor") {
        "; put a value that starts with `*` or `&` in quotes"
    } else {
        ""
    };
    Problem::at(error.marker().line() as u32, format_args!("not valid YAML: {}{hint}", error.info()))
}
