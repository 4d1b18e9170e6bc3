//! Decides which strings of a host file make one program.
//!
//! Each string with a kernel is a program, together with the strings that define what it lacks. Programs are
//! compiled as one text only where none can change another.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::pieces::HostFile;
use super::strings::HostString;
use crate::frontend::LineStarts;

/// No program is made of a longer chain of strings, each of which needs the next.
const MAX_CHAIN: usize = 256;

/// An index into the host file's strings.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct StringId(pub usize);

/// Why a host file has no answer, or what its answer leaves out.
pub struct Problem {
    pub host_offset: usize,
    pub message: String,
}

pub struct Linker<'a> {
    strings: &'a [HostString<'a>],
    lines: &'a LineStarts,
    /// The macros that the build options define or undefine.
    settled: BTreeSet<String>,
    definers: BTreeMap<&'a str, Vec<StringId>>,
    statements: Vec<Statement>,
}

/// A statement of the host that names several strings.
#[derive(Default)]
struct Statement {
    strings: BTreeSet<StringId>,
    concatenates: bool,
}

/// A program while its strings are gathered.
struct Gathering {
    /// The strings that the host names together with the kernel's.
    companions: BTreeSet<StringId>,
    entered: BTreeSet<StringId>,
    /// Each comes after those that it needs.
    ordered: Vec<StringId>,
}

impl Problem {
    pub fn of_blank(string: &HostString) -> Option<Problem> {
        let message = "the host program completes this string when it runs, so it cannot be analysed".into();
        Some(Problem { host_offset: string.first_blank?, message })
    }

    pub fn with(self, advice: &str) -> Problem {
        Problem { message: self.message + advice, ..self }
    }
}

impl<'a> Linker<'a> {
    pub fn new(file: &HostFile, strings: &'a [HostString], lines: &'a LineStarts, settled: BTreeSet<String>) -> Self {
        let mut definers: BTreeMap<&str, Vec<StringId>> = BTreeMap::new();
        for (index, string) in strings.iter().enumerate() {
            for name in string.names.defined().unique() {
                definers.entry(name).or_default().push(StringId(index));
            }
        }
        Linker { strings, lines, settled, definers, statements: statements(file, strings) }
    }

    /// The strings of the program around the kernels of `root`, in the order to compile them in.
    pub fn program(&self, root: StringId) -> Result<Vec<StringId>, Problem> {
        let mut companions = BTreeSet::new();
        for statement in self.statements.iter().filter(|statement| statement.strings.contains(&root)) {
            // A list of strings with kernels is as likely to be one of separate programs.
            companions.extend(
                statement.strings.iter().filter(|&&id| statement.concatenates || !self.string(id).has_kernel()),
            );
        }
        let mut gathering = Gathering { companions, entered: BTreeSet::new(), ordered: Vec::new() };
        self.gather(root, &mut gathering, 0)?;
        for &id in &gathering.ordered {
            self.check_optional_names(id, &gathering)?;
        }
        Ok(gathering.ordered)
    }

    /// Checks that several programs mean as one text what each means alone.
    pub fn check_independent(&self, programs: &[Vec<StringId>]) -> Result<(), Problem> {
        let all: BTreeSet<StringId> = programs.iter().flatten().copied().collect();
        let shared = self.shared_strings(programs);
        for program in programs {
            let is_foreign = |id: &&StringId| all.contains(id) && !program.contains(id);
            for &own in program {
                let names = &self.string(own).names;
                let mentioned = names.needed.iter().chain(&names.optional).map(String::as_str);
                for name in names.defined().chain(mentioned) {
                    for &other in self.definers_of(name).iter().filter(is_foreign) {
                        let is_macro = self.string(other).names.macros.contains(name);
                        let is_defined_here =
                            names.functions.contains(name) || names.types_and_constants.contains(name);
                        let is_leaked = is_macro && shared.contains(&other);
                        if is_leaked || !is_macro && is_defined_here {
                            return Err(self.clash(name, own, other));
                        }
                    }
                }
            }
        }
        Ok(())
    }

    /// The strings whose macros must stay defined after them. Any other ends a program, and its macros end with it.
    pub fn shared_strings(&self, programs: &[Vec<StringId>]) -> BTreeSet<StringId> {
        programs.iter().flat_map(|program| &program[..program.len() - 1]).copied().collect()
    }

    fn gather(&self, id: StringId, gathering: &mut Gathering, depth: usize) -> Result<(), Problem> {
        if !gathering.entered.insert(id) {
            return Ok(());
        }
        let string = self.string(id);
        if depth > MAX_CHAIN {
            return Err(self.problem(id, format!("this program is made of more than {MAX_CHAIN} strings")));
        }
        let needed = string.names.needed.iter().map(|name| (name, true));
        let optional = string.names.optional.iter().map(|name| (name, false));
        let mut suppliers = BTreeSet::new();
        for (name, is_needed) in needed.chain(optional).filter(|(name, _)| !self.settled.contains(*name)) {
            if let Some(supplier) = self.supplier(name, is_needed, id, gathering)? {
                if let Some(problem) = Problem::of_blank(self.string(supplier)) {
                    let advice = format!("; a kernel needs its `{name}`, so pass -D {name}=VALUE if that is a macro");
                    return Err(problem.with(&advice));
                }
                suppliers.insert(supplier);
            }
        }
        for supplier in suppliers {
            self.gather(supplier, gathering, depth + 1)?;
        }
        gathering.ordered.push(id);
        Ok(())
    }

    /// The other string that gives `user` a name.
    fn supplier(
        &self,
        name: &str,
        is_needed: bool,
        user: StringId,
        gathering: &Gathering,
    ) -> Result<Option<StringId>, Problem> {
        let others = self.definers_of(name).iter().copied().filter(|&id| id != user).collect_vec();
        let among = |is_fit: &dyn Fn(StringId) -> bool| others.iter().copied().filter(|&id| is_fit(id)).collect_vec();
        let mut candidates = among(&|id| gathering.companions.contains(&id));
        if candidates.is_empty() && is_needed {
            candidates = among(&|id| !self.string(id).has_kernel() && !self.string(id).is_host_macro);
        }
        if candidates.is_empty() && is_needed {
            // The macros and types of another program say nothing of what the host defines for this one.
            candidates = among(&|id| match self.string(id) {
                other if other.is_host_macro => self.string(user).takes_host_macros,
                other => other.names.functions.contains(name),
            });
        }
        let [first, second, ..] = candidates[..] else { return Ok(candidates.pop()) };
        let message = format!(
            "this string uses `{name}`, which is defined both at line {} and at line {}, and it is not clear which the \
             host program takes; for a macro pass -D {name}=VALUE, or else move the program to a file of its own",
            self.line(first),
            self.line(second)
        );
        Err(self.problem(user, message))
    }

    /// A string of helpers that would change the program must be known to belong to it, or known not to.
    fn check_optional_names(&self, id: StringId, gathering: &Gathering) -> Result<(), Problem> {
        for name in self.string(id).names.optional.iter().filter(|name| !self.settled.contains(*name)) {
            let definers = self.definers_of(name);
            if definers.iter().any(|other| *other != id && gathering.entered.contains(other)) {
                continue;
            }
            for &other in definers.iter().filter(|&&other| other != id) {
                let is_used_elsewhere = self.statements.iter().any(|statement| statement.strings.contains(&other));
                if self.string(other).has_kernel() || self.string(other).is_host_macro || is_used_elsewhere {
                    continue;
                }
                let message = format!(
                    "the string at line {} defines `{name}`, which changes this one, and it is not clear whether the \
                     host program joins them; give the build option -D {name}=VALUE or -U {name}",
                    self.line(other)
                );
                return Err(self.problem(id, message));
            }
        }
        Ok(())
    }

    fn clash(&self, name: &str, own: StringId, other: StringId) -> Problem {
        let first = self.line(own.min(other));
        let second = self.line(own.max(other));
        let is_kernel = self.string(own).names.kernels.contains(name);
        let by_name = if is_kernel { "" } else { "with --kernel NAME, or " };
        let message = format!(
            "the strings at lines {first} and {second} belong to separate programs that each have their own `{name}`; \
             choose one {by_name}by a line of its kernel, as in FILE:LINE"
        );
        self.problem(own.max(other), message)
    }

    fn definers_of(&self, name: &str) -> &[StringId] {
        self.definers.get(name).map_or(&[], Vec::as_slice)
    }

    fn string(&self, id: StringId) -> &HostString<'a> {
        &self.strings[id.0]
    }

    fn line(&self, id: StringId) -> u32 {
        self.lines.line_at(self.string(id).start())
    }

    fn problem(&self, id: StringId, message: String) -> Problem {
        Problem { host_offset: self.string(id).start(), message }
    }
}

/// A variable stands for the string that it was last set to, or else for the first that it will be.
fn statements(file: &HostFile, strings: &[HostString]) -> Vec<Statement> {
    let mut starts = BTreeMap::new();
    let mut values = BTreeMap::new();
    for (index, string) in strings.iter().enumerate().rev().filter(|(_, string)| !string.is_host_macro) {
        starts.insert(string.lexemes.start, StringId(index));
        values.extend(string.assignment.filter(|set| !set.is_appended).map(|set| (set.variable, StringId(index))));
    }
    let mut statements = Vec::new();
    let mut statement = Statement::default();
    let mut index = 0;
    while index <= file.lexemes.len() {
        if let Some(&id) = starts.get(&index) {
            statement.strings.insert(id);
            values.extend(strings[id.0].assignment.filter(|set| !set.is_appended).map(|set| (set.variable, id)));
            index = strings[id.0].lexemes.end;
            continue;
        }
        match file.word(index) {
            // A choice between strings joins none of them.
            "else" | "?" | ";" | "\n" | "" => {
                statements.extend(Some(std::mem::take(&mut statement)).filter(|ended| ended.strings.len() > 1));
            }
            "+" | "+=" | "<<" => statement.concatenates = true,
            _ if matches!(file.word(index + 1), "=" | ":") => {}
            word => statement.strings.extend(values.get(word)),
        }
        index += 1;
    }
    statements
}
