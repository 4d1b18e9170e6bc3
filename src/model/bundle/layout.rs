//! What a bundle's numbers are: the sizes of each network, and the order of their weights.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{MANIFEST, Provenance, WEIGHTS};
use crate::model::comparison::Calibration;
use crate::model::encoder::{Encoder, EncoderShape};
use crate::model::ensemble::{Ensemble, EnsembleShape};
use crate::model::features::{COARSENING, MAPPING, Scaler};
use crate::model::heads::{Blend, CoarseningHead, Head, HeadLayout, Launches, MappingHead, TERMS};
use crate::model::interval::Spread;
use crate::model::time_features::TIME;
use crate::model::time_head::{KERNEL_PARTS, TimeHead, TimeHeads, TimeLayout};
use crate::model::weights::{Weights, to_vec, values};
use crate::model::word2vec::Vocabulary;
use crate::model::{FACTORS, Model};

/// The weights are in the order of these fields.
#[derive(Serialize, Deserialize)]
pub struct Layout {
    pub vocabulary: Vec<String>,
    pub token_width: usize,
    pub encoder: EncoderShape,
    pub time: Vec<TimeLayout>,
    pub mapping: Vec<MappingLayout>,
    pub coarsening: Vec<CoarseningLayout>,
}

#[derive(Serialize, Deserialize)]
pub struct CoarseningLayout {
    pub head: HeadLayout,
    pub blend: Blend,
}

#[derive(Serialize, Deserialize)]
pub struct MappingLayout {
    pub head: HeadLayout,
    pub launches: Launches,
    pub spread: Spread,
    pub calibration: Calibration,
    /// The number of values in the vectors that it has seen, which follow its weights.
    pub seen: usize,
}

impl Layout {
    pub fn of_model(model: &Model) -> (Layout, Vec<f32>) {
        let mut numbers = model.vocabulary.vectors.clone();
        numbers.extend(values(&model.encoder));
        let mut layout = Layout {
            vocabulary: model.vocabulary.tokens.clone(),
            token_width: model.vocabulary.width(),
            encoder: model.encoder.shape().clone(),
            time: Vec::new(),
            mapping: Vec::new(),
            coarsening: Vec::new(),
        };
        for head in &model.time.0 {
            numbers.extend(values(&head.ensemble));
            layout.time.push(head.layout.clone());
        }
        for MappingHead { head, launches, spread, calibration, seen } in &model.mapping {
            numbers.extend(values(&head.ensemble));
            numbers.extend(seen);
            layout.mapping.push(MappingLayout {
                head: head.layout.clone(),
                launches: *launches,
                spread: *spread,
                calibration: calibration.clone(),
                seen: seen.len(),
            });
        }
        for CoarseningHead { head, blend } in &model.coarsening {
            numbers.extend(values(&head.ensemble));
            layout.coarsening.push(CoarseningLayout { head: head.layout.clone(), blend: *blend });
        }
        (layout, numbers)
    }

    pub fn into_model(self, numbers: &[f32], provenance: Provenance, version: String) -> Result<Model, String> {
        self.check()?;
        let token_values = self.vocabulary.len().saturating_mul(self.token_width);
        let (vectors, rest) = numbers.split_at_checked(token_values).ok_or_else(misfit)?;
        let vocabulary = Arc::new(Vocabulary::new(self.vocabulary, vectors.to_vec()));
        let rest = &mut Weights::Stored(Some(rest));
        let encoder = Encoder::new(&self.encoder, &vocabulary, rest);

        let mut time = TimeHeads::default();
        for layout in self.time {
            time.0.push(TimeHead { ensemble: Ensemble::new(layout.ensemble, rest), layout });
        }
        let mut mapping = Vec::new();
        for MappingLayout { head: layout, launches, spread, calibration, seen } in self.mapping {
            let head = Head { ensemble: Ensemble::new(layout.ensemble, rest), layout };
            let seen = to_vec(rest.take([seen], 0.0, 0.0).val());
            mapping.push(MappingHead { head, launches, spread, calibration, seen });
        }
        let mut coarsening = Vec::new();
        for CoarseningLayout { head: layout, blend } in self.coarsening {
            let head = Head { ensemble: Ensemble::new(layout.ensemble, rest), layout };
            coarsening.push(CoarseningHead { head, blend });
        }
        if !rest.is_used_up() || !numbers.iter().all(|number| number.is_finite()) {
            return Err(misfit());
        }
        Ok(Model { vocabulary, encoder, time, mapping, coarsening, provenance, version })
    }

    fn check(&self) -> Result<(), String> {
        self.encoder.check()?;
        let EncoderShape { output, width, .. } = self.encoder;
        let time_fits = |head: &TimeLayout| {
            let columns = output.saturating_add(width).saturating_add(TIME.len());
            fits(&head.scaler, head.ensemble, [columns, 1, KERNEL_PARTS])
        };
        let head_fits = |head: &HeadLayout, features: usize, outputs: usize| {
            let columns = output.saturating_add(features);
            head.reach.len() == outputs && fits(&head.scaler, head.ensemble, [columns, head.platforms.len(), outputs])
        };
        let is_sound = self.time.iter().all(time_fits)
            && self.mapping.iter().all(|mapping| head_fits(&mapping.head, MAPPING.len(), TERMS))
            && self.coarsening.iter().all(|layout| head_fits(&layout.head, COARSENING.len(), FACTORS.len() - 1))
            && self.vocabulary.len().min(self.token_width) > 0;
        is_sound.then_some(()).ok_or_else(|| format!("the sizes in {MANIFEST} do not fit each other"))
    }
}

pub fn misfit() -> String {
    format!("{WEIGHTS} does not fit the layout in {MANIFEST}")
}

fn fits(scaler: &Scaler, shape: EnsembleShape, [columns, platforms, outputs]: [usize; 3]) -> bool {
    [scaler.means.len(), scaler.scales.len(), shape.inputs.wrapping_sub(shape.platforms)] == [columns; 3]
        && (shape.platforms, shape.outputs) == (platforms, outputs)
        && shape.platforms.min(shape.members).min(shape.hidden) > 0
}
