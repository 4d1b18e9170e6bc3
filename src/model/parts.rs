//! A device's time as a sum of parts. What the model learns is a factor for each.

use crate::hardware::{Copies, DeviceTime};

/// In seconds: the launch, the kernel's four parts, starting the copies, and moving their bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Parts(pub [f64; Parts::COUNT]);

impl Parts {
    pub const COUNT: usize = 7;
    /// Compute, streamed memory, scattered memory and latency.
    pub const KERNEL: std::ops::Range<usize> = 1..5;
    pub const COPIES: std::ops::Range<usize> = 5..7;

    pub fn new(time: &DeviceTime, copies: Copies) -> Parts {
        // The four overlap, so the longest has more say in the kernel's time than its length alone would give it.
        let longest = time.compute.max(time.memory).max(time.latency).max(f64::MIN_POSITIVE);
        let [compute, memory, latency] = [time.compute, time.memory, time.latency].map(|part| (part / longest).powi(2));
        let waiting = (latency - compute).max(0.0);
        let scattered = memory * (time.scattered / time.memory.max(f64::MIN_POSITIVE)).min(1.0);
        let shares = [compute.max(1e-6), memory - scattered, scattered, waiting];
        let whole: f64 = shares.iter().sum();
        let [compute, streamed, scattered, waiting] = shares.map(|share| time.kernel() * share / whole);
        Parts([time.launch, compute, streamed, scattered, waiting, copies.starting, copies.moving])
    }

    pub fn launch(&self) -> f64 {
        self.0[0]
    }

    pub fn kernel(&self) -> f64 {
        self.0[Parts::KERNEL].iter().sum()
    }

    pub fn with_data_in_place(&self) -> f64 {
        self.launch() + self.kernel()
    }

    pub fn copies(&self) -> f64 {
        self.0[Parts::COPIES].iter().sum()
    }

    pub fn total(&self) -> f64 {
        self.0.iter().sum()
    }

    pub fn scaled(self, factor: f64) -> Parts {
        Parts(self.0.map(|part| part * factor))
    }

    /// Each part goes this share of the way to that of `other`, on a logarithmic scale.
    pub fn toward(self, other: Parts, share: f64) -> Parts {
        Parts(std::array::from_fn(|part| self.0[part].powf(1.0 - share) * other.0[part].powf(share)))
    }

    /// Multiplies each part from the `first` on by its factor, which is given as a natural logarithm.
    pub fn corrected(mut self, first: usize, log_factors: &[f64]) -> Parts {
        for (part, log_factor) in self.0[first..].iter_mut().zip(log_factors) {
            *part *= log_factor.exp();
        }
        self
    }
}

impl std::iter::Sum for Parts {
    fn sum<Each: Iterator<Item = Parts>>(each: Each) -> Parts {
        each.fold(Parts::default(), |sum, parts| Parts(std::array::from_fn(|index| sum.0[index] + parts.0[index])))
    }
}
