//! Summaries of what buffers hold when a kernel starts. The recorder knows no types, so it tries each width of integer.

use std::sync::atomic::{AtomicUsize, Ordering};

use crate::api::{Handle, SUCCESS, WaitList, driver};
use crate::commands::CommandId;
use crate::json::Object;
use crate::pending::Event;
use crate::with_recorder;

/// Of a larger buffer, only the start is read.
const MOST_BYTES: usize = 16 << 20;
/// For all the copies that wait to be summarised.
const MOST_HELD_BYTES: usize = 256 << 20;
/// A summary of a shorter buffer would be little else than its contents.
const LEAST_WORDS: usize = 64;
const MOST_SORTED_WORDS: usize = 4096;
const QUANTILES: usize = 32;

static HELD_BYTES: AtomicUsize = AtomicUsize::new(0);

/// A copy of a buffer, which the driver fills in its own time.
pub struct Snapshot {
    /// This is never freed before the driver has finished with it.
    bytes: &'static mut [u8],
    argument: usize,
    /// How many launches of the kernel it stands for.
    weight: u64,
    pub command: Option<CommandId>,
}

impl Snapshot {
    /// Asks for the buffer as the next command on the queue will find it. Waiting for it here might never end.
    pub unsafe fn start(
        queue: Handle,
        waits: WaitList,
        (argument, buffer, buffer_bytes): (usize, Handle, usize),
        weight: u64,
    ) -> Option<(Snapshot, Event)> {
        let length = buffer_bytes.min(MOST_BYTES);
        if length < LEAST_WORDS || HELD_BYTES.load(Ordering::Relaxed) + length > MOST_HELD_BYTES {
            return None;
        }
        HELD_BYTES.fetch_add(length, Ordering::Relaxed);
        let snapshot = Snapshot { bytes: vec![0; length].leak(), argument, weight, command: None };
        let mut event = Event::new(std::ptr::null_mut(), true);
        let target = snapshot.bytes.as_mut_ptr().cast();
        if driver::clEnqueueReadBuffer(queue, buffer, 0, 0, length, target, waits.0, waits.1, event.place()) != SUCCESS
        {
            snapshot.finish(false);
            return None;
        }
        Some((snapshot, event))
    }

    pub fn finish(self, is_filled: bool) {
        let bytes = unsafe { Box::from_raw(self.bytes) };
        HELD_BYTES.fetch_sub(bytes.len(), Ordering::Relaxed);
        let Some(command) = self.command.filter(|_| is_filled) else { return };
        let widths = [summarise::<1>(&bytes), summarise::<2>(&bytes), summarise::<4>(&bytes), summarise::<8>(&bytes)];
        let widths: Vec<Object> = widths.into_iter().flatten().collect();
        let line = Object::new().with("command", command).with("argument", self.argument).with("weight", self.weight);
        let line = line.with("widths", &widths[..]);
        with_recorder(|recorder| recorder.journal.append("data", line.members()));
    }
}

fn summarise<const WIDTH: usize>(bytes: &[u8]) -> Option<Object> {
    let words = bytes.as_chunks::<WIDTH>().0;
    if words.len() < LEAST_WORDS {
        return None;
    }
    let values = || words.iter().map(signed);
    let nonzero = values().filter(|&value| value != 0).count();
    let mean = values().map(i128::from).sum::<i128>() as f64 / words.len() as f64;
    let rise = signed(&words[words.len() - 1]) as f64 - signed(&words[0]) as f64;
    let step = values().is_sorted().then(|| rise / (words.len() - 1) as f64);

    // An odd stride meets every lane of a vector.
    let stride = (nonzero / MOST_SORTED_WORDS) | 1;
    let mut sample: Vec<i64> = values().filter(|&value| value != 0).step_by(stride).collect();
    sample.sort_unstable();
    let middle_of = |part: usize| sample.get((2 * part + 1) * sample.len() / (2 * QUANTILES)).copied();
    let quantiles: Vec<i64> = (0..QUANTILES).filter_map(middle_of).collect();

    let summary = Object::new().with("bytes", WIDTH).with("zeros", 1.0 - nonzero as f64 / words.len() as f64);
    Some(summary.with("mean", mean).with_any("step", step).with("quantiles", &quantiles[..]))
}

fn signed<const WIDTH: usize>(word: &[u8; WIDTH]) -> i64 {
    let mut wide = [0; 8];
    wide[8 - WIDTH..].copy_from_slice(word);
    i64::from_le_bytes(wide) >> (64 - 8 * WIDTH)
}
