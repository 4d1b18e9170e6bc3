//! One text for every device, from a source that tests a device's macros.
//!
//! The source is preprocessed with the values that devices are likely to give those macros. Each distinct outcome is
//! rewritten by itself, and the results are joined under the very tests that led to them. So a compiler gets a result
//! only if it would have taken the same branches, and any other stops at an `#error`.

use std::collections::BTreeMap;

use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;

use super::print::program_text;
use crate::frontend::{
    DeviceMacros, MacroValues, Portable, Program, Reliance, Source, Test, TestedMacro, as_operand, is_device_macro,
    other_values,
};

/// So many combinations are preprocessed at most, and fewer of a long source.
const MAX_COMBINATIONS: usize = 256;
const MAX_PREPROCESSED_TOKENS: usize = 4_000_000;
/// So many distinct outcomes are rewritten at most.
const MAX_OUTCOMES: usize = 32;

/// The distinct programs that a source is on different devices. The first is that of its own device.
pub struct Outcomes {
    /// For each outcome, a device that gives it.
    pub devices: Vec<DeviceMacros>,
    /// Each way through the conditionals that has been found, and its outcome.
    ways: IndexMap<Vec<Test>, usize>,
    macros: BTreeMap<String, TestedMacro>,
}

impl Outcomes {
    /// `on_own_device` is the program on the source's own device.
    pub fn new(source: &Source, program: &Program, on_own_device: &Portable) -> Outcomes {
        let mut outcomes = Outcomes { devices: Vec::new(), ways: IndexMap::new(), macros: BTreeMap::new() };
        let mut texts = IndexSet::new();
        outcomes.add(source.device.clone(), on_own_device, &mut texts);
        let room = (MAX_PREPROCESSED_TOKENS / program.tokens.count().max(1)).clamp(1, MAX_COMBINATIONS);
        let mut tried = IndexSet::from([MacroValues::new()]);
        // Another branch may test more macros.
        while tried.len() < 2 * room {
            let known = tried.len();
            for changes in outcomes.combinations(room, &on_own_device.options) {
                if tried.insert(changes.clone()) {
                    let other = Source { device: source.device.but_for(changes), ..source.clone() };
                    if let Ok(portable) = program.portable(&other) {
                        outcomes.add(other.device, &portable, &mut texts);
                    }
                }
            }
            if tried.len() == known {
                break;
            }
        }
        outcomes
    }

    /// At most `room` sets of changes to the source's own device.
    fn combinations(&self, mut room: usize, options: &str) -> Vec<MacroValues> {
        let mut combinations = vec![MacroValues::new()];
        for (name, tested) in self.macros.iter().sorted_by_key(|(name, _)| !is_device_macro(name)) {
            let values = other_values(name, tested, options);
            if values.len() >= room {
                continue;
            }
            room /= values.len() + 1;
            for (value, mut changes) in values.into_iter().cartesian_product(combinations.clone()) {
                changes.insert(name.clone(), value);
                combinations.push(changes);
            }
        }
        combinations
    }

    /// `texts` has the program of each outcome so far.
    fn add(&mut self, device: DeviceMacros, portable: &Portable, texts: &mut IndexSet<String>) {
        let Reliance { tests, macros } = &portable.reliance;
        for (name, tested) in macros {
            let known = self.macros.entry(name.clone()).or_insert_with(|| tested.clone());
            known.thresholds.extend(&tested.thresholds);
            known.is_changed |= tested.is_changed;
        }
        let (outcome, is_new) = texts.insert_full(program_text(&portable.tokens));
        if outcome < MAX_OUTCOMES {
            if is_new {
                self.devices.push(device);
            }
            self.ways.insert(tests.iter().cloned().collect(), outcome);
        }
    }

    /// A macro that the source changes after a test, and that the directives in a joined text look at.
    pub fn changed_macro_in(&self, joined: &str) -> Option<&str> {
        let directives = joined.lines().filter(|line| line.starts_with("#if ") || line.starts_with("#elif "));
        let words: IndexSet<&str> =
            directives.flat_map(|line| line.split(|letter: char| !letter.is_alphanumeric() && letter != '_')).collect();
        let is_wanted = |(name, tested): &(&String, &TestedMacro)| tested.is_changed && words.contains(name.as_str());
        self.macros.iter().find(is_wanted).map(|(name, _)| name.as_str())
    }

    /// The test for the devices whose outcome is chosen.
    fn condition_for(&self, is_chosen: impl Fn(usize) -> bool) -> String {
        let chosen = self.ways.iter().filter(|&(_, &outcome)| is_chosen(outcome));
        condition(chosen.map(|(tests, _)| tests.as_slice()).collect())
    }

    /// `texts` has the result for each outcome, if there is one. What they all start and end with stands once.
    pub fn join(&self, texts: &[Option<String>]) -> String {
        let mut branches = Vec::new();
        for text in texts.iter().flatten().unique() {
            let tests = self.condition_for(|outcome| texts[outcome].as_ref() == Some(text));
            if tests.is_empty() {
                return text.clone();
            }
            branches.push((tests, text.lines().collect_vec()));
        }
        let first = &branches[0].1;
        let shortest = branches.iter().map(|(_, lines)| lines.len()).min().unwrap_or(0);
        let head =
            (0..shortest).take_while(|&line| branches.iter().all(|(_, lines)| lines[line] == first[line])).count();
        let from_end = |back: &usize| branches.iter().map(|(_, lines)| lines[lines.len() - 1 - back]).all_equal();
        let tail = (0..shortest - head).take_while(from_end).count();

        let mut joined: Vec<String> = Vec::new();
        let suited = self.condition_for(|outcome| texts[outcome].is_some());
        if !suited.is_empty() {
            joined.push(format!("#if !({suited})"));
            joined.push("#error \"this rewrite does not suit the macros that this device defines\"\n#endif\n".into());
        }
        joined.extend(first[..head].iter().map(|&line| line.into()));
        for (index, (tests, lines)) in branches.iter().enumerate().filter(|_| branches.len() > 1) {
            joined.push(match index {
                0 => format!("#if {tests}"),
                _ if index + 1 == branches.len() => "#else".into(),
                _ => format!("#elif {tests}"),
            });
            joined.extend(lines[head..lines.len() - tail].iter().map(|&line| line.into()));
        }
        if branches.len() > 1 {
            joined.push("#endif".into());
        }
        joined.extend(first[first.len() - tail..].iter().map(|&line| line.into()));
        joined.join("\n") + "\n"
    }
}

/// The test that holds on just these ways. It is empty if they are all that there are.
fn condition(mut ways: Vec<&[Test]>) -> String {
    // The tests that they all start with come first, which keeps the recursion as shallow as the ways are few.
    let mut shared = Vec::new();
    while let Ok(Some(test)) = ways.iter().map(|way| way.first()).all_equal_value() {
        shared.push(spelled(test));
        for way in &mut ways {
            *way = &way[1..];
        }
    }
    if ways.iter().any(|way| way.is_empty()) {
        return shared.join(" && ");
    }
    let mut by_first: IndexMap<&Test, Vec<&[Test]>> = IndexMap::new();
    for way in ways {
        by_first.entry(&way[0]).or_default().push(&way[1..]);
    }
    let mut by_rest: IndexMap<String, Vec<&Test>> = IndexMap::new();
    for (first, rests) in by_first {
        by_rest.entry(condition(rests)).or_default().push(first);
    }
    let mut alternatives = Vec::new();
    for (rest, firsts) in by_rest {
        let makes_no_difference = !firsts.iter().map(|test| &test.text).all_unique();
        let first_test =
            if makes_no_difference { String::new() } else { any_of(firsts.into_iter().map(spelled).collect()) };
        alternatives.push(all_of([first_test, rest]));
    }
    shared.push(any_of(alternatives));
    all_of(shared)
}

fn spelled(test: &Test) -> String {
    format!("{}{}", if test.holds { "" } else { "!" }, as_operand(&test.text))
}

/// An empty test always holds.
fn all_of(tests: impl IntoIterator<Item = String>) -> String {
    tests.into_iter().filter(|test| !test.is_empty()).join(" && ")
}

fn any_of(tests: Vec<String>) -> String {
    match &tests[..] {
        _ if tests.iter().any(String::is_empty) => String::new(),
        [only] => only.clone(),
        _ => format!("({})", tests.join(" || ")),
    }
}
