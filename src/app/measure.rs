//! `measure`: times kernels on this machine, into a file that `train` reads.

use std::path::{Path, PathBuf};

use super::question::kernel_files;
use super::runnables::corpus;
use super::{Call, Error, RunOrder};
use crate::frontend::Diagnostic;
use crate::hardware::Platform;
use crate::launch::Launch;
use crate::machine::measurements::{MeasurementFile, Measurements, Outcome, Row};
use crate::machine::probe::Setup;
use crate::machine::{Machine, Measurer, Runnable};
use crate::system::destination::Destination;
use crate::system::progress::progress_bar;
use crate::train::Adaptation;

pub struct MeasureOrder {
    /// The user's own files and folders of kernels.
    pub paths: Vec<PathBuf>,
    pub with_corpus: bool,
    pub with_factors: bool,
    /// Repeating one timing stops after about this long.
    pub repeat_seconds: f64,
    pub run: RunOrder,
    /// The file to add the rows to. Rows that it has are not measured again.
    pub out: PathBuf,
}

/// What a long use case has to tell before it ends.
pub enum Milestone<'a> {
    /// A file of the user's was left out.
    BadFile(&'a Path, &'a Error),
    /// The compiler, or the reader of a launch or a project, has doubts about a file of the user's.
    Warning(&'a Diagnostic),
    Calibrated(&'a Platform),
    Measured(MeasureTally),
    Adapted(&'a Adaptation),
}

/// The rows of a measurement file.
#[derive(Clone, Copy, Default)]
pub struct MeasureTally {
    pub earlier: usize,
    pub timed: usize,
    pub failed: usize,
    pub refused: usize,
}

/// Gives all that the file then holds. A device's profile comes from `platform` if that has it.
pub fn measure(
    call: &Call,
    order: &MeasureOrder,
    platform: &Platform,
    tell: &mut dyn FnMut(Milestone),
) -> Result<Measurements, Error> {
    let destination = order.destination()?;
    let mut machine = Machine::open(&order.run.devices)?;
    let runnables = order.runnables(call, &mut machine, &destination, tell)?;
    let mut file = MeasurementFile::open(&destination)?;
    let earlier = file.contents.rows.len();

    let coarsen = |source: &_, request: &_| call.advisor.coarsen(source, request);
    let progress = progress_bar("measuring", 0);
    let mut measurer = Measurer::new(machine, &coarsen);
    measurer.repeat_seconds = order.repeat_seconds;
    let outcome = measurer.measure(&runnables, order.with_factors, platform, &mut file, &progress);
    progress.finish_and_clear();
    outcome?;
    tell(Milestone::Measured(MeasureTally::new(earlier, &file.contents.rows[earlier..])));
    Ok(file.contents)
}

impl MeasureOrder {
    /// Checks the order, and gives the file that it may add to.
    pub(super) fn destination(&self) -> Result<Destination, Error> {
        let RunOrder { reading, setup, .. } = &self.run;
        let describes_source =
            !reading.options.is_empty() || !reading.preludes.is_empty() || reading.language.is_some();
        if self.paths.is_empty()
            && (describes_source || reading.launch != Launch::default() || *setup != Setup::default())
        {
            let problem = "the corpus has its own launches and options, so these flags need a file of your own";
            return Err(Error::BadQuestion(problem.into()));
        }
        self.run.check_languages(&self.paths)?;
        let mut inputs = Vec::new();
        for file in kernel_files(&self.paths) {
            inputs.extend(reading.inputs(&file.path));
            inputs.push(file.path.with_extension("toml"));
        }
        let destination = Destination::new(&self.out, &inputs)?;
        if destination.is_standard_output() {
            return Err(Error::BadQuestion(
                "measurements need a regular file, since they are read again to resume".into(),
            ));
        }
        Ok(destination)
    }

    fn runnables(
        &self,
        call: &Call,
        machine: &mut Machine,
        destination: &Destination,
        tell: &mut dyn FnMut(Milestone),
    ) -> Result<Vec<Runnable>, Error> {
        let gathered = self.run.gather(call, &self.paths, machine)?;
        destination.refuse_inputs(&gathered.headers)?;
        for warning in &call.warnings() {
            tell(Milestone::Warning(warning));
        }
        for (path, error) in &gathered.bad_files {
            tell(Milestone::BadFile(path, error));
        }
        let mut runnables = gathered.runnables;
        let wanted = self.run.reading.kernel.as_ref();
        if let Some(name) = wanted.filter(|_| !self.paths.is_empty() && runnables.is_empty()) {
            return Err(Error::NoKernel(format!("there is no kernel `{name}` to measure")));
        }
        if self.with_corpus {
            // Where the user gave files, a kernel's name picks among those alone.
            let wanted = wanted.filter(|_| self.paths.is_empty());
            let is_wanted = |runnable: &Runnable| wanted.is_none_or(|name| *name == runnable.case.kernel);
            runnables.extend(corpus(call, machine)?.into_iter().filter(is_wanted));
        }
        if runnables.is_empty() {
            return Err(Error::NoKernel("there is no kernel to measure".into()));
        }
        Ok(runnables)
    }
}

impl MeasureTally {
    fn new(earlier: usize, added: &[Row]) -> MeasureTally {
        let mut tally = MeasureTally { earlier, ..MeasureTally::default() };
        for row in added {
            match row.outcome {
                Outcome::Seconds(_) => tally.timed += 1,
                Outcome::Failed(_) => tally.failed += 1,
                Outcome::Refused(_) => tally.refused += 1,
            }
        }
        tally
    }
}
