//! One text for every device, from a source that tests a device's macros.
//!
//! The source is preprocessed for each combination of their values. Each distinct outcome is rewritten by itself, and
//! the results are joined under `#if`. A device that none of them suits stops at an `#error`.

use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;

use super::print::program_text;
use crate::frontend::{DeviceMacros, MacroValues, Program, Source, possible_values};

/// So many combinations are preprocessed at most, and fewer of a long source.
const MAX_COMBINATIONS: usize = 256;
const MAX_PREPROCESSED_TOKENS: usize = 4_000_000;
/// So many distinct outcomes are rewritten at most.
const MAX_OUTCOMES: usize = 32;

/// The distinct programs that a source is on different devices. The first is that of its own device.
pub struct Outcomes {
    /// For each outcome, a device that gives it.
    pub devices: Vec<DeviceMacros>,
    macros: Vec<Macro>,
    /// For each combination of the macros' values, with the last macro changing fastest. There is none where the
    /// preprocessor fails, or the outcomes are too many.
    outcomes: Vec<Option<usize>>,
}

struct Macro {
    name: String,
    /// The first is that of the source's own device.
    values: Vec<Option<String>>,
    /// Whether these are all that a device can give it, so that it is only defined or not.
    is_complete: bool,
}

impl Outcomes {
    /// `options` are those that the result will be built with.
    pub fn new(source: &Source, program: &Program, options: &str) -> Outcomes {
        let mut named = program.device_macros.values.clone();
        loop {
            let known = named.len();
            let outcomes = Outcomes::with_macros(source, program, options, &mut named);
            // Another outcome may have opened a header that names more.
            if named.len() == known {
                return outcomes;
            }
        }
    }

    fn with_macros(source: &Source, program: &Program, options: &str, named: &mut MacroValues) -> Outcomes {
        let mut room = (MAX_PREPROCESSED_TOKENS / program.tokens.count().max(1)).clamp(1, MAX_COMBINATIONS);
        let mut macros = Vec::new();
        for (name, own) in named.iter() {
            let Some(possible) = possible_values(name, options) else { continue };
            let mut values = vec![own.clone()];
            let is_flag = possible.contains(&None);
            values.extend(
                possible
                    .into_iter()
                    .filter(|value| if is_flag { value.is_some() != own.is_some() } else { value != own }),
            );
            let is_varied = values.len() <= room;
            values.truncate(if is_varied { values.len() } else { 1 });
            room /= values.len();
            macros.push(Macro { name: name.clone(), values, is_complete: is_flag && is_varied });
        }
        let mut found = Outcomes { devices: vec![source.device.clone()], macros, outcomes: vec![Some(0)] };
        if found.macros.is_empty() {
            return found;
        }

        let given = named.clone();
        let mut texts = IndexSet::new();
        found.outcomes.clear();
        for values in found.macros.iter().map(|own| &own.values).multi_cartesian_product() {
            let mut setting = given.clone();
            setting.extend(found.macros.iter().zip(values).map(|(own, value)| (own.name.clone(), value.clone())));
            let device = DeviceMacros::with_values(&setting);
            let Ok(portable) = program.portable(&Source { device: device.clone(), ..source.clone() }) else {
                found.outcomes.push(None);
                continue;
            };
            for name in portable.device_macros.values.keys() {
                named.entry(name.clone()).or_insert_with(|| source.device.value_for(name, &portable.device_macros));
            }
            let (outcome, _) = texts.insert_full(program_text(&portable.tokens));
            if outcome == found.devices.len() && outcome < MAX_OUTCOMES {
                found.devices.push(device);
            }
            found.outcomes.push(Some(outcome).filter(|&outcome| outcome < MAX_OUTCOMES));
        }
        found
    }

    /// `texts` has the result for each outcome, if there is one. What they all start and end with stands once.
    pub fn join(&self, texts: &[Option<String>]) -> String {
        let distinct: Vec<&str> = texts.iter().flatten().map(String::as_str).unique().collect();
        let text_of = |outcome: &Option<usize>| texts[(*outcome)?].as_deref();
        let mut branches = Vec::new();
        for &text in &distinct {
            let is_chosen: Vec<bool> = self.outcomes.iter().map(|outcome| text_of(outcome) == Some(text)).collect();
            match condition(&self.macros, &is_chosen) {
                Some(tests) if tests.is_empty() => return text.into(),
                Some(tests) => branches.push((tests, text.lines().collect_vec())),
                None => {}
            }
        }
        let Some((_, first)) = branches.first() else { return distinct[0].into() };
        let shortest = branches.iter().map(|(_, lines)| lines.len()).min().unwrap_or(0);
        let head =
            (0..shortest).take_while(|&line| branches.iter().all(|(_, lines)| lines[line] == first[line])).count();
        let from_end = |back: &usize| branches.iter().map(|(_, lines)| lines[lines.len() - 1 - back]).all_equal();
        let tail = (0..shortest - head).take_while(from_end).count();

        let mut joined: Vec<String> = Vec::new();
        let is_suited: Vec<bool> = self.outcomes.iter().map(|outcome| text_of(outcome).is_some()).collect();
        if let Some(tests) = condition(&self.macros, &is_suited).filter(|tests| !tests.is_empty()) {
            joined.push(format!("#if !({tests})"));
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

/// The test that holds for just the chosen combinations. It is empty if that is all, and there is none if that is none.
fn condition(macros: &[Macro], is_chosen: &[bool]) -> Option<String> {
    let Some((first, others)) = macros.split_first() else { return is_chosen[0].then(String::new) };
    let mut by_rest: IndexMap<String, Vec<&Option<String>>> = IndexMap::new();
    for (value, part) in first.values.iter().zip(is_chosen.chunks(is_chosen.len() / first.values.len())) {
        if let Some(rest) = condition(others, part) {
            by_rest.entry(rest).or_default().push(value);
        }
    }
    let mut ways = Vec::new();
    for (rest, values) in &by_rest {
        let makes_no_difference = values.len() == first.values.len() && (first.is_complete || values.len() > 1);
        let own =
            if makes_no_difference { String::new() } else { any_of(values.iter().map(|value| first.test(value))) };
        ways.push([&own, rest].into_iter().filter(|test| !test.is_empty()).join(" && "));
    }
    (!ways.is_empty()).then(|| any_of(ways.into_iter()))
}

fn any_of(tests: impl ExactSizeIterator<Item = String>) -> String {
    let is_one = tests.len() == 1;
    let joined = tests.collect_vec().join(" || ");
    if is_one { joined } else { format!("({joined})") }
}

impl Macro {
    fn test(&self, value: &Option<String>) -> String {
        match value {
            None => format!("!defined({})", self.name),
            Some(value) if value == "1" || self.is_complete => format!("defined({})", self.name),
            Some(value) => format!("{} == {value}", self.name),
        }
    }
}
