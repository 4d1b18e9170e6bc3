//! What has changed since a baseline, and whether the kernels are to blame.

use std::collections::HashMap;
use std::path::Path;

use itertools::{Itertools, iproduct};
use serde::Serialize;

use super::{Entry, RecordedFinding};

/// The rounding in a baseline, and that of another processor, moves a time by less than this share.
const ROUNDING: f64 = 0.002;

/// Which of the earlier kernels are today's.
pub struct Pairing {
    /// For each of today's kernels, its earlier self.
    pub partners: Vec<Option<Entry>>,
    removed: Vec<Entry>,
    unchecked: Vec<Entry>,
}

pub struct Comparison {
    /// There is one for each of today's kernels, in their order.
    pub changes: Vec<Change>,
    /// The earlier kernels that were looked for and are gone.
    pub removed: Vec<Entry>,
    /// The earlier kernels that were not looked for.
    pub unchecked: Vec<Entry>,
    /// How the predictions themselves have changed, if they have.
    pub other_predictor: Option<String>,
}

pub struct Change {
    pub before: Option<Entry>,
    pub status: Status,
    /// Indices into the kernel's findings.
    pub new_findings: Vec<usize>,
    pub cause: Cause,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// The time is within the threshold.
    Unchanged,
    Faster,
    Slower,
    /// The device cannot run the launch, and the baseline does not say so.
    CannotRun,
    Added,
    Removed,
}

/// What any difference comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    Kernel,
    /// The kernel and its launch are as they were, so only the model, the estimate or the platform is left.
    Predictor,
    /// The kernel has changed, and so have the predictions.
    Unknown,
}

impl Pairing {
    /// A kernel is followed to another file or another name, or with its file to another folder.
    /// `was_looked_for` tells whether an earlier kernel would be among today's if it still existed.
    pub fn new(earlier: &[Entry], today: &[Entry], was_looked_for: impl Fn(&Entry) -> bool) -> Pairing {
        let mut unpaired: HashMap<&str, Vec<&Entry>> = earlier.iter().into_group_map_by(|entry| entry.name.as_str());
        let mut partners = vec![None; today.len()];
        let mut pair_where = |is_partner: &dyn Fn(&Entry, &Entry) -> bool| {
            for (now, partner) in today.iter().zip(&mut partners).filter(|(_, partner)| partner.is_none()) {
                if let Some(namesakes) = unpaired.get_mut(now.name.as_str())
                    && let Some(index) = namesakes.iter().position(|before| is_partner(before, now))
                {
                    *partner = Some(namesakes.remove(index).clone());
                }
            }
        };
        pair_where(&|before, now| before.file == now.file);
        pair_where(&|before, now| Path::new(&before.file).file_name() == Path::new(&now.file).file_name());
        pair_where(&|before, _| was_looked_for(before));

        let left_over = unpaired.into_values().flatten().sorted_by_key(|entry| (&entry.file, &entry.name));
        let (removed, unchecked) = left_over.cloned().partition(was_looked_for);
        let mut pairing = Pairing { partners, removed, unchecked };
        pairing.follow_renames(today);
        pairing
    }

    /// Takes a new kernel for one that is gone where it looks like that one, the likeliest pairs first.
    fn follow_renames(&mut self, today: &[Entry]) {
        let added = self.partners.iter().positions(Option::is_none).collect_vec();
        let added_to = added.iter().counts_by(|&index| &today[index].file);
        let removed_from = self.removed.iter().counts_by(|before| &before.file);
        let may_be_renamed = |before: &Entry, now: &Entry| {
            let has_same_parameters = before.parameters == now.parameters;
            if before.file != now.file {
                return has_same_parameters && before.launch == now.launch;
            }
            let is_only_change = added_to[&now.file] == 1 && removed_from[&before.file] == 1;
            has_same_parameters || is_only_change && before.launch == now.launch && shares_a_parameter(before, now)
        };
        let mut pairs = iproduct!(0..self.removed.len(), added.iter().copied()).collect_vec();
        pairs.retain(|&(gone, new)| may_be_renamed(&self.removed[gone], &today[new]));
        pairs.sort_by_cached_key(|&(gone, new)| {
            let [before, now] = [&self.removed[gone], &today[new]];
            (before.file != now.file, strsim::levenshtein(&before.name, &now.name))
        });

        let mut removed = self.removed.drain(..).map(Some).collect_vec();
        for (gone, new) in pairs {
            if self.partners[new].is_none() {
                self.partners[new] = removed[gone].take();
            }
        }
        self.removed = removed.into_iter().flatten().collect();
    }
}

fn shares_a_parameter(before: &Entry, now: &Entry) -> bool {
    before.parameters.split(", ").any(|name| now.parameters.split(", ").contains(&name))
}

impl Comparison {
    /// `other_predictor` says how that is known to differ. `threshold` is the share by which a time may grow.
    pub fn new(pairing: Pairing, today: &[Entry], other_predictor: Option<String>, threshold: f64) -> Comparison {
        let Pairing { partners, removed, unchecked } = pairing;
        let pairs = || partners.iter().map(Option::as_ref).zip(today);

        // A build between two releases may estimate differently under the same version. Untouched kernels show that.
        let has_drifted = pairs().any(|(before, now)| before.is_some_and(|before| has_drifted(before, now)));
        let drift = has_drifted.then(|| "unchanged kernels get other predictions than in the baseline".into());
        let other_predictor = other_predictor.or(drift);

        let changes = pairs().map(|(before, now)| Change::new(before, now, threshold, other_predictor.is_some()));
        Comparison { changes: changes.collect(), removed, unchecked, other_predictor }
    }
}

impl Change {
    fn new(before: Option<&Entry>, now: &Entry, threshold: f64, has_other_predictor: bool) -> Change {
        let limit = 1.0 + threshold.max(ROUNDING);
        let status = match (before.map(|before| before.seconds), now.seconds) {
            (Some(None), None) => Status::Unchanged,
            (_, None) => Status::CannotRun,
            (None, Some(_)) => Status::Added,
            (Some(None), Some(_)) => Status::Faster,
            (Some(Some(before)), Some(now)) if now > before * limit => Status::Slower,
            (Some(Some(before)), Some(now)) if now < before / limit => Status::Faster,
            (Some(Some(_)), Some(_)) => Status::Unchanged,
        };
        let cause = match before {
            Some(before) if has_other_predictor && before.inputs == now.inputs => Cause::Predictor,
            Some(_) if has_other_predictor => Cause::Unknown,
            _ => Cause::Kernel,
        };
        let known = before.map_or(&[][..], |before| &before.findings);
        Change { before: before.cloned(), status, new_findings: new_findings(known, &now.findings), cause }
    }

    pub fn fails(&self) -> bool {
        let is_worse = matches!(self.status, Status::Slower | Status::CannotRun) || !self.new_findings.is_empty();
        match self.cause {
            Cause::Kernel => is_worse,
            Cause::Predictor => false,
            // A faster platform or a kinder model can hide any slowdown.
            Cause::Unknown => true,
        }
    }
}

fn has_drifted(before: &Entry, now: &Entry) -> bool {
    let has_other_time = match (before.seconds, now.seconds) {
        (Some(before), Some(now)) => (now / before - 1.0).abs() > ROUNDING,
        (before, now) => before.is_some() != now.is_some(),
    };
    let has_other_findings =
        before.findings.len() != now.findings.len() || !new_findings(&before.findings, &now.findings).is_empty();
    before.inputs == now.inputs && (has_other_time || has_other_findings)
}

/// A finding is new where the kernel has more of its code than before. The words only tell which one that is.
fn new_findings(before: &[RecordedFinding], now: &[RecordedFinding]) -> Vec<usize> {
    let mut known = before.iter().counts_by(|finding| &finding.code);
    let mut new = Vec::new();
    for (index, finding) in now.iter().enumerate().sorted_by_key(|(_, finding)| !before.contains(finding)) {
        match known.get_mut(&finding.code) {
            Some(count @ 1..) => *count -= 1,
            _ => new.push(index),
        }
    }
    new.sort_unstable();
    new
}
