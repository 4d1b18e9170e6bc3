//! Runs one kernel of `micro.cl`, for long enough that its launch does not matter.

use crate::machine::probe::{Argument, DeviceInfo, Element, Fill, Probe, ProbeError, Run, Timing, Variant};

const SOURCE: &str = include_str!("micro.cl");
const MOST_GROUP_ITEMS: u64 = 256;
/// Work-items share this many values of the output.
const OUTPUT_VALUES: u64 = 1 << 14;
/// Each work-item of the kernel `stream` reads this many values.
const STREAM_VALUES: u64 = 16;
/// Rounds or work-items stop growing when they have passed this.
const MOST_COUNT: u64 = 1 << 24;

/// One micro-benchmark.
#[derive(Clone, Copy)]
pub struct Micro<'a> {
    pub kernel: &'a str,
    pub element: Element,
    pub ty: &'a str,
    pub lanes: u64,
    pub step: &'a str,
    /// The fewest work-items to run it with.
    pub items: u64,
    /// The size of its input of floats, a power of two.
    pub input_bytes: Option<u64>,
}

pub struct Runner<'a> {
    pub probe: &'a mut Probe,
    pub info: &'a DeviceInfo,
    pub quick: bool,
}

impl Micro<'_> {
    pub const FLOATS: Micro<'static> = Micro {
        kernel: "chain",
        element: Element::Float,
        ty: "float",
        lanes: 1,
        step: "mad(b,a,b)",
        items: 1,
        input_bytes: None,
    };
    pub const INTEGERS: Micro<'static> =
        Micro { element: Element::Integer(4), ty: "uint", step: "b*a+b", ..Micro::FLOATS };

    fn value_bytes(&self) -> u64 {
        self.element.bytes() as u64 * self.lanes
    }

    fn variant(&self, group_items: u64) -> Variant {
        let lanes = if self.lanes > 1 { self.lanes.to_string() } else { String::new() };
        Variant {
            source: format!("#define T {}{lanes}\n#define STEP(a, b) {}\n{SOURCE}", self.ty, self.step),
            options: "-cl-mad-enable".into(),
            kernel: self.kernel.into(),
            global: vec![self.items],
            local: vec![group_items.min(self.items)],
        }
    }

    fn arguments(&self, count: u64) -> Vec<Argument> {
        let memory = |name: &str, bytes, written: bool| Argument::Memory {
            name: name.into(),
            bytes,
            element: self.element,
            fill: Fill::Random(OUTPUT_VALUES),
            read: !written,
            written,
            image: None,
        };
        let indexed_values = self.input_bytes.map_or(OUTPUT_VALUES, |bytes| bytes / self.value_bytes());
        let mut arguments = vec![memory("out", OUTPUT_VALUES * self.value_bytes(), true)];
        for scalar in [count, indexed_values - 1] {
            arguments.push(Argument::Value((scalar as i32).to_le_bytes().into()));
        }
        arguments.extend(self.input_bytes.map(|bytes| memory("in", bytes, false)));
        arguments
    }
}

impl Runner<'_> {
    /// The rounds are summed over all work-items.
    pub fn rounds_a_second(&mut self, mut micro: Micro) -> Result<f64, ProbeError> {
        let group_items = self.group_items(micro)?;
        let mut rounds = 128 / micro.lanes;
        loop {
            let seconds = self.run(micro, group_items, rounds)?.kernel;
            // A rate is that of many short work-items, as in real kernels. A latency is that of one long one.
            match self.growth(seconds, rounds.max(micro.items)) {
                Some(factor) if micro.items > 1 => micro.items *= factor,
                Some(factor) => rounds *= factor,
                None => return Ok(rounds as f64 * micro.items as f64 / seconds),
            }
        }
    }

    /// The bandwidth of reading the first `bytes` of the input again and again.
    pub fn bandwidth(&mut self, mut stream: Micro, bytes: u64) -> Result<f64, ProbeError> {
        let group_items = self.group_items(stream)?;
        let item_bytes = STREAM_VALUES * stream.value_bytes();
        let blocks = (bytes / (group_items * item_bytes)).max(1);
        stream.items = blocks * group_items;
        loop {
            let seconds = self.run(stream, group_items, blocks)?.kernel;
            match self.growth(seconds, stream.items) {
                Some(factor) => stream.items *= factor,
                None => return Ok((stream.items * item_bytes) as f64 / seconds),
            }
        }
    }

    /// The time from enqueueing a kernel that does nothing to its end.
    pub fn launch_seconds(&mut self) -> Result<f64, ProbeError> {
        Ok(self.run(Micro::FLOATS, 1, 0)?.launched)
    }

    /// A power of two that the driver allows this kernel.
    fn group_items(&mut self, micro: Micro) -> Result<u64, ProbeError> {
        let allowed = self.probe.most_group_items(self.info.index, &micro.variant(1))?;
        Ok(1 << allowed.clamp(1, MOST_GROUP_ITEMS).ilog2())
    }

    /// How many times as much work the next run needs, unless this one had enough.
    fn growth(&self, seconds: f64, count: u64) -> Option<u64> {
        let wanted_seconds = if self.quick { 2e-3 } else { 2e-2 };
        let is_enough = seconds > wanted_seconds / 2.0 || count >= MOST_COUNT;
        // Some drivers count work-items in 32 bits.
        let most_growth = (16 * MOST_COUNT / count).min(64);
        (!is_enough).then(|| ((wanted_seconds / seconds).ceil() as u64).min(most_growth))
    }

    fn run(&mut self, micro: Micro, group_items: u64, count: u64) -> Result<Timing, ProbeError> {
        self.probe.run(&Run {
            device: self.info.index,
            variant: micro.variant(group_items),
            reference: None,
            in_any_order: false,
            arguments: micro.arguments(count),
            seed: 1,
            most_seconds: if self.quick { 0.02 } else { 0.3 },
        })
    }
}
