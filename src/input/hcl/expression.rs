//! Operators, terms, and the steps that follow a term.

use super::scanner::{Parser, name_at};
use super::{Parsed, plain_number};
use crate::model::expr::{Expr, ExprKind, Loop, LoopResult, Operator, SPLAT_ELEMENT};
use crate::model::{AttrPath, Step, Value};

/// The loosest first. Within a level, `<=` must be tried before `<`.
const PRECEDENCE: [&[Operator]; 6] = [
    &[Operator::Or],
    &[Operator::And],
    &[Operator::Equal, Operator::NotEqual],
    &[Operator::LessOrEqual, Operator::Less, Operator::GreaterOrEqual, Operator::Greater],
    &[Operator::Add, Operator::Subtract],
    &[Operator::Multiply, Operator::Divide, Operator::Modulo],
];

/// `for KEY, VALUE in COLLECTION`.
pub struct LoopHead<'t> {
    key_name: Option<&'t str>,
    value_name: &'t str,
    collection: Expr,
}

impl LoopHead<'_> {
    pub fn making(self, makes: LoopResult, value: Expr, condition: Option<Expr>) -> ExprKind {
        let (key_name, value_name) = (self.key_name.map(Into::into), self.value_name.into());
        let collection = self.collection;
        ExprKind::For(Box::new(Loop { key_name, value_name, collection, makes, value, condition }))
    }
}

impl<'t> Parser<'t> {
    pub fn whole_expression(mut self) -> Parsed<Expr> {
        self.skipping_lines(true, |parser| {
            let expr = parser.expression()?;
            if parser.peek().is_empty() {
                Ok(expr)
            } else {
                parser.fail("expected the end of the expression")
            }
        })
    }

    pub fn expression(&mut self) -> Parsed<Expr> {
        self.nested(|parser| {
            let start = parser.start();
            let first = parser.unary()?;
            let condition = parser.operations(start, first, 0)?;
            if !parser.take("?") {
                return Ok(condition);
            }
            let then = parser.expression()?;
            parser.expect(":")?;
            let otherwise = parser.expression()?;
            Ok(parser.since(start, ExprKind::Conditional(Box::new([condition, then, otherwise]))))
        })
    }

    fn next_operator(&self) -> Option<(usize, Operator)> {
        let ahead = self.peek();
        PRECEDENCE.iter().enumerate().find_map(|(level, operators)| {
            Some((level, *operators.iter().find(|operator| ahead.starts_with(operator.symbol()))?))
        })
    }

    /// Applies to `left` the operators that follow it, of level `loosest` or tighter.
    fn operations(&mut self, start: usize, mut left: Expr, loosest: usize) -> Parsed<Expr> {
        while let Some((level, _)) = self.next_operator().filter(|(level, _)| *level >= loosest) {
            let mut rest = Vec::new();
            while let Some((_, operator)) = self.next_operator().filter(|(other, _)| *other == level) {
                self.expect(operator.symbol())?;
                let start = self.start();
                let operand = self.unary()?;
                rest.push((operator, self.operations(start, operand, level + 1)?));
            }
            left = self.since(start, ExprKind::Binary(Box::new(left), rest));
        }
        Ok(left)
    }

    fn unary(&mut self) -> Parsed<Expr> {
        let start = self.start();
        let kind = if self.take("!") {
            ExprKind::Not(Box::new(self.nested(Self::unary)?))
        } else if self.take("-") {
            match self.nested(Self::unary)? {
                Expr { kind: ExprKind::Literal(Value::Number(digits)), .. } if !digits.starts_with('-') => {
                    ExprKind::Literal(Value::Number(format!("-{digits}")))
                }
                operand => ExprKind::Negate(Box::new(operand)),
            }
        } else {
            let term = self.term()?;
            return self.steps(start, term);
        };
        Ok(self.since(start, kind))
    }

    fn term(&mut self) -> Parsed<Expr> {
        let start = self.start();
        let kind = match self.rest().as_bytes() {
            [b'"', ..] => return self.quoted(),
            [b'<', b'<', ..] => return self.heredoc(),
            [b'0'..=b'9', ..] => self.number(),
            [b'(', ..] => self.enclosed("(", ")", Self::expression)?.kind,
            [b'[', ..] => self.enclosed("[", "]", Self::list)?,
            [b'{', ..] => self.enclosed("{", "}", Self::object)?,
            _ => self.named()?,
        };
        Ok(self.since(start, kind))
    }

    fn enclosed<T>(
        &mut self,
        open: &str,
        close: &str,
        read: impl FnOnce(&mut Self) -> Parsed<T>,
    ) -> Parsed<T> {
        self.expect(open)?;
        self.skipping_lines(true, |parser| {
            let inside = read(parser)?;
            parser.expect(close).map(|()| inside)
        })
    }

    fn digits(&mut self) -> &'t str {
        let start = self.at;
        self.at += self.rest().bytes().take_while(u8::is_ascii_digit).count();
        &self.text[start..self.at]
    }

    fn number(&mut self) -> ExprKind {
        let start = self.at;
        loop {
            self.digits();
            self.at += match self.rest().as_bytes() {
                [b'.' | b'e' | b'E', b'0'..=b'9', ..] => 1,
                [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] => 2,
                _ => return ExprKind::Literal(Value::Number(plain_number(&self.text[start..self.at]))),
            };
        }
    }

    fn named(&mut self) -> Parsed<ExprKind> {
        let Some(first) = self.name() else { return self.fail("expected an expression") };
        let mut name = first.to_owned();
        while self.take("::") {
            name.extend(["::", self.expect_name()?]);
        }
        if self.peek().starts_with('(') || name != first {
            let (arguments, spreads_last) =
                self.enclosed("(", ")", |parser| Ok((parser.separated(')')?, parser.take("..."))))?;
            return Ok(ExprKind::Call { name, arguments, spreads_last });
        }
        Ok(match first {
            "null" => ExprKind::Literal(Value::Null),
            "true" | "false" => ExprKind::Literal(Value::Bool(first == "true")),
            _ if self.bound.contains(&first) => ExprKind::Bound(AttrPath::attr(first)),
            _ => ExprKind::Reference(AttrPath::attr(first)),
        })
    }

    fn separated(&mut self, close: char) -> Parsed<Vec<Expr>> {
        let mut parts = Vec::new();
        while !self.peek().starts_with(close) {
            parts.push(self.expression()?);
            if !self.take(",") {
                break;
            }
        }
        Ok(parts)
    }

    fn list(&mut self) -> Parsed<ExprKind> {
        if self.keyword("for") { self.repetition(false) } else { self.separated(']').map(ExprKind::List) }
    }

    fn object(&mut self) -> Parsed<ExprKind> {
        if self.keyword("for") {
            return self.repetition(true);
        }
        self.skipping_lines(false, |parser| {
            let mut members = Vec::new();
            loop {
                parser.skip_lines();
                if parser.peek().starts_with('}') {
                    return Ok(ExprKind::Object(members));
                }
                let key = parser.key()?;
                if !parser.take(":") {
                    parser.expect("=")?;
                }
                members.push((key, parser.expression()?));
                if !parser.take(",") && !parser.peek().starts_with(['\n', '}']) {
                    return parser.fail("expected a comma or a new line after a member");
                }
            }
        })
    }

    /// A bare name is its own text.
    fn key(&mut self) -> Parsed<Expr> {
        let start = self.start();
        let key = self.expression()?;
        let written = &self.text[start..self.at];
        let is_bare = name_at(written) == Some(written);
        Ok(if is_bare { self.since(start, ExprKind::Literal(Value::string(written))) } else { key })
    }

    /// Reads what follows `for`. Its variables stay bound until the caller truncates `bound`.
    pub fn loop_head(&mut self) -> Parsed<LoopHead<'t>> {
        let first = self.expect_name()?;
        let second = if self.take(",") { Some(self.expect_name()?) } else { None };
        if !self.keyword("in") {
            return self.fail("expected `in`");
        }
        let collection = self.expression()?;
        self.bound.extend([first].into_iter().chain(second));
        Ok(LoopHead { key_name: second.map(|_| first), value_name: second.unwrap_or(first), collection })
    }

    fn repetition(&mut self, makes_object: bool) -> Parsed<ExprKind> {
        let outer = self.bound.len();
        let head = self.loop_head()?;
        self.expect(":")?;
        let first = self.expression()?;
        let (makes, value) = if makes_object {
            self.expect("=>")?;
            let value = self.expression()?;
            (LoopResult::Object { key: first, groups: self.take("...") }, value)
        } else {
            (LoopResult::List, first)
        };
        let condition = if self.keyword("if") { Some(self.expression()?) } else { None };
        self.bound.truncate(outer);
        Ok(head.making(makes, value, condition))
    }

    fn steps(&mut self, start: usize, mut current: Expr) -> Parsed<Expr> {
        loop {
            current = match self.peek().as_bytes() {
                [b'.', b'.', b'.', ..] => return Ok(current),
                [b'.', ..] => self.after_dot(start, current)?,
                [b'[', ..] => self.bracketed(start, current)?,
                _ => return Ok(current),
            };
        }
    }

    fn after_dot(&mut self, start: usize, current: Expr) -> Parsed<Expr> {
        self.expect(".")?;
        if self.take("*") {
            // The old splat takes only names and `.0`. A bracket after it applies to the whole result.
            let mut each = self.splat_element();
            while self.peek().strip_prefix('.').is_some_and(|rest| !rest.starts_with(['.', '*'])) {
                each = self.after_dot(start, each)?;
            }
            return self.splat(start, current, each);
        }
        self.start();
        let step = match self.digits().parse() {
            Ok(index) => Step::Index(index),
            Err(_) => Step::Attr(self.expect_name()?.into()),
        };
        self.stepped(start, current, step)
    }

    fn bracketed(&mut self, start: usize, current: Expr) -> Parsed<Expr> {
        let key = self.enclosed("[", "]", |parser| match parser.take("*") {
            true => Ok(None),
            false => parser.expression().map(Some),
        })?;
        let Some(key) = key else {
            let each = self.nested(|parser| parser.steps(start, parser.splat_element()))?;
            return self.splat(start, current, each);
        };
        let constant = match &key.kind {
            ExprKind::Literal(Value::String(name)) => Some(Step::Key(name.into())),
            ExprKind::Literal(Value::Number(index)) => index.parse().ok().map(Step::Index),
            _ => None,
        };
        if let Some(step) = constant {
            return self.stepped(start, current, step);
        }
        self.deepen()?;
        let (collection, key) = (Box::new(current), Some(Box::new(key)));
        Ok(self.since(start, ExprKind::Select { collection, key, rest: AttrPath::default() }))
    }

    fn splat_element(&self) -> Expr {
        self.since(self.at, ExprKind::Bound(AttrPath::attr(SPLAT_ELEMENT)))
    }

    fn splat(&mut self, start: usize, collection: Expr, each: Expr) -> Parsed<Expr> {
        self.deepen()?;
        Ok(self.since(start, ExprKind::Splat { collection: Box::new(collection), each: Box::new(each) }))
    }

    fn stepped(&mut self, start: usize, mut current: Expr, step: Step) -> Parsed<Expr> {
        if let ExprKind::Reference(path) | ExprKind::Bound(path) | ExprKind::Select { rest: path, .. } =
            &mut current.kind
        {
            path.0.push(step);
            return Ok(self.since(start, current.kind));
        }
        self.deepen()?;
        let (collection, rest) = (Box::new(current), AttrPath(vec![step]));
        Ok(self.since(start, ExprKind::Select { collection, key: None, rest }))
    }
}
