//! What each device's memory holds while a schedule is built.
//!
//! A memory is a pool of bytes, each of which is free from some time on. Data takes its bytes before it arrives, and
//! gives them back after its last use there. No byte is ever given twice, so the memory never overflows, in whatever
//! order the tasks are placed.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

use ordered_float::OrderedFloat;

use super::problem::{DataId, MemoryId, Problem, TaskId};

/// How large the memories are, and what the tasks keep in them. The default has no limit.
#[derive(Clone, Debug, Default)]
pub struct Storage {
    /// For each memory. Without a capacity, it is large enough for anything.
    pub capacities: Vec<Option<u64>>,
    /// The bytes that each piece of data takes.
    pub sizes: Vec<u64>,
    /// For each task.
    pub outputs: Vec<Vec<Output>>,
    /// The data that lies in a device's memory before anything runs, with that memory.
    pub present: Vec<(DataId, MemoryId)>,
}

#[derive(Clone, Copy, Debug)]
pub struct Output {
    pub data: DataId,
    /// The input that it is written over, and whose bytes it keeps.
    pub replaces: Option<DataId>,
}

/// The state of the memories that are too small to hold all of the data at once.
pub(super) struct Room<'a> {
    storage: &'a Storage,
    /// For each memory. One that is large enough has no pool.
    pools: Vec<Option<Pool>>,
    /// For each piece of data: the tasks that need it, those of them that have no place yet, and the last that has.
    readers: Vec<u32>,
    waiting_readers: Vec<u32>,
    last_user: Vec<Option<TaskId>>,
}

#[derive(Default)]
struct Pool {
    /// Runs of bytes, by the time from which they are free.
    free: BinaryHeap<Reverse<(OrderedFloat<f64>, u64)>>,
    free_bytes: u64,
    /// In the order of arrival. It may also list data that has left.
    arrivals: VecDeque<DataId>,
    /// For each piece of data: whether it is here, and the end of its last use here.
    holds: Vec<bool>,
    used_until: Vec<f64>,
}

impl Storage {
    /// For each memory, whether it could not hold all of the data at once.
    fn tight_memories(&self) -> impl Iterator<Item = bool> {
        let total = self.sizes.iter().copied().fold(0, u64::saturating_add);
        self.capacities.iter().map(move |capacity| capacity.is_some_and(|capacity| capacity < total))
    }

    pub(super) fn is_tight(&self) -> bool {
        self.tight_memories().any(|is_tight| is_tight)
    }
}

impl<'a> Room<'a> {
    /// There is none where every memory is large enough.
    pub fn new(problem: &'a Problem) -> Option<Room<'a>> {
        let storage = &problem.storage;
        if !storage.is_tight() {
            return None;
        }
        let mut readers = vec![0; problem.data.len()];
        for data in problem.tasks.iter().flat_map(|task| task.inputs()) {
            readers[data] += 1;
        }
        let pools = storage.tight_memories().map(|is_tight| is_tight.then(Pool::default)).collect();
        Some(Room { storage, pools, waiting_readers: readers.clone(), last_user: vec![None; readers.len()], readers })
    }

    /// Goes back to the time before anything has run.
    pub fn clear(&mut self) {
        self.waiting_readers.clone_from(&self.readers);
        self.last_user.fill(None);
        for (pool, capacity) in self.pools.iter_mut().zip(&self.storage.capacities) {
            if let (Some(pool), Some(capacity)) = (pool, capacity) {
                pool.clear(*capacity, self.readers.len());
            }
        }
        for &(data, memory) in &self.storage.present {
            self.admit(data, memory);
        }
    }

    pub fn memories(&self) -> usize {
        self.pools.len()
    }

    pub fn is_limited(&self, memory: MemoryId) -> bool {
        self.pools[memory].is_some()
    }

    pub fn holds(&self, data: DataId, memory: MemoryId) -> bool {
        self.pools[memory].as_ref().is_some_and(|pool| pool.holds[data])
    }

    /// Whether a task that has no place yet needs it.
    pub fn is_awaited(&self, data: DataId) -> bool {
        self.waiting_readers[data] > 0
    }

    /// The data may not be moved out to make room for the same task's other data.
    pub fn reserve(&mut self, data: DataId, task: TaskId) {
        self.last_user[data] = Some(task);
    }

    pub fn count_read(&mut self, data: DataId) {
        self.waiting_readers[data] -= 1;
    }

    /// What must leave before `data` fits: whatever has been here longest, and is not reserved for `task`.
    pub fn next_to_leave(&mut self, data: DataId, memory: MemoryId, task: TaskId) -> Option<DataId> {
        let pool = self.pools[memory].as_mut().filter(|pool| pool.free_bytes < self.storage.sizes[data])?;
        for _ in 0..pool.arrivals.len() {
            let oldest = pool.arrivals.pop_front()?;
            if !pool.holds[oldest] {
                continue;
            }
            if self.last_user[oldest] != Some(task) {
                return Some(oldest);
            }
            pool.arrivals.push_back(oldest);
        }
        None
    }

    /// Gives the data the bytes that are free soonest, and tells from when it has them all.
    pub fn admit(&mut self, data: DataId, memory: MemoryId) -> f64 {
        let Some(pool) = &mut self.pools[memory] else { return 0.0 };
        // Data that comes back does so only after it has left.
        let mut from = pool.used_until[data];
        let mut missing = self.storage.sizes[data];
        while missing > 0
            && let Some(Reverse((free_from, bytes))) = pool.free.pop()
        {
            from = from.max(free_from.0);
            let taken = bytes.min(missing);
            if taken < bytes {
                pool.free.push(Reverse((free_from, bytes - taken)));
            }
            missing -= taken;
            pool.free_bytes -= taken;
        }
        pool.hold(data, from);
        from
    }

    /// The new version takes over the bytes of the old one.
    pub fn replace(&mut self, old: DataId, new: DataId, memory: MemoryId) {
        if let Some(pool) = &mut self.pools[memory] {
            pool.holds[old] = false;
            pool.hold(new, pool.used_until[old]);
        }
    }

    pub fn use_until(&mut self, data: DataId, memory: MemoryId, time: f64) {
        if let Some(pool) = &mut self.pools[memory] {
            pool.used_until[data] = pool.used_until[data].max(time);
        }
    }

    /// Its bytes are free from the end of its last use.
    pub fn release(&mut self, data: DataId, memory: MemoryId) {
        let bytes = self.storage.sizes[data];
        if let Some(pool) = &mut self.pools[memory] {
            pool.holds[data] = false;
            pool.free.push(Reverse((OrderedFloat(pool.used_until[data]), bytes)));
            pool.free_bytes = pool.free_bytes.saturating_add(bytes);
        }
    }
}

impl Pool {
    fn clear(&mut self, capacity: u64, pieces_of_data: usize) {
        self.free.clear();
        self.free.push(Reverse((OrderedFloat(0.0), capacity)));
        self.free_bytes = capacity;
        self.arrivals.clear();
        self.holds.clear();
        self.holds.resize(pieces_of_data, false);
        self.used_until.clear();
        self.used_until.resize(pieces_of_data, 0.0);
    }

    fn hold(&mut self, data: DataId, from: f64) {
        self.holds[data] = true;
        self.used_until[data] = from;
        self.arrivals.push_back(data);
    }
}
