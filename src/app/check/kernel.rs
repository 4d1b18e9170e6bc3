//! One kernel as `check` sees it: its entry in the baseline, and what a report tells besides.

use std::path::Path;
use std::sync::Arc;

use itertools::Itertools;

use crate::advice::{Advice, Assessment, Finding};
use crate::analysis::KernelAnalysis;
use crate::app::{Call, Error, Prediction};
use crate::baseline::{Entry, RecordedFinding, hash};
use crate::frontend::Source;
use crate::hardware::DeviceKind;
use crate::launch::Launch;
use crate::system::files::read_text_file;
use crate::workload::Summary;

pub struct CheckedKernel {
    pub entry: Entry,
    /// That of its whole file.
    pub prediction: Arc<Prediction>,
    /// Among the prediction's kernels.
    index: usize,
}

impl CheckedKernel {
    /// `file` is the source's name in the baseline.
    pub(super) fn all_of(prediction: Prediction, file: &str, source: &Source) -> Vec<CheckedKernel> {
        let source_hash = source_hash(source, &prediction.analysis.headers);
        let prediction = Arc::new(prediction);
        let checked = |index| {
            let entry = entry(&prediction, index, file, &source_hash);
            CheckedKernel { entry, prediction: prediction.clone(), index }
        };
        (0..prediction.advice.len()).map(checked).collect()
    }

    pub fn analysis(&self) -> &KernelAnalysis {
        &self.prediction.analysis.kernels[self.index]
    }

    pub fn findings(&self) -> &[Finding] {
        &self.prediction.reviews[self.index].findings
    }

    /// Why the device cannot run the launch, if it cannot.
    pub fn obstacle(&self) -> Option<String> {
        let obstacle = self.advice().mapping.ruled_out.on(self.entry.device)?;
        Some(obstacle.reason(self.analysis().summary.language))
    }

    /// The size that is assumed for a kernel shrinks as its work grows, which would hide a slowdown.
    /// So where the launch leaves out the same as before, this takes the time at the sizes of that time.
    pub(super) fn keep_assumptions_of(&mut self, before: &Entry, call: &Call) -> Result<(), Error> {
        if before.launch != self.entry.launch || before.full_launch == self.entry.full_launch {
            return Ok(());
        }
        let Some(launch) = self.launch_like(before) else { return Ok(()) };
        let summary = &self.analysis().summary;
        let setting = call.setting(self.analysis(), &self.prediction.platform);
        let workload = Assessment::new(summary, &launch, setting.platform, &call.deadline)?;
        let workload = workload.on_each_device(setting, &call.deadline)?;
        if let Some(time) = setting.times(&workload).on(self.entry.device) {
            self.entry.full_launch = spelled_out(&workload, summary);
            self.entry.seconds = Some(time.seconds);
        }
        Ok(())
    }

    /// There is none where the earlier sizes no longer suit the kernel.
    fn launch_like(&self, before: &Entry) -> Option<Launch> {
        let KernelAnalysis { name, summary, .. } = self.analysis();
        let Advice { asked, workload, .. } = self.advice();
        let mut earlier = Launch::default();
        earlier.read_comment(&before.full_launch, |_| true).ok()?;
        let sizes = Launch { global: earlier.global, args: earlier.args, ..Launch::default() }.narrowed_to(summary);
        let launch = asked.clone().or(&sizes);
        let suits = sizes.global.len() == workload.launch.dimensions && launch.check_fits(name, summary).is_ok();
        suits.then_some(launch)
    }

    fn advice(&self) -> &Advice {
        &self.prediction.advice[self.index]
    }
}

fn entry(prediction: &Prediction, index: usize, file: &str, source_hash: &str) -> Entry {
    let kernel = &prediction.analysis.kernels[index];
    let Advice { mapping, asked, workload, time, .. } = &prediction.advice[index];
    let pin: Option<DeviceKind> = mapping.pinned.then_some(mapping.device);
    let device = mapping.wanted_device(&prediction.platform);
    let launch = asked.to_comment();
    let rows = asked.rows.map(|rows| (rows.rows, rows.mean));
    let beyond_comment = format!("{:?} {:?} {rows:?} {pin:?}", asked.trips, asked.shares);
    let recorded = |found: &Finding| RecordedFinding { code: found.code.to_string(), message: found.message.clone() };
    Entry {
        file: file.into(),
        name: kernel.name.clone(),
        parameters: kernel.summary.parameters.iter().map(|parameter| &parameter.name).join(", "),
        inputs: hash([source_hash.into(), launch.clone(), beyond_comment]),
        launch,
        full_launch: spelled_out(workload, &kernel.summary),
        device,
        seconds: time.on(device).map(|time| time.seconds),
        findings: prediction.reviews[index].findings.iter().map(recorded).collect(),
    }
}

fn spelled_out(workload: &Assessment, summary: &Summary) -> String {
    Launch { shared_bytes: None, ..workload.launch.to_launch(summary) }.to_comment()
}

/// It is the same in every checkout, wherever that lies and whatever its line endings.
fn source_hash(source: &Source, headers: &[String]) -> String {
    // The headers that kerncast brings along are not on the disk.
    let headers = headers.iter().filter_map(|header| read_text_file(Path::new(header)).ok());
    let texts = [source.text.clone()].into_iter().chain(headers).map(|text| text.replace("\r\n", "\n"));
    // An option that names a file or a folder counts through the headers that it leads to.
    let options = shlex::split(&source.options).unwrap_or_else(|| vec![source.options.clone()]);
    let options = options.into_iter().filter(|option| !option.starts_with("-I") && !Path::new(option).is_absolute());
    hash(texts.sorted().chain(options).chain([source.language().to_string()]))
}
