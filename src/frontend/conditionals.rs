//! Records what the preprocessor asks of the compiler: every test of a macro that is not the source's own.
//!
//! Any compiler on which all of those tests come out the same gives the same tokens.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::clang::Text;
use super::device::{DeviceMacros, is_device_macro};
use super::words::{code_words, directive_line};

/// What a preprocessed program took from its compiler.
#[derive(Clone, Debug, Default)]
pub struct Reliance {
    /// In the order in which they were first made.
    pub tests: IndexSet<Test>,
    pub macros: BTreeMap<String, TestedMacro>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Test {
    /// An expression for `#if` that needs none of the source's macros.
    pub text: String,
    pub holds: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct TestedMacro {
    pub is_defined: bool,
    /// The numbers that stand beside its value in a condition.
    pub thresholds: BTreeSet<i64>,
    /// The source itself defines or undefines it after the test.
    pub is_changed: bool,
}

#[repr(C)]
pub struct MacroEvent {
    kind: EventKind,
    name: Text,
    /// What an expanded macro stands for.
    body: Text,
    pub file: usize,
    pub offset: usize,
    holds: bool,
    is_in_condition: bool,
    /// The preprocessor computes it, as it does `__LINE__` and `__has_builtin`.
    is_builtin: bool,
    takes_arguments: bool,
}

#[derive(Clone, Copy)]
#[repr(u8)]
#[expect(dead_code, reason = "the shim makes these")]
enum EventKind {
    /// `#define` or `#undef`.
    Set,
    /// `defined`, which holds or not.
    Asked,
    Expanded,
    /// A token of a condition. It holds if the token is a name and no macro.
    Word,
    /// The end of an `#if` or an `#elif`, at that word.
    Decided,
    /// `#ifdef` and its like. It holds if the name is defined.
    DecidedByName,
}

#[derive(Default)]
pub struct Recorder {
    /// The names that the source has defined or undefined so far.
    own: FxHashSet<String>,
    /// Those of them that are reserved for compilers and that it has used as numbers, which no include guard is.
    stand_ins: FxHashSet<String>,
    /// Those of the condition that is being read.
    uses: Vec<Use>,
    call: Option<Call>,
    decisions: Vec<Decision>,
    /// The macros whose value a condition needed, and which stood for themselves.
    pub valueless: BTreeSet<String>,
}

/// One thing that a decision rests on.
enum Use {
    /// Something that is the same on every device, such as a macro of the source's.
    Own,
    Macro {
        name: String,
        is_defined: bool,
        /// There is one if it was expanded.
        value: Option<String>,
    },
    Call(Test),
}

/// A call of `__has_builtin` or its like, as far as it has been read.
struct Call {
    text: String,
    depth: usize,
}

/// A conditional, or the expansion of a macro in code.
struct Decision {
    uses: Vec<Use>,
    as_written: Option<Test>,
}

impl Recorder {
    /// `rest_of_file` starts where the event is. There is none outside the user's own text.
    pub fn record(&mut self, event: &MacroEvent, rest_of_file: Option<&str>) {
        let Some(rest_of_file) = rest_of_file else { return };
        let name = event.name.read();
        match event.kind {
            EventKind::Set => _ = self.own.insert(name.into()),
            EventKind::Word if self.call.is_some() => self.continue_call(&name),
            EventKind::Word if event.holds && name != "defined" => self.use_macro(&name, false, None),
            EventKind::Word => {}
            EventKind::Asked => self.use_macro(&name, event.holds, None),
            EventKind::Expanded => self.expand(&name, event),
            EventKind::Decided => {
                let line = directive_line(rest_of_file);
                let text = line.trim_start_matches(|letter: char| letter.is_ascii_lowercase()).trim().into();
                self.decide(Some(Test { text, holds: event.holds }));
            }
            EventKind::DecidedByName => {
                self.use_macro(&name, event.holds, None);
                self.decide(None);
            }
        }
    }

    /// `given` are the macros that the build options define or undefine.
    pub fn finish(self, given: &[&str], device: &DeviceMacros) -> Reliance {
        let is_compilers = |name: &str| is_device_macro(name) || device.changes(name) || self.stand_ins.contains(name);
        // The source defines its include guards and its defaults after it has tested them.
        let is_own = |used: &Use| match used {
            Use::Own => true,
            Use::Macro { name, is_defined, .. } => {
                given.contains(&name.as_str()) || self.own.contains(name) && !is_defined && !is_compilers(name)
            }
            Use::Call(_) => false,
        };
        let mut reliance = Reliance::default();
        for Decision { uses, as_written } in &self.decisions {
            let as_written = as_written.as_ref().filter(|_| !uses.iter().any(is_own));
            for used in uses.iter().filter(|used| !is_own(used)) {
                match as_written {
                    Some(test) => _ = reliance.tests.insert(test.clone()),
                    None => reliance.tests.extend(used.tests()),
                }
                let Use::Macro { name, is_defined, .. } = used else { continue };
                let is_changed = self.own.contains(name);
                let new = || TestedMacro { is_defined: *is_defined, is_changed, ..TestedMacro::default() };
                let tested = reliance.macros.entry(name.clone()).or_insert_with(new);
                tested.thresholds.extend(as_written.iter().flat_map(|test| thresholds(&test.text, name)));
            }
        }
        reliance
    }

    fn use_macro(&mut self, name: &str, is_defined: bool, value: Option<String>) {
        let is_own = self.own.contains(name);
        self.uses.push(if is_own { Use::Own } else { Use::Macro { name: name.into(), is_defined, value } });
    }

    fn expand(&mut self, name: &str, event: &MacroEvent) {
        if name.starts_with("__") && self.own.contains(name) && event.body.read().trim().parse::<i64>().is_ok() {
            self.stand_ins.insert(name.into());
        }
        if event.is_in_condition { self.expand_in_condition(name, event) } else { self.expand_in_code(name, event) }
    }

    fn expand_in_condition(&mut self, name: &str, event: &MacroEvent) {
        let body = event.body.read().trim().to_owned();
        if event.is_builtin && (name.starts_with("__has_") || name.starts_with("__is_")) {
            self.call = Some(Call { text: name.into(), depth: 0 });
        } else if event.is_builtin || event.takes_arguments {
            self.uses.push(Use::Own);
        } else {
            if body == name && !self.own.contains(name) {
                self.valueless.insert(name.into());
            }
            self.use_macro(name, true, Some(body));
        }
    }

    /// The standard fixes the values of most of its macros, such as `INT_MAX`.
    fn expand_in_code(&mut self, name: &str, event: &MacroEvent) {
        let body = event.body.read().trim().to_owned();
        let is_number = body.parse::<i64>().is_ok() && (name.starts_with("__") || is_device_macro(name));
        let is_choice = name.starts_with("FP_ILOGB") && body != name;
        if (is_number || is_choice) && !self.own.contains(name) {
            self.use_macro(name, true, Some(body));
            self.decide(None);
        }
    }

    /// The word after the closing parenthesis is the call's value.
    fn continue_call(&mut self, word: &str) {
        let Some(mut call) = self.call.take() else { return };
        if call.depth > 0 || !call.text.ends_with(')') {
            call.depth = (call.depth + usize::from(word == "(")).saturating_sub(usize::from(word == ")"));
            call.text += word;
            self.call = Some(call);
            return;
        }
        self.uses.push(match word {
            // These are about the user's files.
            _ if call.text.starts_with("__has_include") || call.text.starts_with("__has_embed") => Use::Own,
            "0" | "1" => Use::Call(Test { text: call.text, holds: word == "1" }),
            _ => Use::Call(Test { text: format!("{} == {word}", call.text), holds: true }),
        });
    }

    fn decide(&mut self, as_written: Option<Test>) {
        self.call = None;
        self.decisions.push(Decision { uses: std::mem::take(&mut self.uses), as_written });
    }
}

impl Use {
    /// The tests that hold just where it is as it was here.
    fn tests(&self) -> Vec<Test> {
        match self {
            Use::Own => Vec::new(),
            Use::Call(test) => vec![test.clone()],
            Use::Macro { name, is_defined, value } => {
                let mut tests = vec![Test { text: format!("defined({name})"), holds: *is_defined }];
                let values = value.iter().filter(|value| !value.is_empty());
                tests
                    .extend(values.map(|value| Test { text: format!("{name} == {}", as_operand(value)), holds: true }));
                tests
            }
        }
    }
}

/// The numbers in a condition, if it uses the value of this macro.
fn thresholds(condition: &str, name: &str) -> Vec<i64> {
    let mut words = std::iter::once("").chain(code_words(condition)).tuple_windows();
    if !words.any(|(before, word)| word == name && before != "defined") {
        return Vec::new();
    }
    code_words(condition).filter_map(|word| word.trim_end_matches(['u', 'U', 'l', 'L']).parse().ok()).collect()
}

/// An expression that any operator may stand beside.
pub fn as_operand(expression: &str) -> String {
    let is_name = |text: &str| text.chars().all(|letter| letter.is_alphanumeric() || letter == '_');
    let call = expression.strip_suffix(')').and_then(|call| call.split_once('('));
    let is_whole = is_name(expression) || call.is_some_and(|(name, argument)| is_name(name) && is_name(argument));
    if is_whole { expression.into() } else { format!("({expression})") }
}
