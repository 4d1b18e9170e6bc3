//! The figures of an evaluation, beside its baselines, as Markdown.

use std::fmt::Write;

use itertools::Itertools;
use rand::SeedableRng;
use rand::seq::IndexedRandom;

use super::table::Table;
use crate::hardware::DeviceKind;
use crate::model::heads::Launches;
use crate::model::{FACTORS, Random};
use crate::train::{CoarseningAnswer, MappingAnswer};

const BOOTSTRAP_ROUNDS: usize = 2000;
const CALIBRATION_BINS: usize = 10;
const COSTLIEST: usize = 12;

/// The answers of one split. With several seeds, each figure is their mean.
pub fn mapping_report(answers: &[MappingAnswer], details: bool) -> String {
    let protocol = |answer: &MappingAnswer| match answer.launches {
        Launches::Single => "Generated kernels, with known launches:",
        Launches::Guessed => "With guessed launches:",
        Launches::True => "With the true launches and copies:",
    };
    let report = |title| {
        let of_protocol = answers.iter().filter(|answer| protocol(answer) == title).cloned().collect_vec();
        format!("{title}\n\n{}", protocol_report(&of_protocol, details && of_protocol[0].row.is_some()))
    };
    answers.iter().sorted_by_key(|answer| answer.row.is_none()).map(protocol).unique().map(report).join("\n")
}

fn protocol_report(answers: &[MappingAnswer], details: bool) -> String {
    let mut table = Table::new([
        "Platform",
        "Choice",
        "Accuracy",
        "95% interval",
        "By program",
        "Mean speed-up",
        "Geometric mean",
        "Of perfect",
    ]);
    let platforms: Vec<&str> = answers.iter().map(|answer| &*answer.platform).unique().collect();
    for &platform in &platforms {
        let answers: Vec<&MappingAnswer> = answers.iter().filter(|answer| answer.platform == platform).collect();
        // The baseline is the device that wins more rows.
        let fixed = if accuracy(&answers, &|_| DeviceKind::Gpu) > 50.0 { DeviceKind::Gpu } else { DeviceKind::Cpu };
        let always = format!("always {}", <&str>::from(fixed).to_uppercase());
        let choosers: [(&str, Chooser); 4] = [
            ("kerncast", &|answer| answer.device),
            ("estimate alone", &|answer| answer.truth.estimated),
            (&always, &|_| fixed),
            ("perfect", &|answer| answer.truth.best()),
        ];
        let programs: Vec<Vec<&MappingAnswer>> = groups(&answers, |answer| &answer.truth.program);
        for (name, choose) in choosers {
            let over = |base: Chooser| {
                answers
                    .iter()
                    .map(|answer| answer.truth.seconds(base(answer)) / answer.truth.seconds(choose(answer)))
                    .collect_vec()
            };
            let speedups = over(&|_| fixed);
            let (low, high) = interval(&programs, choose);
            table.row([
                platform.into(),
                name.into(),
                format!("{:.1}", accuracy(&answers, choose)),
                format!("{low:.0} to {high:.0}"),
                format!("{:.1}", mean(programs.iter().map(|program| accuracy(program, choose)))),
                format!("{:.3}", mean(speedups.iter().copied())),
                format!("{:.3}", geometric_mean(&speedups)),
                format!("{:.1}%", 100.0 * geometric_mean(&over(&|answer| answer.truth.best()))),
            ]);
        }
    }
    let all: Vec<&MappingAnswer> = answers.iter().collect();
    let by_confidence = all.iter().copied().sorted_by(|a, b| b.confidence.total_cmp(&a.confidence)).collect_vec();
    let overall = accuracy(&all, &|answer| answer.device);
    let when_confident = accuracy(&by_confidence[..all.len().div_ceil(2)], &|answer| answer.device);
    let bands = confidence_bands(&all);
    let miscalibrated: f64 = bands.iter().map(|band| band.count * (band.confidence - band.right_share).abs()).sum();
    let calibration_error = miscalibrated / all.len() as f64;
    let covered = mean(all.iter().map(|answer| 50.0 * answer.truth.is_in_interval.map(f64::from).iter().sum::<f64>()));
    let mut report = format!(
        "{table}\nAccuracy over both platforms {overall:.1}%. Expected calibration error {calibration_error:.3}. \
         The more confident half is {when_confident:.1}% right. The intervals hold {covered:.1}% of the times.\n"
    );
    if details {
        let _ = write!(report, "\n{}\n{}\n{}", by_suite(&all, &platforms), calibration_plot(&all), costliest(&all));
    }
    report
}

pub fn coarsening_report(answers: &[CoarseningAnswer]) -> String {
    let report = |kind: DeviceKind| {
        let of_kind = answers.iter().filter(|answer| answer.kind == kind).cloned().collect_vec();
        format!("On {}s:\n\n{}", <&str>::from(kind).to_uppercase(), factor_table(&of_kind))
    };
    answers.iter().map(|answer| answer.kind).unique_by(|&kind| <&str>::from(kind)).map(report).join("\n")
}

fn factor_table(answers: &[CoarseningAnswer]) -> String {
    let at = |answer: &CoarseningAnswer, factor| {
        answer.speedups[FACTORS.iter().position(|&known| known == factor).unwrap_or(0)]
    };
    let best = |answer: &CoarseningAnswer| answer.speedups.into_iter().fold(1.0, f64::max);
    type Speedup<'a> = &'a dyn Fn(&CoarseningAnswer) -> f64;
    let choices: [(&str, Speedup); 5] = [
        ("kerncast", &|answer| at(answer, answer.factor)),
        ("always 1", &|_| 1.0),
        ("always 2", &|answer| at(answer, 2)),
        ("always 4", &|answer| at(answer, 4)),
        ("perfect", &best),
    ];
    let mut table = Table::new(["Choice", "Accuracy", "Mean speed-up", "Geometric mean", "Of perfect"]);
    for (name, speedup) in choices {
        let speedups = answers.iter().map(speedup).collect_vec();
        let of_best = answers.iter().map(|answer| speedup(answer) / best(answer)).collect_vec();
        table.row([
            name.into(),
            format!("{:.1}", mean(of_best.iter().map(|&share| 100.0 * f64::from(share == 1.0)))),
            format!("{:.3}", mean(speedups.iter().copied())),
            format!("{:.3}", geometric_mean(&speedups)),
            format!("{:.1}%", 100.0 * geometric_mean(&of_best)),
        ]);
    }
    table.to_string()
}

/// The out-of-fold answers, with a header.
pub fn as_csv(answers: &[impl serde::Serialize]) -> Vec<u8> {
    let mut table = csv::Writer::from_writer(Vec::new());
    for answer in answers {
        table.serialize(answer).expect("an answer is one flat row");
    }
    table.into_inner().expect("memory takes any bytes")
}

type Chooser<'a> = &'a dyn Fn(&MappingAnswer) -> DeviceKind;

/// The percentage of the answers for which `choose` gives the faster device.
fn accuracy(answers: &[&MappingAnswer], choose: Chooser) -> f64 {
    mean(answers.iter().map(|answer| 100.0 * f64::from(choose(answer) == answer.truth.best())))
}

/// Rows of one program succeed and fail together, so whole programs are resampled.
fn interval(programs: &[Vec<&MappingAnswer>], choose: Chooser) -> (f64, f64) {
    let scores = programs.iter().map(|program| (accuracy(program, choose), program.len() as f64)).collect_vec();
    let mut random = Random::seed_from_u64(0);
    let resample = |_| {
        let mut right = 0.0;
        let mut rows = 0.0;
        for (accuracy, count) in (0..scores.len()).filter_map(|_| scores.choose(&mut random)) {
            right += accuracy * count;
            rows += count;
        }
        right / rows
    };
    let sorted = (0..BOOTSTRAP_ROUNDS).map(resample).sorted_by(f64::total_cmp).collect_vec();
    (sorted[BOOTSTRAP_ROUNDS / 40], sorted[BOOTSTRAP_ROUNDS * 39 / 40])
}

/// The answers that have about the same confidence.
struct ConfidenceBand {
    count: f64,
    /// Their mean confidence.
    confidence: f64,
    right_share: f64,
}

/// Each band that has answers.
fn confidence_bands(answers: &[&MappingAnswer]) -> Vec<ConfidenceBand> {
    let bands = groups(answers, |answer| {
        (((answer.confidence - 0.5) * 2.0 * CALIBRATION_BINS as f64) as usize).min(CALIBRATION_BINS - 1)
    });
    let summarise = |band: &Vec<&MappingAnswer>| ConfidenceBand {
        count: band.len() as f64,
        confidence: mean(band.iter().map(|answer| answer.confidence)),
        right_share: accuracy(band, &|answer| answer.device) / 100.0,
    };
    bands.iter().map(summarise).collect()
}

fn calibration_plot(answers: &[&MappingAnswer]) -> Table {
    let mut table = Table::new(["Confidence", "Right", "Answers", "Right (bar) against confidence (o)"]);
    for ConfidenceBand { count, confidence, right_share } in confidence_bands(answers) {
        let cell = |cell: usize| {
            if cell == (confidence * 40.0) as usize {
                'o'
            } else if (cell as f64) < right_share * 40.0 {
                '#'
            } else {
                '.'
            }
        };
        table.row([
            format!("{:.0}%", confidence * 100.0),
            format!("{:.0}%", right_share * 100.0),
            count.to_string(),
            (0..40).map(cell).collect(),
        ]);
    }
    table
}

fn by_suite(answers: &[&MappingAnswer], platforms: &[&str]) -> Table {
    let mut table = Table::new(["Suite", "Answers"].iter().chain(platforms));
    for suite in groups(answers, |answer| &answer.truth.suite) {
        let on = |platform: &&str| suite.iter().copied().filter(|answer| answer.platform == *platform).collect_vec();
        let accuracies =
            platforms.iter().map(|platform| format!("{:.1}", accuracy(&on(platform), &|answer| answer.device)));
        table.row([suite[0].truth.suite.clone(), suite.len().to_string()].into_iter().chain(accuracies));
    }
    table
}

fn costliest(answers: &[&MappingAnswer]) -> Table {
    let loss = |answer: &MappingAnswer| answer.truth.seconds(answer.device) / answer.truth.seconds(answer.truth.best());
    let mut table = Table::new(["Costliest mistakes", "Platform", "Chosen", "Confidence", "Times slower"]);
    let sorted = answers.iter().filter(|answer| loss(answer) > 1.0).sorted_by(|a, b| loss(b).total_cmp(&loss(a)));
    for answer in sorted.unique_by(|answer| (&answer.platform, answer.row)).take(COSTLIEST) {
        let device = <&str>::from(answer.device).to_uppercase();
        let confidence = format!("{:.0}%", answer.confidence * 100.0);
        table.row([
            answer.truth.name.clone(),
            answer.platform.clone(),
            device,
            confidence,
            format!("{:.1}", loss(answer)),
        ]);
    }
    table
}

fn groups<'a, Key: Ord>(
    answers: &[&'a MappingAnswer],
    key: impl Fn(&'a MappingAnswer) -> Key,
) -> Vec<Vec<&'a MappingAnswer>> {
    let mut groups = std::collections::BTreeMap::<Key, Vec<_>>::new();
    for &answer in answers {
        groups.entry(key(answer)).or_default().push(answer);
    }
    groups.into_values().collect()
}

fn mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len();
    values.sum::<f64>() / count as f64
}

fn geometric_mean(values: &[f64]) -> f64 {
    mean(values.iter().map(|value| value.ln())).exp()
}
