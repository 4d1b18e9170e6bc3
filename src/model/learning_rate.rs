//! The schedule that every fit of a network follows.

/// The share of the learning rate at a step: a short rise, and then half a cosine.
pub fn schedule(step: usize, steps: usize) -> f64 {
    let done = (step as f64 + 0.5) / steps as f64;
    (done / 0.05).min(1.0) * (1.0 + (done * std::f64::consts::PI).cos()) / 2.0
}
