//! The answer of `check` in SARIF 2.1.0, which code scanning reads.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use itertools::Itertools;
use serde_json::{Value, json};
use strum::IntoEnumIterator;

use super::check::time_change;
use super::units;
use crate::analysis::FindingCode;
use crate::baseline::{Cause, Status};
use crate::wire::{CheckResponse, CheckedFinding, CheckedKernel};

const SCHEMA: &str = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
/// The name of the folder that relative paths start from.
const ROOT: &str = "SRCROOT";
const SLOWER: &str = "slower";
const CANNOT_RUN: &str = "cannot_run";

/// `root` is the real path of the current folder, which code scanning takes for the top of the repository.
pub fn sarif(response: &CheckResponse, root: &Path) -> Value {
    let mut results = Vec::new();
    for kernel in &response.kernels {
        results.extend(time_result(kernel, root));
        results.extend(kernel.findings.iter().map(|finding| finding_result(kernel, finding, root)));
    }
    let failures = response.failures.iter().map(|failed| {
        let locations = [json!({ "physicalLocation": { "artifactLocation": artifact(&failed.file, root) } })];
        json!({ "level": "error", "message": message(&failed.failure.error.message), "locations": locations })
    });
    let other_predictor =
        response.other_predictor.iter().map(|how| json!({ "level": "warning", "message": message(how) }));
    let root_uri = format!("file://{}/", encoded(root).trim_end_matches('/'));
    json!({
        "$schema": SCHEMA,
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": { "name": "kerncast", "version": env!("CARGO_PKG_VERSION"), "rules": rules() } },
            "invocations": [{
                "executionSuccessful": response.failures.is_empty(),
                "toolExecutionNotifications": failures.chain(other_predictor).collect_vec(),
            }],
            "originalUriBaseIds": { ROOT: { "uri": root_uri } },
            "columnKind": "unicodeCodePoints",
            "results": results,
            "properties": { "platform": response.platform, "model": response.model },
        }],
    })
}

fn rules() -> Vec<Value> {
    let findings = FindingCode::iter().map(|code| (code.into(), description(code)));
    let of_times = [
        (SLOWER, "The kernel's predicted time has grown past the threshold."),
        (CANNOT_RUN, "The device cannot run the kernel's launch."),
    ];
    let rule = |(id, text): (&str, &str)| {
        let help =
            format!("{text} `kerncast explain` shows where the time goes, and `kerncast check --update` accepts it.");
        json!({
            "id": id,
            "shortDescription": { "text": text },
            "fullDescription": { "text": text },
            "help": { "text": help },
            "properties": { "tags": ["performance"] },
        })
    };
    of_times.into_iter().chain(findings).map(rule).collect()
}

fn description(code: FindingCode) -> &'static str {
    match code {
        FindingCode::Uncoalesced => "Neighbouring work-items access memory that lies far apart.",
        FindingCode::BankConflict => "Several lanes meet in one bank of local memory.",
        FindingCode::AtomicContention => "Many work-items wait for atomics on the same place.",
        FindingCode::DoublePrecision => "The kernel computes in double precision, which the device does slowly.",
        FindingCode::Spill => "Private values lie in memory, and not in registers.",
        FindingCode::LowOccupancy => "Too few warps fit on a compute unit to hide its waits.",
        FindingCode::GroupSize => "Another size of work-group would be faster.",
        FindingCode::Divergence => "The lanes of a warp take different branches.",
        FindingCode::TooFewItems => "The launch is too small to fill the device.",
        FindingCode::TransferBound => "Copying the data takes longer than the kernel.",
    }
}

fn time_result(kernel: &CheckedKernel, root: &Path) -> Option<Value> {
    let rule = match kernel.status {
        _ if kernel.passed => return None,
        Status::Slower => SLOWER,
        Status::CannotRun => CANNOT_RUN,
        _ => return None,
    };
    let mut text = format!("{}: {}.", kernel.name, time_change(kernel)?);
    if let Some((before, now)) = kernel.seconds_before.zip(kernel.seconds) {
        text += &format!(" Its predicted time went from {} to {}.", units::seconds(before), units::seconds(now));
    }
    Some(result(kernel, rule, &text, true, location(kernel, &kernel.file, kernel.line?, root)))
}

fn finding_result(kernel: &CheckedKernel, CheckedFinding { finding, new }: &CheckedFinding, root: &Path) -> Value {
    let gain = units::digits(finding.speedup);
    let text = format!("{}: {}. To make it about {gain}× as fast, {}.", kernel.name, finding.message, finding.fix);
    let file = finding.place.file.as_ref().unwrap_or(&kernel.file);
    result(kernel, finding.code, &text, *new, location(kernel, file, finding.place.line, root))
}

/// Only what is known to be the kernel's own doing is an error.
fn result(kernel: &CheckedKernel, rule: &str, text: &str, is_new: bool, location: Value) -> Value {
    let (level, remark) = match kernel.cause {
        Cause::Kernel if is_new => ("error", ""),
        Cause::Unknown if is_new => ("warning", " The baseline is from another model or platform, which may be why."),
        _ => ("note", ""),
    };
    json!({
        "ruleId": rule,
        "level": level,
        "message": message(&format!("{text}{remark}")),
        "locations": [location],
        "baselineState": if is_new { "new" } else { "unchanged" },
    })
}

/// Braces would start a placeholder, and a bracket before a parenthesis would end a link.
fn message(text: &str) -> Value {
    json!({ "text": text.replace('{', "{{").replace('}', "}}").replace("](", "] (") })
}

fn location(kernel: &CheckedKernel, file: &str, line: u32, root: &Path) -> Value {
    json!({
        "physicalLocation": { "artifactLocation": artifact(file, root), "region": { "startLine": line.max(1) } },
        "logicalLocations": [{ "name": kernel.name, "kind": "function" }],
    })
}

fn artifact(file: &str, root: &Path) -> Value {
    let path = root.join(file);
    let path = path.canonicalize().unwrap_or(path);
    match path.strip_prefix(root) {
        Ok(relative) => json!({ "uri": encoded(relative), "uriBaseId": ROOT }),
        Err(_) => json!({ "uri": format!("file://{}", encoded(&path)) }),
    }
}

/// A path as it stands in a URI.
fn encoded(path: &Path) -> String {
    let encode = |&byte: &u8| match byte {
        b'/' | b'-' | b'.' | b'_' | b'~' | b'0'..=b'9' | b'a'..=b'z' | b'A'..=b'Z' => char::from(byte).to_string(),
        _ => format!("%{byte:02X}"),
    };
    path.as_os_str().as_bytes().iter().map(encode).collect()
}
