//! Migrates a bundle of version 1, which has no time heads.
//!
//! Its mapping heads had one factor for a device's copies, and now have one for starting them and one for their bytes.
//! Each also served guessed and given launches alike, and so becomes two heads. Its coarsening heads gave the whole
//! speed-up, and not a correction of the estimate's.

use serde::{Deserialize, Serialize};

use super::layout::{self, CoarseningLayout, MappingLayout, misfit};
use crate::model::LearnedPlatform;
use crate::model::comparison::Calibration;
use crate::model::encoder::EncoderShape;
use crate::model::ensemble::EnsembleShape;
use crate::model::features::Scaler;
use crate::model::heads::{self, Blend, Launches, TERMS};
use crate::model::interval::Spread;

const OLD_TERMS: usize = 12;
/// For each term, the old one whose factor it takes.
const OLD_TERM_OF: [usize; TERMS] = [0, 1, 2, 3, 4, 5, 5, 6, 7, 8, 9, 10, 11, 11];
/// The log-odds were the log speed-up times a slope. This is the logarithm of the slope that the intervals alone now give.
const SLOPE_OF_INTERVALS: [(Launches, f64); 2] = [(Launches::Guessed, 0.1), (Launches::True, 1.1)];

/// The checksum covers these very fields, in this order.
#[derive(Serialize, Deserialize)]
pub struct Layout {
    vocabulary: Vec<String>,
    token_width: usize,
    encoder: EncoderShape,
    mapping: Vec<(HeadLayout, Calibration, usize)>,
    coarsening: Vec<HeadLayout>,
}

#[derive(Serialize, Deserialize)]
struct HeadLayout {
    platforms: Vec<Platform>,
    scaler: Scaler,
    ensemble: EnsembleShape,
    rare_features: Vec<String>,
    reach: Vec<f32>,
    known_reach: Vec<f32>,
}

#[derive(Serialize, Deserialize)]
struct Platform {
    name: String,
    cpu: String,
    target: String,
    warp_width: u32,
}

impl Layout {
    /// Gives the current layout and its numbers.
    pub fn migrate(self, old: &[f32]) -> Result<(layout::Layout, Vec<f32>), String> {
        let of_mapping = self.mapping.iter().map(|(head, _, seen)| head.ensemble.weights().saturating_add(*seen));
        let of_coarsening = self.coarsening.iter().map(|head| head.ensemble.weights());
        let of_heads = of_mapping.chain(of_coarsening).fold(0, usize::saturating_add);
        let (shared, mut rest) = old.split_at(old.len().checked_sub(of_heads).ok_or_else(misfit)?);

        let mut numbers = shared.to_vec();
        let mut mapping = Vec::new();
        for (head, calibration, seen) in &self.mapping {
            if [head.ensemble.outputs, head.reach.len(), head.known_reach.len()] != [OLD_TERMS; 3] {
                return Err(misfit());
            }
            let mut take = |count: usize| rest.split_off(..count).ok_or_else(misfit);
            let hidden = take(head.ensemble.weights() - head.ensemble.output_weights())?;
            let outputs = take(head.ensemble.output_weights())?;
            let vectors = take(*seen)?;
            for (launches, slope) in SLOPE_OF_INTERVALS {
                numbers.extend(hidden);
                numbers.extend(with_new_terms(outputs));
                numbers.extend(vectors);
                let mut head = head.migrate(if launches == Launches::True { &head.known_reach } else { &head.reach });
                head.reach = with_new_terms(&head.reach).collect();
                head.ensemble.outputs = TERMS;
                let mut calibration = calibration.clone();
                calibration.weights[0] -= slope;
                mapping.push(MappingLayout { head, launches, spread: Spread::default(), calibration, seen: *seen });
            }
        }
        numbers.extend(rest);
        let blend = Blend { estimate: 0.0, head: 1.0 };
        let whole = |head: &HeadLayout| CoarseningLayout { head: head.migrate(&head.reach), blend };
        let coarsening = self.coarsening.iter().map(whole).collect();
        let Layout { vocabulary, token_width, encoder, .. } = self;
        Ok((layout::Layout { vocabulary, token_width, encoder, time: Vec::new(), mapping, coarsening }, numbers))
    }
}

impl HeadLayout {
    fn migrate(&self, reach: &[f32]) -> heads::HeadLayout {
        let platforms = self.platforms.iter().map(|old| LearnedPlatform {
            name: old.name.clone(),
            cpu: old.cpu.clone(),
            target: old.target.clone(),
            warp_width: old.warp_width,
            driver: None,
        });
        heads::HeadLayout {
            platforms: platforms.collect(),
            scaler: self.scaler.clone(),
            ensemble: self.ensemble,
            rare_features: self.rare_features.clone(),
            reach: reach.to_vec(),
        }
    }
}

/// `rows` has a value for each old term in each row.
fn with_new_terms(rows: &[f32]) -> impl Iterator<Item = f32> {
    rows.chunks_exact(OLD_TERMS).flat_map(|row| OLD_TERM_OF.map(|old| row[old]))
}
