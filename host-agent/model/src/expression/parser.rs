//! Builds the tree, by recursive descent.

use std::sync::Arc;

use super::lexer::{self, Token};
use super::{
    Arithmetic, Comparison, Expression, Literal, MAX_BYTES, MAX_DEPTH, Member, Node, SyntaxError, Variable,
};

type Parsed = Result<Node, SyntaxError>;

#[derive(Clone, Copy)]
enum Operator {
    Or,
    And,
    Compare(Comparison),
    Calculate(Arithmetic),
}

/// Each with its precedence: higher binds tighter.
const OPERATORS: &[(&str, u8, Operator)] = &[
    ("||", 1, Operator::Or),
    ("&&", 2, Operator::And),
    ("==", 3, Operator::Compare(Comparison::Equal)),
    ("!=", 3, Operator::Compare(Comparison::NotEqual)),
    ("<", RELATIONAL, Operator::Compare(Comparison::Less)),
    ("<=", RELATIONAL, Operator::Compare(Comparison::AtMost)),
    (">", RELATIONAL, Operator::Compare(Comparison::Greater)),
    (">=", RELATIONAL, Operator::Compare(Comparison::AtLeast)),
    ("+", 5, Operator::Calculate(Arithmetic::Add)),
    ("-", 5, Operator::Calculate(Arithmetic::Subtract)),
    ("*", 6, Operator::Calculate(Arithmetic::Multiply)),
    ("/", 6, Operator::Calculate(Arithmetic::Divide)),
    ("%", 6, Operator::Calculate(Arithmetic::Remainder)),
];
const RELATIONAL: u8 = 4;

pub fn parse(text: &str, has_subject: bool) -> Result<Expression, SyntaxError> {
    if text.len() > MAX_BYTES {
        return Err(SyntaxError::at(text, 0, format!("an expression may have at most {MAX_BYTES} bytes")));
    }
    let tokens = lexer::tokens(text)?;
    let mut parser =
        Parser { text, tokens, next: 0, nesting: 0, members: 0, has_subject, temporaries: Vec::new() };
    let root = parser.sequence()?;
    if parser.peek() != &Token::End {
        return Err(parser.unexpected("the end of the expression"));
    }
    Ok(Expression { text: text.into(), root: Arc::new(parser.checked(root)?), members: parser.members })
}

struct Parser<'a> {
    text: &'a str,
    tokens: Vec<(usize, Token<'a>)>,
    next: usize,
    nesting: usize,
    members: usize,
    /// Whether bare names are properties of `#this`.
    has_subject: bool,
    temporaries: Vec<&'a str>,
}

impl<'a> Parser<'a> {
    fn sequence(&mut self) -> Parsed {
        let mut nodes = vec![self.expression()?];
        while self.eat(",") {
            nodes.push(self.expression()?);
        }
        Ok(if nodes.len() == 1 { nodes.remove(0) } else { Node::Sequence(nodes) })
    }

    fn expression(&mut self) -> Parsed {
        self.nested(|parser| {
            if let [(_, Token::Symbol("#")), (_, Token::Name(name)), (_, Token::Symbol("=")), ..] =
                parser.tokens[parser.next..]
                && !matches!(name, "cost" | "this")
            {
                parser.next += 3;
                let value = parser.expression()?;
                parser.temporaries.push(name);
                return Ok(Node::Assign(name.into(), value.into()));
            }
            let test = parser.binary(0)?;
            if parser.peek() == &Token::Symbol("=") {
                return Err(parser.error("only a #temporary can be assigned; to compare, write `==`"));
            }
            if !parser.eat("?") {
                return Ok(test);
            }
            let then = parser.expression()?;
            parser.expect(":")?;
            Ok(Node::Choose(Box::new([test, then, parser.expression()?])))
        })
    }

    /// Operators that bind tighter than `above`.
    fn binary(&mut self, above: u8) -> Parsed {
        let mut left = self.unary()?;
        loop {
            if self.peek() == &Token::Name("instanceof") && RELATIONAL > above {
                self.next += 1;
                left = Node::InstanceOf(left.into(), self.class_name()?);
            } else if let Some(&(_, precedence, operator)) = OPERATORS
                .iter()
                .find(|(symbol, precedence, _)| self.peek() == &Token::Symbol(symbol) && *precedence > above)
            {
                self.next += 1;
                let (first, second) = (Box::new(left), Box::new(self.binary(precedence)?));
                left = match operator {
                    Operator::Or => Node::Or(first, second),
                    Operator::And => Node::And(first, second),
                    Operator::Compare(comparison) => Node::Compare(first, comparison, second),
                    Operator::Calculate(arithmetic) => Node::Calculate(first, arithmetic, second),
                };
            } else {
                return Ok(left);
            }
            left = self.checked(left)?;
        }
    }

    fn unary(&mut self) -> Parsed {
        if self.eat("!") {
            Ok(Node::Not(self.nested(Self::unary)?.into()))
        } else if self.eat("-") {
            let zero = Node::Literal(Literal::Int(0));
            Ok(Node::Calculate(zero.into(), Arithmetic::Subtract, self.nested(Self::unary)?.into()))
        } else {
            self.path()
        }
    }

    fn path(&mut self) -> Parsed {
        let mut node = self.primary()?;
        loop {
            if self.eat("[") {
                node = Node::Index(node.into(), self.expression()?.into());
                self.expect("]")?;
            } else if !self.eat(".") {
                return Ok(node);
            } else if self.eat("{") {
                let wrap = if self.eat("?") { Node::Select } else { Node::Project };
                let had_subject = std::mem::replace(&mut self.has_subject, true);
                node = wrap(node.into(), self.sequence()?.into());
                self.has_subject = had_subject;
                self.expect("}")?;
            } else {
                node = self.member_of(node)?;
            }
            node = self.checked(node)?;
        }
    }

    fn member_of(&mut self, owner: Node) -> Parsed {
        let name = self.name("a field or method name")?;
        let member = self.member(name);
        Ok(if self.eat("(") {
            Node::Call(owner.into(), member, self.list(")")?)
        } else {
            Node::Property(owner.into(), member)
        })
    }

    fn primary(&mut self) -> Parsed {
        let token = self.peek().clone();
        let following = self.tokens.get(self.next + 1).map(|(_, token)| token.clone());
        self.next += 1;
        match (token, following) {
            (Token::Literal(literal), _) => Ok(Node::Literal(literal)),
            (Token::Symbol("("), _) => {
                let node = self.sequence()?;
                self.expect(")").map(|()| node)
            }
            (Token::Symbol("{"), _) => self.list("}").map(Node::List),
            (Token::Symbol("#{"), _) => self.map(),
            (Token::Symbol("#"), _) => self.temporary(),
            (Token::Symbol("@"), _) => {
                let class = self.class_name()?;
                self.expect("@")?;
                let name = self.name("a static field or method name")?;
                let member = self.member(name);
                Ok(if self.eat("(") {
                    Node::StaticCall(class, member, self.list(")")?)
                } else {
                    Node::StaticField(class, member)
                })
            }
            (Token::Name("new"), Some(Token::Name(_))) => {
                let class = self.class_name()?;
                self.expect("(")?;
                Ok(Node::StaticCall(class, self.member("<init>"), self.list(")")?))
            }
            (Token::Name("id"), Some(Token::Symbol("("))) if !self.has_subject => {
                self.next += 1;
                let object = self.expression()?;
                let name = self.eat(",").then(|| self.expression()).transpose()?;
                self.expect(")").map(|()| Node::Identity(object.into(), name.map(Box::new)))
            }
            (Token::Name("lastId"), Some(Token::Symbol("("))) if !self.has_subject => {
                self.next += 1;
                let object = self.expression()?;
                self.expect(")").map(|()| Node::LastIdentity(object.into()))
            }
            (Token::Name(name), _) => self.bare_name(name),
            _ => {
                self.next -= 1;
                Err(self.unexpected("a value"))
            }
        }
    }

    fn bare_name(&mut self, name: &str) -> Parsed {
        if !self.has_subject
            && let Some(&(_, variable)) = Variable::BARE.iter().find(|(known, _)| *known == name)
        {
            return Ok(Node::Variable(variable));
        }
        self.next -= 1;
        if self.has_subject {
            return self.member_of(Node::Variable(Variable::This));
        }
        let known = Variable::BARE.iter().map(|(known, _)| *known).chain(["#cost"]);
        let nearest = known.max_by(|a, b| strsim::jaro(name, a).total_cmp(&strsim::jaro(name, b)));
        Err(self.error(match nearest.filter(|nearest| strsim::jaro(name, nearest) > 0.8) {
            Some(nearest) => format!("there is no `{name}`; did you mean `{nearest}`?"),
            None => format!(
                "there is no `{name}`; start from params, target, returnObj or throwExp, and quote text"
            ),
        }))
    }

    fn temporary(&mut self) -> Parsed {
        match self.name("a name after `#`")? {
            "cost" => Ok(Node::Variable(Variable::Cost)),
            "this" => Ok(Node::Variable(Variable::This)),
            name if self.temporaries.contains(&name) => Ok(Node::Temporary(name.into())),
            name => {
                self.next -= 2;
                Err(self.error(format!("`#{name}` has not been set; the built-in ones are #cost and #this")))
            }
        }
    }

    fn map(&mut self) -> Parsed {
        let mut nodes = Vec::new();
        while !self.eat("}") {
            if !nodes.is_empty() {
                self.expect(",")?;
            }
            nodes.push(self.expression()?);
            self.expect(":")?;
            nodes.push(self.expression()?);
        }
        Ok(Node::Map(nodes))
    }

    fn list(&mut self, closing: &'static str) -> Result<Vec<Node>, SyntaxError> {
        let mut nodes = Vec::new();
        while !self.eat(closing) {
            if !nodes.is_empty() && !self.eat(",") {
                return Err(self.unexpected(&format!("`,` or `{closing}`")));
            }
            nodes.push(self.expression()?);
        }
        Ok(nodes)
    }

    fn class_name(&mut self) -> Result<String, SyntaxError> {
        let mut parts = vec![self.name("a class name")?];
        while self.eat(".") {
            parts.push(self.name("the rest of the class name")?);
        }
        Ok(parts.join("."))
    }

    fn member(&mut self, name: &str) -> Member {
        self.members += 1;
        Member { name: name.into(), number: self.members - 1 }
    }

    fn nested(&mut self, parse: impl FnOnce(&mut Self) -> Parsed) -> Parsed {
        if self.nesting == MAX_DEPTH {
            return Err(self.too_deep());
        }
        self.nesting += 1;
        let node = parse(self);
        self.nesting -= 1;
        node
    }

    fn checked(&self, node: Node) -> Parsed {
        if node.depth() > MAX_DEPTH { Err(self.too_deep()) } else { Ok(node) }
    }

    fn too_deep(&self) -> SyntaxError {
        self.error(format!("an expression may nest at most {MAX_DEPTH} deep; keep a part in a #temporary"))
    }

    fn name(&mut self, wanted: &str) -> Result<&'a str, SyntaxError> {
        let &Token::Name(name) = self.peek() else { return Err(self.unexpected(wanted)) };
        self.next += 1;
        Ok(name)
    }

    fn peek(&self) -> &Token<'a> {
        &self.tokens[self.next].1
    }

    fn eat(&mut self, symbol: &'static str) -> bool {
        let found = self.peek() == &Token::Symbol(symbol);
        self.next += usize::from(found);
        found
    }

    fn expect(&mut self, symbol: &'static str) -> Result<(), SyntaxError> {
        if self.eat(symbol) { Ok(()) } else { Err(self.unexpected(&format!("`{symbol}`"))) }
    }

    fn unexpected(&self, wanted: &str) -> SyntaxError {
        self.error(match self.peek() {
            Token::End => {
                format!("expected {wanted}, but the expression ends; did the shell take part of it?")
            }
            _ => format!("expected {wanted}"),
        })
    }

    fn error(&self, message: impl Into<String>) -> SyntaxError {
        SyntaxError::at(self.text, self.tokens[self.next].0, message)
    }
}
