//! The text of the structure that is saved for each row, and of each access to its members.

use std::cmp::Reverse;

use super::state::{Holder, Keeping, Member, State};
use super::trip::Operation;
use crate::frontend::ir::Space;
use crate::frontend::typed::{Number, TypedTree, VariableId};
use crate::rewrite::print::Writer;

const OFFSET_BYTES: u64 = 8;
const COUNT_BYTES: u64 = 4;

#[derive(Clone, Copy)]
pub struct Row<'a> {
    pub tree: &'a TypedTree,
    pub state: &'a State<'a>,
    /// What every name of the rewrite's own starts with.
    pub prefix: &'a str,
}

/// The launch for which a value is restored.
#[derive(Clone, Copy, PartialEq)]
pub enum Stage {
    Trip,
    After,
}

/// A value whose parts are joined.
pub struct Reduced<'a> {
    pub holder: Holder,
    pub member: &'a Member<'a>,
    pub operation: Operation,
    pub number: Number,
}

impl<'a> Row<'a> {
    pub fn reduced(self) -> Vec<Reduced<'a>> {
        let reduced = |(&holder, member): (&Holder, &'a Member)| match member.keeping {
            Keeping::Reduction(operation) => {
                Some(Reduced { holder, member, operation, number: stored(member.ty.number()?) })
            }
            _ => None,
        };
        self.state.members.iter().filter_map(reduced).collect()
    }

    /// Writes the structure and the functions that join parts, and gives its size or more.
    pub fn write_type(self, writer: &mut Writer) -> u64 {
        let prefix = self.prefix;
        // Each is its alignment, its size and its declaration.
        let mut lines = Vec::new();
        for Member { name, ty, keeping, .. } in self.state.members.values() {
            match (keeping, ty.number().map(stored)) {
                (Keeping::Offset(_), _) => lines.push((OFFSET_BYTES, OFFSET_BYTES, format!("long {name};"))),
                (_, Some(number)) => lines.push((ty.bytes, ty.bytes, format!("{} {name};", number.name()))),
                (_, None) => {
                    let bytes = format!("uchar {name}[{}] __attribute__((aligned({})));", ty.bytes, ty.alignment);
                    lines.push((ty.alignment, ty.bytes.next_multiple_of(ty.alignment), bytes));
                }
            }
        }
        for Reduced { member, number, .. } in self.reduced() {
            lines.push((member.ty.bytes, member.ty.bytes, format!("{} {prefix}{}_total;", number.name(), member.name)));
        }
        lines.extend(["trips", "reached"].map(|name| (COUNT_BYTES, COUNT_BYTES, format!("uint {prefix}{name};"))));
        // From the most aligned down, so that there is no padding between them.
        lines.sort_by_key(|&(alignment, ..)| Reverse(alignment));

        writer.line("typedef struct {");
        for (_, _, line) in &lines {
            writer.line(line);
        }
        writer.line(&format!("}} {prefix}state;\n"));
        for reduced in self.reduced() {
            let ty = reduced.number.name();
            writer.line(&format!("{ty} {prefix}{}_join({ty} a, {ty} b) {{", reduced.member.name));
            writer.line(&format!("return {};\n}}\n", reduced.joined()));
        }
        lines.iter().map(|&(_, bytes, _)| bytes).sum::<u64>().next_multiple_of(lines[0].0)
    }

    /// The statement that saves a value from this expression.
    pub fn save(self, member: &Member, value: &str) -> String {
        let own = self.member(&member.name);
        match member.keeping {
            Keeping::Number | Keeping::Counter(_) => format!("{own} = {value};"),
            Keeping::Reduction(_) => format!("{} = {own} = {value};", self.total(member)),
            Keeping::Record => format!("*(__global {}){own} = {value};", member.ty.declare("*")),
            Keeping::Offset(origin) => {
                let bytes = format!("({}char *)", self.space(member));
                format!("{own} = {bytes}{value} - {bytes}{};", self.origin(origin))
            }
        }
    }

    /// The expression that gives a saved value in a later launch.
    pub fn restore(self, member: &Member, stage: Stage) -> String {
        let prefix = self.prefix;
        let own = self.member(&member.name);
        let trips =
            if stage == Stage::Trip { format!("{prefix}index") } else { self.member(&format!("{prefix}trips")) };
        match member.keeping {
            Keeping::Number => own,
            Keeping::Counter(1) => format!("{own} + {trips}"),
            Keeping::Counter(step) => format!("{own} + (long){trips} * {step}"),
            Keeping::Reduction(_) if stage == Stage::Trip => format!("*{}", self.part(member)),
            Keeping::Reduction(_) => self.total(member),
            Keeping::Record => format!("*(__global const {}){own}", member.ty.declare("*")),
            Keeping::Offset(origin) => {
                let space = self.space(member);
                format!("({space}void *)(({space}char *){} + {own})", self.origin(origin))
            }
        }
    }

    pub fn member(self, name: &str) -> String {
        format!("{}own->{name}", self.prefix)
    }

    pub fn total(self, member: &Member) -> String {
        self.member(&format!("{}{}_total", self.prefix, member.name))
    }

    /// The parameter of a trip that points to a reduced value.
    pub fn part(self, member: &Member) -> String {
        format!("{}{}_part", self.prefix, member.name)
    }

    /// The variable that holds the value with which a pointer parameter came in.
    pub fn origin(self, parameter: VariableId) -> String {
        format!("{}{}_origin", self.prefix, self.tree[parameter].name)
    }

    fn space(self, pointer: &Member) -> &'static str {
        match self.tree.pointee(pointer.ty).map(|pointee| pointee.space) {
            Some(Space::Global) => "__global ",
            Some(Space::Constant) => "__constant ",
            Some(Space::Private) => "__private ",
            _ => "",
        }
    }
}

impl Reduced<'_> {
    /// Whether a part may start from the row's first value, since taking that in twice changes nothing.
    pub fn is_idempotent(&self) -> bool {
        !matches!(self.operation, Operation::Sum | Operation::Xor)
    }

    /// What a part starts from where it may not, or where the first value is not read. It changes nothing when joined.
    pub fn neutral(&self) -> String {
        let value = match self.operation {
            Operation::Sum if self.number.is_float() => "-0.0f",
            Operation::And => "-1",
            Operation::Flag(0) => "1",
            _ => "0",
        };
        format!("({}){value}", self.number.element)
    }

    fn joined(&self) -> String {
        let float = if self.number.is_float() { "f" } else { "" };
        match self.operation {
            Operation::Sum => "a + b".into(),
            Operation::Xor => "a ^ b".into(),
            Operation::Or => "a | b".into(),
            Operation::And => "a & b".into(),
            Operation::Minimum => format!("{float}min(a, b)"),
            Operation::Maximum => format!("{float}max(a, b)"),
            Operation::Flag(value) => format!("b == ({}){:#x} ? b : a", self.number.element, value as u64),
        }
    }
}

/// A buffer cannot hold a `bool`.
fn stored(number: Number) -> Number {
    if number.element == "bool" { Number { element: "uchar", ..number } } else { number }
}
