//! `double_precision`: a kernel whose data is float computes with doubles.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::words::listed;
use super::{Case, Finding};
use crate::analysis::FindingCode::DoublePrecision;
use crate::analysis::{DoubleLiteral, Edit};
use crate::frontend::Position;
use crate::words::amount;
use crate::workload::Unit;

pub fn find(case: &Case) -> Option<Finding> {
    let (regions, registers) = case.summary.code.in_single_precision.as_ref()?;
    if !case.clues.has_stray_doubles || !case.device.has_doubles() {
        return None;
    }
    let lines = lines_with_doubles(case);
    let instructions: f64 = lines.iter().map(|(_, instructions)| instructions).sum();
    let position = case.position_among(DoublePrecision, lines.iter().map(|&(position, _)| position));
    // A literal on any other line has become a float already.
    let by_line =
        case.clues.double_literals.iter().into_group_map_by(|literal| (literal.position.file, literal.position.line));
    let on_lines = lines.iter().filter_map(|(position, _)| by_line.get(&(position.file, position.line)));
    let literals = on_lines.flatten().copied().collect_vec();

    let slowness = case.device.rates.single / case.device.rates.double;
    let rate = if slowness >= 1.5 { format!(", at 1/{slowness:.0} of the speed of floats") } else { String::new() };
    let message = format!(
        "{} instructions run in double precision{rate}, because of {}",
        amount(instructions),
        describe_cause(case, &literals)
    );

    let mut summary = case.summary.clone();
    summary.code.regions.clone_from(regions);
    summary.code.registers = registers.clone();
    let speedup = case.speedup_as(&summary, case.counts);
    let finding = Finding::new(DoublePrecision, position, message, describe_fix(case, &literals), speedup);
    Some(Finding { edits: edits(case, &literals), ..finding })
}

/// Each with its instructions for doubles over the launch. The costliest comes first.
fn lines_with_doubles(case: &Case) -> Vec<(Position, f64)> {
    let mut lines = BTreeMap::<Position, f64>::new();
    for line in &case.summary.code.lines {
        let each = f64::from(line.mix[Unit::Double] + line.mix[Unit::Widening]);
        if each > 0.0 {
            let position = Position { file: line.file, line: line.line, column: 0 };
            *lines.entry(position).or_default() += each * case.counts.regions[line.region].executions;
        }
    }
    lines.into_iter().sorted_by(|a, b| b.1.total_cmp(&a.1)).collect()
}

fn describe_cause(case: &Case, literals: &[&DoubleLiteral]) -> String {
    let name = |literal: &&DoubleLiteral| format!("`{}`", literal.macro_name.as_ref().unwrap_or(&literal.spelling));
    match literals {
        _ if case.summary.needs_doubles => "`double` variables or casts, though none of the data is double".into(),
        [] => "a constant or a function that gives a double".into(),
        _ => listed(literals.iter().map(name)),
    }
}

fn describe_fix(case: &Case, literals: &[&DoubleLiteral]) -> String {
    let mended = |literal: &&DoubleLiteral| match &literal.macro_name {
        Some(name) if name.starts_with("M_") => format!("`(float){name}`"),
        Some(name) => format!("`{}f` in `{name}`", literal.spelling),
        None => format!("`{}f`", literal.spelling),
    };
    let mut constants = listed(literals.iter().map(mended));
    // One that is left keeps its whole expression double, so the reader must be able to find them all.
    let lines = literals.iter().map(|literal| literal.position.line).sorted().dedup().collect_vec();
    if lines.len() > 1 {
        constants += &format!(", on lines {}", listed(lines.iter().map(u32::to_string)));
    }
    match (case.summary.needs_doubles, literals.is_empty()) {
        (true, true) => "use `float` where its accuracy is enough".into(),
        (true, false) => format!("use `float` where its accuracy is enough, and write {constants}"),
        (false, true) => "give each constant an `f`, and call the functions for floats".into(),
        (false, false) => format!("write {constants}"),
    }
}

/// There are none unless every one of the `culprits` has one, since a single double keeps its whole expression so.
fn edits(case: &Case, culprits: &[&DoubleLiteral]) -> Vec<Edit> {
    if culprits.is_empty() || culprits.iter().any(|literal| literal.edit.is_none()) {
        return Vec::new();
    }
    // An expression may go on over lines that have no instruction of their own.
    case.clues.double_literals.iter().filter_map(|literal| literal.edit.clone()).unique().collect()
}
