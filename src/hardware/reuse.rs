//! What a cache saves. The addresses of a request form a lattice, which grows with each loop around it.
//!
//! Where the lattice grows less than the number of accesses does, data is used again. That reuse hits the cache if
//! all that is touched between the two uses fits in it.

use crate::workload::{Counts, Stride};

/// The most ways in which a stream goes on after its loops: through a group and through the groups, in three dimensions.
pub const LEVELS: usize = 6;
/// A lattice has no more dimensions than this. Further ones only multiply its size.
const MAX_DIMENSIONS: usize = 6;

/// The addresses of one request, as one cache sees them.
#[derive(Clone)]
pub struct Stream<'a> {
    /// Streams with the same key may touch the same bytes.
    pub key: Option<(usize, bool)>,
    pub origin: f64,
    /// What the work-items that share the cache touch at one moment.
    pub lattice: Lattice,
    /// The innermost loop around it, and its stride in that loop and in each around it.
    pub within: Option<usize>,
    pub loop_strides: &'a [f64],
    /// How it goes on from the work-items of one moment to the later ones, from the inside out.
    pub later: [Stride; LEVELS],
    /// How often the whole of `lattice` is touched.
    pub repeats: f64,
    /// The bytes that it asks the cache for.
    pub requested: f64,
    /// It touches no more than these bytes in the whole launch.
    pub extent: f64,
    /// Whether that extent is known, so that it tells where the strides fall short.
    pub fills_extent: bool,
    /// The room that a short run takes in the cache, since it shuts others out of its line or its set.
    pub least_room: f64,
}

/// The bytes that a stream takes from the level behind a cache.
#[derive(Clone, Copy, Default)]
pub struct Misses {
    /// Those that are touched for the first time.
    pub first: f64,
    /// Those that were in the cache before, and have been pushed out.
    pub again: f64,
}

/// A run of bytes, repeated at several strides.
#[derive(Clone, Copy)]
pub struct Lattice {
    /// The first has a stride of one byte. The others are longer than a sector, and sorted.
    dimensions: [Stride; MAX_DIMENSIONS],
    count: usize,
    sector: f64,
}

/// A stream part of the way out through its loops.
struct Growing<'a> {
    stream: Stream<'a>,
    /// The share of its lattice that no other stream has.
    novelty: f64,
    /// What it takes if all reuse so far hits.
    least: f64,
    again: f64,
}

/// `capacity` is in bytes. The result is in the order of the streams.
pub fn misses(streams: Vec<Stream>, counts: &Counts, capacity: f64) -> Vec<Misses> {
    let mut growing: Vec<Growing> = streams
        .into_iter()
        .map(|stream| Growing { novelty: 1.0, least: stream.requested, again: 0.0, stream })
        .collect();
    // The streams outside any loop, and then those that have reached each loop.
    let mut members: Vec<Vec<usize>> = vec![Vec::new(); counts.loops.len() + 1];
    for (index, growing) in growing.iter().enumerate() {
        members[growing.stream.within.map_or(0, |id| id + 1)].push(index);
    }
    // Inner loops have higher numbers.
    for (id, counted) in counts.loops.iter().enumerate().rev() {
        let mut inside = std::mem::take(&mut members[id + 1]);
        let missed = share(&mut growing, &mut inside, capacity);
        for &index in &inside {
            let stream = &mut growing[index].stream;
            let bytes = stream.loop_strides.split_off_first().map_or(0.0, |&bytes| bytes);
            growing[index].grow(Stride { bytes, count: counted.trips.max(1.0) }, missed);
        }
        members[counted.parent.map_or(0, |parent| parent + 1)].extend(inside);
    }
    for level in 0..LEVELS {
        if growing.iter().all(|growing| growing.stream.later[level].count <= 1.0) {
            continue;
        }
        let missed = share(&mut growing, &mut members[0], capacity);
        for growing in &mut growing {
            growing.grow(growing.stream.later[level], missed);
        }
    }
    share(&mut growing, &mut members[0], capacity);
    growing.iter().map(Growing::misses).collect()
}

/// The share of reuse that misses, where so many bytes are touched between two uses.
pub fn miss_rate(bytes: f64, capacity: f64) -> f64 {
    let crowding = (bytes / capacity).min(1e6).powi(4);
    crowding / (1.0 + crowding)
}

/// Takes out what the streams of one iteration have in common. Gives the miss rate of reuse from it to the next.
fn share(growing: &mut [Growing], members: &mut [usize], capacity: f64) -> f64 {
    members.sort_by(|&a, &b| {
        let [a, b] = [&growing[a].stream, &growing[b].stream];
        a.key.cmp(&b.key).then(a.origin.total_cmp(&b.origin))
    });
    for pair in members.windows(2) {
        let [before, next] = [&growing[pair[0]].stream, &growing[pair[1]].stream];
        if next.key.is_some() && next.key == before.key && next.later == before.later {
            // A stream that seldom runs leaves little for the other.
            let presence = (before.repeats / next.repeats).min(1.0);
            let overlap = presence * next.lattice.overlap(&before.lattice, next.origin - before.origin);
            growing[pair[1]].novelty = growing[pair[1]].novelty.min(1.0 - overlap);
        }
    }
    let touched = members.iter().map(|&index| growing[index].room()).sum();
    // Two uses within one iteration lie closer than those of two iterations.
    let missed_within = miss_rate(touched / 2.0, capacity);
    for &index in members.iter() {
        growing[index].settle(missed_within);
    }
    miss_rate(touched, capacity)
}

impl Growing<'_> {
    fn room(&self) -> f64 {
        let lattice = &self.stream.lattice;
        let padding = (self.stream.least_room / lattice.run_bytes()).max(1.0);
        (lattice.bytes() * padding).min(self.stream.extent.max(lattice.run_bytes()))
            * self.novelty
            * self.stream.repeats.min(1.0)
    }

    /// An address that jumps, as one made with a quotient does, reaches further than its strides say.
    fn misses(&self) -> Misses {
        let stream = &self.stream;
        let jumps = if stream.fills_extent { stream.extent / stream.lattice.reach() } else { 1.0 };
        let first = (self.least * if jumps > 1.5 { jumps } else { 1.0 }).min(stream.requested);
        Misses { first, again: self.again.min(stream.requested - first) }
    }

    fn grow(&mut self, stride: Stride, missed: f64) {
        if stride.count > 1.0 {
            self.stream.lattice.add(stride);
            self.stream.repeats /= stride.count;
            self.settle(missed);
        }
    }

    /// Of the reuse that the present lattice shows and the earlier ones did not, this share misses.
    fn settle(&mut self, missed: f64) {
        let stream = &self.stream;
        let bytes = stream.lattice.bytes();
        // One that runs in few iterations touches as many different bytes as it can.
        let touched = bytes.min(stream.extent) * stream.repeats.max(1.0);
        let least = (touched * self.novelty).min(self.least);
        self.again += (self.least - least) * missed;
        self.least = least;
    }
}

impl Lattice {
    pub fn run(bytes: f64, sector: f64) -> Lattice {
        Lattice { dimensions: [Stride { bytes: 1.0, count: bytes }; MAX_DIMENSIONS], count: 1, sector }
    }

    /// The bytes of the sectors that it covers.
    pub fn bytes(&self) -> f64 {
        let runs: f64 = self.dimensions[1..self.count].iter().map(|dimension| dimension.count).product();
        self.run_bytes() * runs
    }

    /// The bytes of the sectors that one run covers.
    pub fn run_bytes(&self) -> f64 {
        (self.dimensions[0].count / self.sector).ceil() * self.sector
    }

    /// The distance from its first byte to its last.
    fn reach(&self) -> f64 {
        let steps = self.dimensions[1..self.count].iter().map(|dimension| dimension.bytes * (dimension.count - 1.0));
        self.run_bytes() + steps.sum::<f64>()
    }

    /// Repeats the whole lattice.
    pub fn add(&mut self, stride: Stride) {
        if stride.bytes == 0.0 || stride.count <= 1.0 {
            return;
        }
        if self.count == MAX_DIMENSIONS {
            self.dimensions[self.count - 1].count *= stride.count;
            return;
        }
        self.dimensions[self.count] = stride;
        self.dimensions[1..=self.count].sort_unstable_by(|a, b| a.bytes.total_cmp(&b.bytes));
        let mut kept = 1;
        for next in 1..=self.count {
            let next = self.dimensions[next];
            let continued = self.dimensions[..kept].iter().enumerate().rposition(|(index, known)| {
                let steps = next.bytes / known.bytes;
                let reach = if index == 0 { known.count.max(self.sector) } else { known.count.ceil() };
                steps <= reach && (index == 0 || steps.fract() == 0.0)
            });
            match continued {
                Some(index) => {
                    let known = &mut self.dimensions[index];
                    known.count += next.bytes / known.bytes * (next.count - 1.0);
                }
                None => {
                    self.dimensions[kept] = next;
                    kept += 1;
                }
            }
        }
        self.count = kept;
    }

    /// Repeats the whole lattice at each of these strides in turn.
    pub fn extend(&mut self, strides: impl IntoIterator<Item = Stride>) {
        for stride in strides {
            self.add(stride);
        }
    }

    /// The share of this lattice that lies in another, which starts `shift` bytes before it.
    fn overlap(&self, other: &Lattice, mut shift: f64) -> f64 {
        let pairs = self.dimensions[..self.count].iter().zip(&other.dimensions[..other.count]);
        if self.count != other.count || pairs.clone().any(|(ours, theirs)| ours.bytes != theirs.bytes) {
            return 0.0;
        }
        let mut overlap = 1.0;
        for (index, (ours, theirs)) in pairs.enumerate().rev() {
            let start = (shift / ours.bytes).round();
            shift -= start * ours.bytes;
            let their_end = if index == 0 { theirs.count.max(self.sector) } else { theirs.count };
            overlap *= (their_end.min(start + ours.count) - start.max(0.0)).max(0.0) / ours.count;
        }
        overlap
    }
}
