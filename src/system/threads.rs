//! Parallel work in which each item has a time limit of its own.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::cores;

/// Works on one item at a time on each core. A thread of rayon's that waits starts on another item, whose time
/// would count against the first.
pub fn map_on_own_threads<Item: Sync, Outcome: Send + Sync>(
    items: &[Item],
    work: impl Fn(&Item) -> Outcome + Sync,
) -> Vec<Outcome> {
    let outcomes: Vec<OnceLock<Outcome>> = items.iter().map(|_| OnceLock::new()).collect();
    let next = AtomicUsize::new(0);
    let take_turns = || {
        loop {
            let turn = next.fetch_add(1, Ordering::Relaxed);
            let Some(item) = items.get(turn) else { return };
            outcomes[turn].get_or_init(|| work(item));
        }
    };
    std::thread::scope(|scope| {
        for _ in 1..cores().min(items.len()) {
            // If a thread cannot be started, the others do its share.
            let _ = std::thread::Builder::new().spawn_scoped(scope, take_turns);
        }
        take_turns();
    });
    outcomes.into_iter().filter_map(OnceLock::into_inner).collect()
}
