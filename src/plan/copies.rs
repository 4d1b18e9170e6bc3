//! The copies between the host and the devices of a star, and the room that they need there.

use super::problem::{DataId, HOST, MemoryId, Network, Origin, Problem, TaskId};
use super::room::Room;
use super::schedule::{Slot, Transfer};
use super::timeline::Timeline;

/// Where each piece of data is, and when the links are busy, while a schedule is built.
pub(super) struct Copies<'a> {
    problem: &'a Problem,
    pub transfers: Vec<Transfer>,
    /// Steps taken so far, as the simulator counts them.
    pub work: u64,
    /// For each memory, its link to the host and from it.
    links: Vec<[Timeline; 2]>,
    /// For each piece of data: the memory that others copy it from, and since when it is there.
    homes: Vec<(MemoryId, f64)>,
    /// For each memory and each piece of data, the end of its copy to there. That is NaN while there is none.
    arrivals: Vec<Vec<f64>>,
    room: Option<Room<'a>>,
}

impl<'a> Copies<'a> {
    pub fn new(problem: &'a Problem) -> Self {
        let (memories, pieces_of_data) = match &problem.network {
            Network::Star(links) => (links.len() + 1, problem.data.len()),
            Network::Mesh(_) => (0, 0),
        };
        let first_home = |data: DataId| match problem.data[data].origin {
            Origin::Memory(memory) => (memory, 0.0),
            Origin::Task(_) => (HOST, 0.0),
        };
        Copies {
            problem,
            transfers: Vec::new(),
            work: 0,
            links: vec![Default::default(); memories],
            homes: (0..pieces_of_data).map(first_home).collect(),
            arrivals: vec![vec![f64::NAN; pieces_of_data]; memories],
            room: Room::new(problem),
        }
    }

    /// Goes back to the time before anything has run.
    pub fn clear(&mut self) {
        self.links.iter_mut().flatten().for_each(Timeline::clear);
        for arrivals in &mut self.arrivals {
            arrivals.fill(f64::NAN);
        }
        self.transfers.clear();
        self.work += (self.arrivals.len() * self.homes.len() / 16) as u64;
        let Some(room) = &mut self.room else { return };
        room.clear();
        for (home, data) in self.homes.iter_mut().zip(&self.problem.data) {
            if let Origin::Memory(memory) = data.origin {
                *home = (memory, 0.0);
            }
        }
        self.work += (self.arrivals.len() * self.homes.len() / 4) as u64;
    }

    /// Whether a task in this memory would have to wait for a copy that has no place on a link yet.
    pub fn is_missing(&self, data: DataId, memory: MemoryId) -> bool {
        self.homes[data].0 != memory && self.arrivals[memory][data].is_nan()
    }

    /// When data is in a memory. It is copied there by way of the host, and takes its place on the links if it `commits`.
    pub fn fetch(&mut self, data: DataId, to: MemoryId, not_before: f64, commits: bool) -> f64 {
        let (home, made) = self.homes[data];
        if to == home {
            return made;
        }
        if !self.arrivals[to][data].is_nan() {
            return self.arrivals[to][data];
        }
        let (from, ready) = if to == HOST { (home, made) } else { (HOST, self.fetch(data, HOST, 0.0, commits)) };
        let (start, seconds) = self.find_turn(self.problem.data[data].bytes, from, to, ready.max(not_before));
        let finish = start + seconds;
        if commits {
            let link = &mut self.links[from.max(to)][usize::from(from == HOST)];
            link.reserve(start, finish, f64::MIN_POSITIVE.max(seconds / 64.0));
            self.arrivals[to][data] = finish;
            self.transfers.push(Transfer { data, from, to, start, finish });
            if let Some(room) = &mut self.room {
                room.use_until(data, from.max(to), finish);
            }
        }
        finish
    }

    /// Copies the data to where it must end, and tells when it is there.
    pub fn deliver(&mut self, data: DataId) -> f64 {
        self.fetch(data, self.problem.data[data].destination.unwrap_or(HOST), 0.0, true)
    }

    /// Finds room for a task's inputs and outputs, and starts the copies. Tells from when there is room for all.
    pub fn make_room(&mut self, task: TaskId, memory: MemoryId) -> f64 {
        let problem = self.problem;
        let Some(room) = self.room.as_mut().filter(|room| room.is_limited(memory)) else { return 0.0 };
        let outputs = &problem.storage.outputs[task];
        for data in problem.tasks[task].inputs().chain(outputs.iter().map(|output| output.data)) {
            room.reserve(data, task);
        }
        let mut ready: f64 = 0.0;
        for data in problem.tasks[task].inputs() {
            if let Some(from) = self.admit(data, memory, task) {
                self.fetch(data, memory, from, true);
                ready = ready.max(from);
            }
        }
        for output in outputs.iter().filter(|output| output.replaces.is_none()) {
            ready = ready.max(self.admit(output.data, memory, task).unwrap_or(0.0));
        }
        ready
    }

    /// Notes that a task has its place, delivers its results, and frees what nothing needs any more.
    /// Tells when the last result has been delivered.
    pub fn complete(&mut self, task: TaskId, slot: Slot) -> f64 {
        let problem = self.problem;
        let Some(outputs) = problem.storage.outputs.get(task) else { return 0.0 };
        let memory = problem.devices[slot.device].memory;
        for output in outputs {
            self.homes[output.data] = (memory, slot.finish);
        }
        if let Some(room) = &mut self.room {
            for data in problem.tasks[task].inputs() {
                room.use_until(data, memory, slot.finish);
                room.count_read(data);
            }
            for output in outputs {
                if let Some(old) = output.replaces {
                    room.replace(old, output.data, memory);
                }
                room.use_until(output.data, memory, slot.finish);
            }
        }
        let delivered = problem.deliveries[task].iter().map(|&data| self.deliver(data)).fold(0.0, f64::max);
        for &reply in &problem.replies[task] {
            self.homes[reply] = (HOST, delivered.max(slot.finish));
        }
        if self.room.is_some() {
            for data in problem.tasks[task].inputs().chain(outputs.iter().map(|output| output.data)) {
                self.free_if_done(data);
            }
        }
        delivered
    }

    /// Moves other data out until this fits, and tells from when it does. Gives nothing if it is there already.
    fn admit(&mut self, data: DataId, memory: MemoryId, task: TaskId) -> Option<f64> {
        if self.room.as_ref()?.holds(data, memory) {
            return None;
        }
        while let Some(oldest) = self.room.as_mut()?.next_to_leave(data, memory, task) {
            self.move_out(oldest, memory);
        }
        self.work += 16;
        Some(self.room.as_mut()?.admit(data, memory))
    }

    fn free_if_done(&mut self, data: DataId) {
        let Some(room) = self.room.as_ref().filter(|room| !room.is_awaited(data)) else { return };
        let memories = room.memories();
        self.work += memories as u64;
        for memory in 0..memories {
            if self.room.as_ref().is_some_and(|room| room.holds(data, memory)) {
                self.move_out(data, memory);
            }
        }
    }

    /// Data that is still wanted goes to the host first, unless a copy is there already.
    fn move_out(&mut self, data: DataId, memory: MemoryId) {
        let is_awaited = self.room.as_ref().is_some_and(|room| room.is_awaited(data));
        let is_wanted = is_awaited || self.problem.data[data].destination.is_some();
        if is_wanted && self.homes[data].0 == memory {
            self.homes[data] = (HOST, self.fetch(data, HOST, 0.0, true));
        }
        self.arrivals[memory][data] = f64::NAN;
        if let Some(room) = &mut self.room {
            room.release(data, memory);
        }
        self.work += 16;
    }

    /// The start and the length of a copy between the host and a device.
    fn find_turn(&mut self, bytes: f64, from: MemoryId, to: MemoryId, ready: f64) -> (f64, f64) {
        let own = from.max(to);
        let direction = usize::from(from == HOST);
        let alone = self.problem.network.seconds(bytes, from, to);
        let start = self.links[own][direction].earliest(ready, alone, &mut self.work);
        self.work += 8;
        let Some(collectives) = self.problem.collectives.as_ref().filter(|_| alone > 0.0) else {
            return (start, alone);
        };

        // Each other link counts for the share of this copy's time in which it carries one the same way.
        let mut devices = 1.0;
        for other in (1..self.links.len()).filter(|&other| other != own) {
            devices += self.links[other][direction].busy_seconds(start, start + alone, &mut self.work) / alone;
        }
        let model = if from == HOST { &collectives.broadcast } else { &collectives.gather };
        let seconds = model.seconds_among(devices, bytes, alone);
        self.work += 16;
        (self.links[own][direction].earliest(start, seconds, &mut self.work), seconds)
    }
}
