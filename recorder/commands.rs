//! Counts launches and copies. Each different one gets a line, and a repeat only changes the numbers in that line.

use crate::digest::Table;
use crate::journal::Journal;
use crate::json::Object;

/// The room for each number that changes.
const DIGITS: usize = 16;
const LARGEST_NUMBER: u64 = 10_u64.pow(DIGITS as u32) - 1;

/// A family gets this many exact lines. Beyond them, a line stands for a stretch of commands that differ.
const MOST_EXACT: u64 = 1000;
/// A stretch is as long as all those before it over this, so the lines grow with the logarithm of the commands.
const STRETCHES: u64 = 128;

/// Timing costs about a microsecond. A command that is shorter than this is timed at first, and then now and then.
const SHORT_NANOSECONDS: u64 = 100_000;
const ALWAYS_TIMED: u64 = 32;
/// A prime, so that it falls in step with few programs.
const TIMED_ONE_IN: u64 = 61;

/// The order is kept for this many commands.
const MOST_ORDERED: u64 = 10_000;
const FIRST_ORDER_BYTES: u64 = 256;

/// Writing a line's numbers costs nearly a microsecond. So once the order has ended, they are written when the program
/// waits or exits, when a long command has finished, and after this many commands.
const MOST_UNWRITTEN: u64 = 4096;

pub type CommandId = usize;

/// The launches of one kernel, or the copies of one sort.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Family {
    Launches(u32),
    Copies(&'static str),
}

#[derive(Default)]
pub struct Commands {
    tallies: Vec<Tally>,
    /// By the digest of all that describes a command.
    exact: Table<u64, CommandId>,
    families: Table<Family, Variety>,
    order: Order,
    /// The lines whose numbers in the file are out of date, and the commands since none was.
    outdated: Vec<CommandId>,
    unwritten: u64,
}

#[derive(Default)]
struct Tally {
    /// Where its line's last number ends in the file.
    end: u64,
    count: u64,
    timed: u64,
    nanoseconds: u64,
    is_outdated: bool,
}

/// How many different commands a family has had.
#[derive(Default)]
struct Variety {
    different: u64,
    /// The line of the current stretch, and the value of `different` at which the next one starts.
    stretch: Option<CommandId>,
    stretch_end: u64,
}

/// The ids of the first commands, as text that fills lines of spaces.
#[derive(Default)]
struct Order {
    length: u64,
    line_bytes: u64,
    free: std::ops::Range<u64>,
}

impl Commands {
    pub fn wants_time(&self, digest: u64) -> bool {
        let Some(&id) = self.exact.get(&digest) else { return true };
        let Tally { count, timed, nanoseconds, .. } = self.tallies[id];
        count < ALWAYS_TIMED || count % TIMED_ONE_IN == 0 || nanoseconds > timed * SHORT_NANOSECONDS
    }

    pub fn count(
        &mut self,
        journal: &mut Journal,
        family: Family,
        digest: u64,
        describe: impl FnOnce() -> Object,
    ) -> Option<CommandId> {
        let id = match self.exact.get(&digest) {
            Some(&id) => id,
            None => self.add(journal, family, digest, describe)?,
        };
        let tally = self.tally_to_change(id);
        tally.count += 1;
        let is_first = tally.count == 1;
        self.unwritten += 1;
        if is_first || self.order.has_room() || self.unwritten >= MOST_UNWRITTEN {
            self.write_numbers(journal);
        }
        self.order.push(journal, id);
        Some(id)
    }

    pub fn add_time(&mut self, journal: &mut Journal, id: CommandId, nanoseconds: u64) {
        let tally = self.tally_to_change(id);
        tally.timed += 1;
        tally.nanoseconds = tally.nanoseconds.saturating_add(nanoseconds);
        if self.order.has_room() || nanoseconds > SHORT_NANOSECONDS {
            self.write_numbers(journal);
        }
    }

    /// Brings the file up to date.
    pub fn write_numbers(&mut self, journal: &mut Journal) {
        for id in self.outdated.drain(..) {
            let tally = &mut self.tallies[id];
            let numbers = tally.numbers();
            journal.overwrite(tally.end - numbers.len() as u64, numbers.as_bytes());
            tally.is_outdated = false;
        }
        self.unwritten = 0;
    }

    fn tally_to_change(&mut self, id: CommandId) -> &mut Tally {
        let tally = &mut self.tallies[id];
        if !tally.is_outdated {
            tally.is_outdated = true;
            self.outdated.push(id);
        }
        tally
    }

    fn add(
        &mut self,
        journal: &mut Journal,
        family: Family,
        digest: u64,
        describe: impl FnOnce() -> Object,
    ) -> Option<CommandId> {
        let variety = self.families.entry(family).or_default();
        variety.different += 1;
        if variety.different < variety.stretch_end {
            return variety.stretch;
        }
        let is_exact = variety.different <= MOST_EXACT;
        let id = self.tallies.len();
        let description = describe().with_flag("sampled", !is_exact).with("id", id);
        let members = description.members().to_owned() + &Tally::default().numbers();
        let record = match family {
            Family::Launches(_) => "launch",
            Family::Copies(_) => "copy",
        };
        self.tallies.push(Tally { end: journal.append(record, &members)?, ..Tally::default() });
        if is_exact {
            self.exact.insert(digest, id);
        } else {
            variety.stretch = Some(id);
            variety.stretch_end = variety.different + variety.different / STRETCHES;
        }
        Some(id)
    }
}

impl Tally {
    /// The last members of its line, which always have the same length.
    fn numbers(&self) -> String {
        let [count, timed, nanoseconds] =
            [self.count, self.timed, self.nanoseconds].map(|number| number.min(LARGEST_NUMBER));
        format!(r#","count":{count:DIGITS$},"timed":{timed:DIGITS$},"nanoseconds":{nanoseconds:DIGITS$}"#)
    }
}

impl Order {
    fn has_room(&self) -> bool {
        self.length < MOST_ORDERED
    }

    fn push(&mut self, journal: &mut Journal, id: CommandId) {
        if !self.has_room() {
            return;
        }
        self.length += 1;
        let word = format!("{id} ");
        if self.free.end - self.free.start < word.len() as u64 {
            self.line_bytes = (2 * self.line_bytes).max(FIRST_ORDER_BYTES);
            let blank = Object::new().with("commands", " ".repeat(self.line_bytes as usize));
            let Some(end) = journal.append("order", blank.members()) else { return };
            let closing_quote = end - 1;
            self.free = closing_quote - self.line_bytes..closing_quote;
        }
        journal.overwrite(self.free.start, word.as_bytes());
        self.free.start += word.len() as u64;
    }
}
