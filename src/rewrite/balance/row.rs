//! The text of the structure that is saved for each row, and of each access to its members.

use std::cmp::Reverse;

use super::state::{Holder, Keeping, Member, State};
use super::trip::Reducer;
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
    pub operation: Reducer,
    pub number: Number,
}

/// One line of the structure.
struct Field {
    alignment: u64,
    bytes: u64,
    declaration: String,
}

impl Field {
    /// A number is aligned to its size.
    fn number(bytes: u64, declaration: String) -> Field {
        Field { alignment: bytes, bytes, declaration }
    }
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
        let mut fields = Vec::new();
        for Member { name, ty, keeping, .. } in self.state.members.values() {
            fields.push(match (keeping, ty.number().map(stored)) {
                (Keeping::Offset(_), _) => Field::number(OFFSET_BYTES, format!("long {name};")),
                (_, Some(number)) => Field::number(ty.bytes, format!("{} {name};", number.name())),
                (_, None) => Field {
                    alignment: ty.alignment,
                    bytes: ty.bytes.next_multiple_of(ty.alignment),
                    declaration: format!("uchar {name}[{}] __attribute__((aligned({})));", ty.bytes, ty.alignment),
                },
            });
        }
        for Reduced { member, number, .. } in self.reduced() {
            fields.push(Field::number(member.ty.bytes, format!("{} {prefix}{}_total;", number.name(), member.name)));
        }
        fields.extend(["trips", "reached"].map(|name| Field::number(COUNT_BYTES, format!("uint {prefix}{name};"))));
        // The most aligned come first, so that there is no padding between them.
        fields.sort_by_key(|field| Reverse(field.alignment));

        writer.line("typedef struct {");
        for field in &fields {
            writer.line(&field.declaration);
        }
        writer.line(&format!("}} {prefix}state;\n"));
        for reduced in self.reduced() {
            let ty = reduced.number.name();
            writer.line(&format!("{ty} {prefix}{}_join({ty} a, {ty} b) {{", reduced.member.name));
            writer.line(&format!("return {};\n}}\n", reduced.joined()));
        }
        fields.iter().map(|field| field.bytes).sum::<u64>().next_multiple_of(fields[0].alignment)
    }

    /// The statement that saves a value from this expression.
    pub fn save(self, member: &Member, value: &str) -> String {
        let saved = self.member(&member.name);
        match member.keeping {
            Keeping::Number | Keeping::Counter(_) => format!("{saved} = {value};"),
            Keeping::Reduction(_) => format!("{} = {saved} = {value};", self.total(member)),
            Keeping::Record => format!("*(__global {}){saved} = {value};", member.ty.declare("*")),
            Keeping::Offset(origin) => {
                let bytes = format!("({}char *)", self.space(member));
                format!("{saved} = {bytes}{value} - {bytes}{};", self.origin(origin))
            }
        }
    }

    /// The expression that gives a saved value in a later launch.
    pub fn restore(self, member: &Member, stage: Stage) -> String {
        let prefix = self.prefix;
        let saved = self.member(&member.name);
        let trips =
            if stage == Stage::Trip { format!("{prefix}index") } else { self.member(&format!("{prefix}trips")) };
        match member.keeping {
            Keeping::Number => saved,
            Keeping::Counter(1) => format!("{saved} + {trips}"),
            Keeping::Counter(step) => format!("{saved} + (long){trips} * {step}"),
            Keeping::Reduction(_) if stage == Stage::Trip => format!("*{}", self.part(member)),
            Keeping::Reduction(_) => self.total(member),
            Keeping::Record => format!("*(__global const {}){saved}", member.ty.declare("*")),
            Keeping::Offset(origin) => {
                let space = self.space(member);
                format!("({space}void *)(({space}char *){} + {saved})", self.origin(origin))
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
        !matches!(self.operation, Reducer::Sum | Reducer::Xor)
    }

    /// What a part starts from where it may not, or where the first value is not read. It changes nothing when joined.
    pub fn neutral(&self) -> String {
        let value = match self.operation {
            Reducer::Sum if self.number.is_float() => "-0.0f",
            Reducer::And => "-1",
            Reducer::Flag(0) => "1",
            _ => "0",
        };
        format!("({}){value}", self.number.element)
    }

    fn joined(&self) -> String {
        let float = if self.number.is_float() { "f" } else { "" };
        match self.operation {
            Reducer::Sum => "a + b".into(),
            Reducer::Xor => "a ^ b".into(),
            Reducer::Or => "a | b".into(),
            Reducer::And => "a & b".into(),
            Reducer::Minimum => format!("{float}min(a, b)"),
            Reducer::Maximum => format!("{float}max(a, b)"),
            Reducer::Flag(value) => format!("b == ({}){:#x} ? b : a", self.number.element, value as u64),
        }
    }
}

/// A buffer cannot hold a `bool`.
fn stored(number: Number) -> Number {
    if number.element == "bool" { Number { element: "uchar", ..number } } else { number }
}
