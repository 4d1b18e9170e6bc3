//! Counts launches and copies. Each different one gets a line, and a repeat only changes the numbers in that line.

use crate::digest::Table;
use crate::journal::Journal;
use crate::json::Object;

/// The room for each number that changes.
const DIGITS: usize = 16;
const COUNT_KEY: &str = ",\"count\":";
const TIMED_KEY: &str = ",\"timed\":";
const NANOSECONDS_KEY: &str = ",\"nanoseconds\":";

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
}

#[derive(Default)]
struct Tally {
    /// Where its line's last number ends in the file.
    end: u64,
    count: u64,
    timed: u64,
    nanoseconds: u64,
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
        let tally = &mut self.tallies[id];
        tally.count += 1;
        write_number(journal, tally.count_end(), tally.count);
        self.order.push(journal, id);
        Some(id)
    }

    pub fn add_time(&mut self, journal: &mut Journal, id: CommandId, nanoseconds: u64) {
        let tally = &mut self.tallies[id];
        tally.timed += 1;
        tally.nanoseconds = tally.nanoseconds.saturating_add(nanoseconds);
        write_number(journal, tally.timed_end(), tally.timed);
        write_number(journal, tally.end, tally.nanoseconds);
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
        let mut members = describe().with_flag("sampled", !is_exact).with("id", id).members().to_owned();
        for key in [COUNT_KEY, TIMED_KEY, NANOSECONDS_KEY] {
            members += &format!("{key}{:DIGITS$}", 0);
        }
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
    fn timed_end(&self) -> u64 {
        self.end - (NANOSECONDS_KEY.len() + DIGITS) as u64
    }

    fn count_end(&self) -> u64 {
        self.timed_end() - (TIMED_KEY.len() + DIGITS) as u64
    }
}

impl Order {
    fn push(&mut self, journal: &mut Journal, id: CommandId) {
        if self.length == MOST_ORDERED {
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

/// Numbers only grow, so the new digits cover the old ones.
fn write_number(journal: &mut Journal, end: u64, number: u64) {
    let mut digits = [b'0'; DIGITS];
    let mut rest = number.min(10_u64.pow(DIGITS as u32) - 1);
    let mut start = DIGITS;
    while rest > 0 {
        start -= 1;
        digits[start] += (rest % 10) as u8;
        rest /= 10;
    }
    journal.overwrite(end - (DIGITS - start) as u64, &digits[start..]);
}
