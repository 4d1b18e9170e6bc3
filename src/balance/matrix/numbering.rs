//! Turns the ids of an edge list into rows. An id has a provisional number until all ids are known and can be sorted.

use itertools::Itertools;
use rustc_hash::FxHashMap;

/// One small id is allowed for so many bytes of the file, so that memory follows the file's size.
const BYTES_PER_SMALL_ID: usize = 16;
const MAX_SMALL_IDS: usize = 1 << 28;

/// A small id is its own number, which spares most files a hash table. Large ids get the numbers after those.
pub struct Numbering {
    is_small_id_used: Vec<bool>,
    numbers_of_large_ids: FxHashMap<u64, u32>,
}

pub struct Rows {
    pub count: usize,
    /// The row of each provisional number.
    pub of_number: Vec<u32>,
    pub ids_have_gaps: bool,
}

impl Numbering {
    pub fn for_file_of(bytes: usize) -> Numbering {
        let small_ids = (bytes / BYTES_PER_SMALL_ID).min(MAX_SMALL_IDS);
        Numbering { is_small_id_used: vec![false; small_ids], numbers_of_large_ids: FxHashMap::default() }
    }

    #[inline]
    pub fn number(&mut self, id: u64) -> u32 {
        let small_ids = self.is_small_id_used.len();
        if id < small_ids as u64 {
            self.is_small_id_used[id as usize] = true;
            return id as u32;
        }
        if let Some(&number) = self.numbers_of_large_ids.get(&id) {
            return number;
        }
        let next_number = (small_ids + self.numbers_of_large_ids.len()) as u32;
        self.numbers_of_large_ids.insert(id, next_number);
        next_number
    }

    pub fn into_rows(self) -> Rows {
        let numbers = self.is_small_id_used.len() + self.numbers_of_large_ids.len();
        let small_ids = self.is_small_id_used.iter().positions(|&is_used| is_used).map(|id| (id as u64, id as u32));
        let large_ids = self.numbers_of_large_ids.into_iter().sorted_unstable();

        let mut rows = Rows { count: 0, of_number: vec![0; numbers], ids_have_gaps: false };
        let mut previous_id = None;
        for (id, number) in small_ids.chain(large_ids) {
            rows.of_number[number as usize] = rows.count as u32;
            rows.count += 1;
            rows.ids_have_gaps |= previous_id.is_some_and(|previous| id - previous > 1);
            previous_id = Some(id);
        }
        rows
    }
}
