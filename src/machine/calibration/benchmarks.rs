//! A device's profile from micro-benchmarks.

use indicatif::ProgressBar;

use super::fit::fit_link;
use super::typical::reported_profile;
use crate::hardware::{Costs, Device, DeviceKind, Link, LinkKind, Segment};
use crate::machine::probe::{Argument, Collective, DeviceInfo, Element, Fill, Probe, ProbeError, Run, Timing, Variant};

/// How many steps the progress bar makes for one device.
pub const STEPS: u64 = 12;
const SOURCE: &str = include_str!("micro.cl");
const MULTIPLY_ADD: &str = "mad(b,a,b)";

pub struct Benchmarks<'a> {
    pub probe: &'a mut Probe,
    pub info: &'a DeviceInfo,
    /// Fewer and shorter runs, for a rough profile in a few seconds.
    pub quick: bool,
    pub progress: &'a ProgressBar,
}

/// One micro-benchmark.
#[derive(Clone, Copy)]
struct Micro<'a> {
    kernel: &'a str,
    element: Element,
    ty: &'a str,
    lanes: u64,
    step: &'a str,
    items: u64,
    /// The size of its input, a power of two.
    input_bytes: Option<u64>,
}

impl Benchmarks<'_> {
    pub fn device(&mut self) -> Result<Device, ProbeError> {
        let info = self.info;
        let mut device = reported_profile(info);
        let items = u64::from(info.compute_units) * if info.kind == DeviceKind::Cpu { 1024 } else { 8192 };
        let chain = Micro {
            kernel: "chain",
            element: Element::Float,
            ty: "float",
            lanes: 1,
            step: MULTIPLY_ADD,
            items,
            input_bytes: None,
        };
        let integers = Micro { element: Element::Integer(4), ty: "uint", step: "b*a+b", ..chain };
        if info.kind == DeviceKind::Cpu {
            // A driver reports the nominal clock. Each of these two operations takes one cycle.
            device.clock_hz = 64.0 * self.rounds_a_second("clock", Micro { step: "(b^7)+a", items: 1, ..integers })?;
            let alone = Micro { items: 1, ..integers };
            let mut cycles = |micro: Micro, each: f64| Ok::<_, ProbeError>(device.clock_hz / self.rate(micro)? / each);
            device.costs = Some(Costs {
                instruction: cycles(Micro { kernel: "mixed", ..alone }, 39.0)?,
                math: cycles(Micro { kernel: "calls", items: 1, ..chain }, 2.0)?,
                atomic: cycles(Micro { kernel: "counters", ..alone }, 1.0)?,
            });
        }

        let rates = &mut device.rates;
        rates.single = 64.0 * self.best_width("single precision", chain)?;
        rates.integer = 64.0 * self.best_width("integers", integers)?;
        let double = Micro { element: Element::Double, ty: "double", ..chain };
        rates.double = if info.has("cl_khr_fp64") {
            64.0 * self.best_width("double precision", double)?
        } else {
            rates.single / 64.0
        };
        let half = Micro { element: Element::Half, ty: "half", step: "b*a+b", ..chain };
        rates.half =
            if info.has("cl_khr_fp16") { 64.0 * self.best_width("half precision", half)? } else { rates.single };
        let special = if info.kind == DeviceKind::Cpu { "b/a" } else { "native_rsqrt(b)" };
        rates.special = 32.0 * self.best_width("division", Micro { step: special, ..chain })?;

        let memory = &mut device.memory;
        let most = (info.most_buffer_bytes / 2).min(if self.quick { 32 << 20 } else { 512 << 20 });
        let (large, cached) = (1 << most.ilog2(), 1 << (memory.cache_bytes / 4).clamp(1 << 18, most).ilog2());
        memory.bandwidth = self.bandwidth("memory", chain, large, 4 * large)?;
        memory.cache_bandwidth = self.bandwidth("cache", chain, cached, large)?.max(memory.bandwidth);
        memory.local_bandwidth = 64.0 * self.best_width("local memory", Micro { kernel: "on_chip", ..chain })?;
        let chase = Micro { kernel: "chase", items: 1, input_bytes: Some(large), ..integers };
        memory.latency_seconds = 1.0 / self.rounds_a_second("latency", chase)?;
        device.launch_seconds = self.run(Micro { items: 1, ..chain }, 0)?.launched;

        self.announce("copies");
        device.link = Some(Link {
            kind: if info.kind == DeviceKind::Cpu { LinkKind::Copy } else { LinkKind::Bus },
            to_device: self.link(Collective::Broadcast, large)?,
            from_device: self.link(Collective::Gather, large)?,
        });
        Ok(device)
    }

    fn announce(&self, stage: &str) {
        self.progress.set_message(format!("{}: {stage}", self.info.name));
        self.progress.inc(1);
    }

    fn widths(&self) -> &'static [u64] {
        match (self.quick, self.info.kind) {
            (true, _) => &[4],
            (false, DeviceKind::Cpu) => &[8, 16],
            (false, DeviceKind::Gpu) => &[1, 2, 4],
        }
    }

    /// The highest rate of rounds in all lanes, over the vector widths.
    fn best_width(&mut self, stage: &str, micro: Micro) -> Result<f64, ProbeError> {
        self.announce(stage);
        self.widths()
            .iter()
            .try_fold(0.0, |best: f64, &lanes| Ok(best.max(lanes as f64 * self.rate(Micro { lanes, ..micro })?)))
    }

    fn rounds_a_second(&mut self, stage: &str, micro: Micro) -> Result<f64, ProbeError> {
        self.announce(stage);
        self.rate(micro)
    }

    /// Rounds a second over all work-items, with enough of them that the launch does not matter.
    fn rate(&mut self, micro: Micro) -> Result<f64, ProbeError> {
        let (wanted, mut rounds, mut items) = (if self.quick { 2e-3 } else { 2e-2 }, 128 / micro.lanes, micro.items);
        loop {
            let seconds = self.run(Micro { items, ..micro }, rounds as i32)?.kernel;
            if seconds > wanted / 2.0 || rounds.max(items) >= 1 << 24 {
                return Ok(rounds as f64 * items as f64 / seconds);
            }
            // A rate is that of many short work-items, as in real kernels. A latency is that of one long one.
            *if micro.items > 1 { &mut items } else { &mut rounds } *= (wanted / seconds).min(64.0).ceil() as u64;
        }
    }

    /// Reads `total` bytes from a buffer of `bytes`.
    fn bandwidth(&mut self, stage: &str, base: Micro, bytes: u64, total: u64) -> Result<f64, ProbeError> {
        self.announce(stage);
        let widths = if self.quick { self.widths() } else { &[1, 4, 8, 16] };
        widths.iter().try_fold(0.0, |best: f64, &lanes| {
            let micro =
                Micro { kernel: "stream", lanes, items: total / (64 * lanes), input_bytes: Some(bytes), ..base };
            Ok(best.max(total as f64 / self.run(micro, 0)?.kernel))
        })
    }

    fn link(&mut self, direction: Collective, most: u64) -> Result<Vec<Segment>, ProbeError> {
        let sizes = (6..=most.ilog2().min(27)).step_by(if self.quick { 3 } else { 1 }).map(|power| 1 << power);
        let points = sizes.map(|bytes| Ok((bytes, self.probe.copy(&[self.info.index], direction, bytes)?)));
        Ok(fit_link(&points.collect::<Result<Vec<_>, ProbeError>>()?))
    }

    fn run(&mut self, micro: Micro, rounds: i32) -> Result<Timing, ProbeError> {
        let value_bytes = micro.element.bytes() as u64 * micro.lanes;
        let values = micro.input_bytes.map_or(1 << 14, |bytes| bytes / value_bytes);
        let memory = |name: &str, bytes, written: bool| Argument::Memory {
            name: name.into(),
            bytes,
            element: micro.element,
            fill: Fill::Random(values),
            read: !written,
            written,
            image: None,
        };
        let scalars = [rounds, values as i32 - 1].map(|value| Argument::Value(value.to_le_bytes().into()));
        let input = micro.input_bytes.map(|bytes| memory("in", bytes, false));
        let lanes = if micro.lanes > 1 { micro.lanes.to_string() } else { String::new() };
        let variant = Variant {
            source: format!("#define T {}{lanes}\n#define STEP(a, b) {}\n{SOURCE}", micro.ty, micro.step),
            options: "-cl-mad-enable".into(),
            kernel: micro.kernel.into(),
            global: vec![micro.items],
            local: vec![micro.items.min(1 << self.info.most_group_items.clamp(1, 256).ilog2())],
        };
        let arguments = [memory("out", (value_bytes << 14).max(4 * values.min(micro.items)), true)]
            .into_iter()
            .chain(scalars)
            .chain(input)
            .collect();
        self.probe.run(&Run {
            device: self.info.index,
            variant,
            reference: None,
            in_any_order: false,
            arguments,
            seed: 1,
            most_seconds: if self.quick { 0.02 } else { 0.3 },
        })
    }
}
