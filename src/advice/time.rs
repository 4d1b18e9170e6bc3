//! The predicted time of a launch on each device. Every decision compares these.

use super::{Assessment, CountedVariant, Mapping, Setting};
use crate::analysis::Build;
use crate::hardware::{Copies, Device, DeviceKind};
use crate::model::comparison::Comparison;
use crate::model::features::MAPPING;
use crate::model::heads::{Launches, MappingInput};
use crate::model::time_head::{Forecast, TimeInput};

/// In seconds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PredictedTime {
    /// From enqueueing to finishing, with the data in place.
    pub seconds: f64,
    /// Four of five real times lie between these.
    pub low: f64,
    pub high: f64,
    /// The part of `seconds` that starting takes.
    pub launch: f64,
    /// Moving the data there and back, which comes on top.
    pub copies: f64,
}

/// A device that is missing, or that cannot run the launch, has no time.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Times {
    pub cpu: Option<PredictedTime>,
    pub gpu: Option<PredictedTime>,
}

impl PredictedTime {
    fn new(forecast: &Forecast) -> PredictedTime {
        let parts = forecast.parts;
        let [low, high] = forecast.interval();
        PredictedTime { seconds: parts.with_data_in_place(), low, high, launch: parts.launch(), copies: parts.copies() }
    }

    pub fn with_copies(&self) -> f64 {
        self.seconds + self.copies
    }
}

impl Times {
    pub fn on(&self, kind: DeviceKind) -> Option<PredictedTime> {
        match kind {
            DeviceKind::Cpu => self.cpu,
            DeviceKind::Gpu => self.gpu,
        }
    }
}

impl Setting<'_> {
    /// `workload` has been through [`Assessment::on_each_device`].
    pub(crate) fn times(&self, workload: &Assessment) -> Times {
        self.compare(workload).0
    }

    /// The times, and the choice of device that follows from them.
    pub(crate) fn compare(&self, workload: &Assessment) -> (Times, Mapping) {
        let (times, mut mapping) = self.forecast_both(workload);
        let estimated = workload.estimate.with_copies();
        let correction =
            |time: Option<PredictedTime>, estimated| time.map_or(f64::INFINITY, |time| time.with_copies() / estimated);
        mapping.corrections = [correction(times.cpu, estimated[0]), correction(times.gpu, estimated[1])];
        (times, mapping)
    }

    fn forecast_both(&self, workload: &Assessment) -> (Times, Mapping) {
        let Setting { model, kernel, platform } = *self;
        let forecast = |device| self.forecast(device, &workload.time_input(&kernel.summary, device));
        let on_cpu = forecast(&platform.cpu);
        let Some(gpu) = &platform.gpu else {
            let cpu = workload.ruled_out.cpu.is_none().then(|| PredictedTime::new(&on_cpu));
            return (Times { cpu, gpu: None }, Mapping::forced(workload.ruled_out, platform));
        };

        let shared = Comparison::new([on_cpu, forecast(gpu)]);
        let launches = if workload.launch.is_inferred { Launches::Guessed } else { Launches::True };
        let (mapping, comparison) = match model.mapping_for(platform, launches) {
            Some(head) => {
                let input = MappingInput { features: workload.situation(&kernel.summary).features(MAPPING), shared };
                let single = model.mapping_for(platform, Launches::Single).filter(|_| launches == Launches::True);
                Mapping::learned(head, single, &kernel.embedding.vector, &input, &kernel.summary)
            }
            None => (Mapping::new(&shared, model.is_tuned_to(platform).then(|| platform.name.clone())), shared),
        };
        let [cpu, gpu] = comparison.forecasts.each_ref().map(PredictedTime::new);
        let ruled_out = workload.ruled_out;
        let times = Times { cpu: ruled_out.cpu.is_none().then_some(cpu), gpu: ruled_out.gpu.is_none().then_some(gpu) };
        (times, if ruled_out.is_empty() { mapping } else { Mapping::forced(ruled_out, platform) })
    }

    /// The same launch with resident data on a device outside the platform, which may have its own form of the kernel.
    pub(crate) fn seconds_on(&self, device: &Device, workload: &Assessment, own: Option<CountedVariant>) -> f64 {
        let counted = own.unwrap_or_else(|| CountedVariant {
            variant: None,
            summary: &self.kernel.summary,
            launch: workload.launch.clone(),
            counts: workload.counts.clone(),
        });
        self.forecast(device, &counted.time_input(device, &counted.time_on(device))).parts.total()
    }

    /// What the copies of such a launch take beside the estimate's, on the CPU and on the GPU.
    /// There is nothing unless the platform's own measurements correct its links.
    pub(crate) fn copy_factors(&self, workload: &Assessment) -> Option<[Copies; 2]> {
        let (head, platform) = self.model.mapping_for(self.platform, Launches::Single)?;
        let features = workload.situation(&self.kernel.summary).features(MAPPING);
        Some(head.copy_factors(&self.kernel.embedding.vector, &features, platform))
    }

    fn forecast(&self, device: &Device, input: &TimeInput) -> Forecast {
        let embedding = match self.kernel.build_on(device) {
            Build::Different(variant) => &variant.embedding,
            _ => &self.kernel.embedding,
        };
        self.model.time.forecast(device, embedding, input)
    }
}
