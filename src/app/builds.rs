//! A source as each of this machine's devices compiles it.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use super::{Call, Error};
use crate::analysis::Analysis;
use crate::frontend::{OwnText, Source, device_macros_in, standard_option};
use crate::machine::measurements::Program;
use crate::machine::{Build, Machine};
use crate::rewrite::Flattened;

/// One form of a source, with its analysis.
pub(super) struct AnalysedBuild {
    pub build: Arc<Build>,
    pub analysis: Arc<Analysis>,
}

/// Gives one build for all devices, unless the source tests macros in which they differ.
/// A device for which it does not compile is left out, unless that leaves none.
pub(super) fn builds(call: &Call, source: &Source, machine: &mut Machine) -> Result<Vec<AnalysedBuild>, Error> {
    let common = call.analyze_once(source);
    let named: BTreeSet<String> = match &common {
        Ok(analysis) => analysis.device_macros.values.keys().cloned().collect(),
        Err(_) => device_macros_in(&source.code()).into_iter().map(String::from).collect(),
    };
    if named.is_empty() {
        return Ok(vec![AnalysedBuild::new(call, source.clone(), common?, (0..machine.devices.len()).collect())?]);
    }

    let mut forms: Vec<(Source, Arc<Analysis>, Vec<usize>)> = Vec::new();
    let mut failures = Vec::new();
    for device in 0..machine.devices.len() {
        match analyze_for_device(call, source, named.clone(), machine, device) {
            Ok((source, analysis)) => {
                match forms.iter_mut().find(|(_, known, _)| known.device_macros == analysis.device_macros) {
                    Some((_, _, devices)) => devices.push(device),
                    None => forms.push((source, analysis, vec![device])),
                }
            }
            Err(error @ Error::Compile(_)) => failures.push((device, error)),
            Err(error) => return Err(error),
        }
    }
    if forms.is_empty() {
        return Err(failures.remove(0).1);
    }
    for (device, error) in failures {
        tracing::warn!("{} is left out for {}: {error}", machine.devices[device].name, source.name);
    }
    forms.into_iter().map(|(source, analysis, devices)| AnalysedBuild::new(call, source, analysis, devices)).collect()
}

/// A branch for this device may include a header that names more macros, and then those are asked for too.
fn analyze_for_device(
    call: &Call,
    source: &Source,
    mut named: BTreeSet<String>,
    machine: &mut Machine,
    device: usize,
) -> Result<(Source, Arc<Analysis>), Error> {
    let standard = standard_option(&source.options)?;
    loop {
        let macros = machine.probe.macros(machine.devices[device].index, &named, &standard)?;
        let source = Source { device: macros, ..source.clone() };
        let analysis = call.analyze_once(&source)?;
        let asked = named.len();
        named.extend(analysis.device_macros.values.keys().cloned());
        if named.len() == asked {
            return Ok((source, analysis));
        }
    }
}

/// The text for a driver: the user's own, or else the flattened one where a driver could not read the headers.
pub(super) fn own_text(call: &Call, source: &Source, analysis: &Analysis) -> Result<OwnText, Error> {
    match OwnText::new(source, &analysis.headers, &analysis.device_macros) {
        Some(own_text) => Ok(own_text),
        None => call.compile(|compiler| compiler.flatten(source)).map(|flattened| as_own_text(&flattened)),
    }
}

fn as_own_text(flattened: &Flattened) -> OwnText {
    OwnText { text: flattened.text.clone(), options: flattened.options.clone() }
}

impl AnalysedBuild {
    fn new(call: &Call, source: Source, analysis: Arc<Analysis>, devices: Vec<usize>) -> Result<AnalysedBuild, Error> {
        let flattened = call.compile(|compiler| compiler.flatten(&source))?;
        let name = Path::new(&source.name).file_name().unwrap_or_default().to_string_lossy();
        let own_text = OwnText::new(&source, &analysis.headers, &analysis.device_macros)
            .unwrap_or_else(|| as_own_text(&flattened));
        let program = Program::new(&name, flattened.text, flattened.options);
        Ok(AnalysedBuild { build: Arc::new(Build { source, own_text, program, devices }), analysis })
    }
}
