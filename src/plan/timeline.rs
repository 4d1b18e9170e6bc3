//! When a device or a link is idle.

/// Past this many gaps that are too short, the end is taken. It keeps a long schedule linear.
const MAX_GAPS_TRIED: usize = 512;

#[derive(Clone, Default)]
pub struct Timeline {
    /// In order. Those too short for any task are forgotten.
    gaps: Vec<(f64, f64)>,
    end: f64,
}

impl Timeline {
    pub fn clear(&mut self) {
        self.gaps.clear();
        self.end = 0.0;
    }

    /// The earliest start from `ready` on. Each gap that is tried adds to `work`.
    pub fn earliest(&self, ready: f64, seconds: f64, work: &mut u64) -> f64 {
        if ready >= self.end {
            return ready;
        }
        let later = &self.gaps[self.gaps.partition_point(|gap| gap.1 < ready + seconds)..];
        let fits = |gap: &&(f64, f64)| {
            *work += 1;
            gap.0.max(ready) + seconds <= gap.1
        };
        later.iter().take(MAX_GAPS_TRIED).find(fits).map_or(self.end, |gap| gap.0.max(ready))
    }

    /// How much of this span is taken. Each gap that is looked at adds to `work`.
    pub fn busy_seconds(&self, from: f64, to: f64, work: &mut u64) -> f64 {
        let to = to.min(self.end);
        let later = &self.gaps[self.gaps.partition_point(|gap| gap.1 <= from)..];
        let mut busy = to - from;
        for gap in later.iter().take(MAX_GAPS_TRIED).take_while(|gap| gap.0 < to) {
            busy -= gap.1.min(to) - gap.0.max(from);
            *work += 1;
        }
        *work += 1;
        busy.max(0.0)
    }

    /// `start` comes from [`Timeline::earliest`].
    pub fn reserve(&mut self, start: f64, finish: f64, shortest: f64) {
        let is_of_use = |gap: &(f64, f64)| gap.0 + shortest <= gap.1;
        if start >= self.end {
            self.gaps.extend(Some((self.end, start)).filter(is_of_use));
            self.end = finish;
        } else {
            let index = self.gaps.partition_point(|gap| gap.0 <= start) - 1;
            let (from, to) = self.gaps[index];
            self.gaps.splice(index..=index, [(from, start), (finish, to)].into_iter().filter(is_of_use));
        }
    }
}
