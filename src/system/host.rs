//! What Linux lists of this machine's CPU, in `/proc` and `/sys`.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

/// Names the folder that holds `proc` and `sys`, where that is not `/`.
const ROOT_VARIABLE: &str = "KERNCAST_SYSTEM_ROOT";

#[derive(Debug, PartialEq)]
pub struct Topology {
    /// Threads that share a core count once.
    pub cores: u32,
    /// All caches of the last level together.
    pub cache_bytes: Option<u64>,
}

/// One cache. Several threads may list it.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Cache {
    level: u32,
    threads: String,
    bytes: u64,
}

pub fn root() -> PathBuf {
    let named = std::env::var_os(ROOT_VARIABLE).filter(|root| !root.is_empty());
    named.map_or_else(|| PathBuf::from("/"), PathBuf::from)
}

/// Reads no further than the first processor, since the kernel makes the text for each as it is read.
pub fn cpu_name(root: &Path) -> Option<String> {
    let lines = BufReader::new(File::open(root.join("proc/cpuinfo")).ok()?).lines().map_while(Result::ok);
    lines.take_while(|line| !line.is_empty()).find_map(|line| {
        let (key, value) = line.split_once(':')?;
        (key.trim() == "model name").then(|| value.trim().into())
    })
}

/// The threads that are online, over those that share the first core. Unlike [`Topology`], this reads only two files.
pub fn online_cores(root: &Path) -> Option<u32> {
    let threads_in = |file: &str| count_listed(&read_line(&root.join("sys/devices/system/cpu").join(file))?);
    Some(threads_in("online")?.div_ceil(threads_in("cpu0/topology/thread_siblings_list")?))
}

/// How many numbers a list such as `0-3,8` has. That is at least one.
fn count_listed(list: &str) -> Option<u32> {
    let mut count: u32 = 0;
    for range in list.split(',') {
        let (first, last) = range.split_once('-').unwrap_or((range, range));
        let others = last.parse::<u32>().ok()?.checked_sub(first.parse().ok()?)?;
        count = count.checked_add(others)?.checked_add(1)?;
    }
    Some(count)
}

impl Topology {
    pub fn read(root: &Path) -> Option<Topology> {
        let mut cores = BTreeSet::new();
        let mut caches = BTreeSet::new();
        for thread in entries(&root.join("sys/devices/system/cpu")) {
            cores.extend(read_line(&thread.join("topology/thread_siblings_list")));
            caches.extend(entries(&thread.join("cache")).filter_map(|cache| Cache::read(&cache)));
        }
        let mut bytes_by_level = BTreeMap::<u32, u64>::new();
        for cache in caches {
            *bytes_by_level.entry(cache.level).or_default() += cache.bytes;
        }
        let cache_bytes = bytes_by_level.into_values().next_back().filter(|&bytes| bytes > 0);
        (!cores.is_empty()).then_some(Topology { cores: cores.len() as u32, cache_bytes })
    }
}

impl Cache {
    fn read(folder: &Path) -> Option<Cache> {
        let kibibytes: u64 = read_line(&folder.join("size"))?.strip_suffix('K')?.parse().ok()?;
        Some(Cache {
            level: read_line(&folder.join("level"))?.parse().ok()?,
            threads: read_line(&folder.join("shared_cpu_list"))?,
            bytes: kibibytes << 10,
        })
    }
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

fn read_line(file: &Path) -> Option<String> {
    std::fs::read_to_string(file).ok().map(|text| text.trim().into())
}
