//! Searches a project's files as text, since compiling them all would take too long.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use super::outline::RoughOutline;
use crate::system::files::{has_extension, read_text_file, visible_entries};

/// Kernels, their headers, and the hosts that may hold them in strings.
const SEARCHED_EXTENSIONS: [&str; 15] =
    ["cl", "ocl", "opencl", "clh", "cu", "cuh", "hip", "h", "hpp", "inc", "c", "cc", "cpp", "rs", "py"];
/// In a larger tree than this, everything gets the benefit of the doubt.
const MAX_SEARCHED_ENTRIES: usize = 20_000;
const MAX_SEARCHED_BYTES: usize = 64 << 20;
/// What was missing is not searched for again this soon, as it would be for each file of a folder.
const MISSING_FOR: Duration = Duration::from_secs(1);

/// By folder, each earlier outcome with its time.
static SEARCHED: Mutex<BTreeMap<(PathBuf, Wanted), (Presence, Instant)>> = Mutex::new(BTreeMap::new());

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Wanted {
    Kernel(String),
    /// A kernel's parameter that is no buffer.
    Scalar(String),
    /// `except` is a file that is known to have none.
    Loop {
        line: u32,
        except: Option<PathBuf>,
    },
    Branch {
        line: u32,
        except: Option<PathBuf>,
    },
    /// An id that is read in this dimension, from 0.
    Dimension(usize),
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Presence {
    Absent,
    /// The name stands in a file, but seems to be that of something else.
    Mentioned,
    Found,
}

pub fn find_in_folder(folder: &Path, wanted: Wanted) -> Presence {
    let mut searched = SEARCHED.lock().unwrap_or_else(PoisonError::into_inner);
    let key = (folder.to_owned(), wanted);
    if let Some(&(presence, time)) = searched.get(&key)
        && (presence == Presence::Found || time.elapsed() < MISSING_FOR)
    {
        return presence;
    }
    let presence = search(folder, &key.1);
    searched.insert(key, (presence, Instant::now()));
    presence
}

fn search(folder: &Path, wanted: &Wanted) -> Presence {
    let mut presence = Presence::Absent;
    let mut texts = Vec::new();
    let mut bytes = 0;
    for (number, entry) in visible_entries(folder).flatten().enumerate() {
        if number > MAX_SEARCHED_ENTRIES || bytes > MAX_SEARCHED_BYTES {
            return Presence::Found;
        }
        if has_extension(entry.path(), &SEARCHED_EXTENSIONS) && entry.path().is_file() {
            let text = read_text_file(entry.path()).unwrap_or_default();
            presence = presence.max(wanted.presence_in(entry.path(), &text));
            if presence == Presence::Found {
                return presence;
            }
            bytes += text.len();
            texts.push(text);
        }
    }
    match wanted {
        Wanted::Kernel(name) | Wanted::Scalar(name) if may_be_pasted(name, &texts) => Presence::Found,
        _ => presence,
    }
}

impl Wanted {
    fn presence_in(&self, path: &Path, text: &str) -> Presence {
        let is_found = match self {
            Wanted::Kernel(name) | Wanted::Scalar(name) if !text.contains(name) => false,
            Wanted::Kernel(name) | Wanted::Scalar(name) => {
                let outline = RoughOutline::new(text);
                let is_kernel = matches!(self, Wanted::Kernel(_));
                let is_found = if is_kernel { outline.has_kernel(name) } else { outline.has_scalar(name) };
                if !is_found && outline.mentions(name) {
                    return Presence::Mentioned;
                }
                is_found
            }
            Wanted::Loop { except, .. } | Wanted::Branch { except, .. } if except.as_deref() == Some(path) => false,
            Wanted::Loop { line, .. } => line_has(text, *line, &["for", "while", "do"]),
            Wanted::Branch { line, .. } => line_has(text, *line, &["if", "switch", "case", "?", "&", "|"]),
            Wanted::Dimension(dimension) => RoughOutline::new(text).reads_id_in(*dimension),
        };
        if is_found { Presence::Found } else { Presence::Absent }
    }
}

fn line_has(text: &str, line: u32, tokens: &[&str]) -> bool {
    let outline = RoughOutline::new(text.lines().nth((line as usize).wrapping_sub(1)).unwrap_or(""));
    tokens.iter().any(|token| outline.mentions(token))
}

/// Whether `##` could join the name from several words. A macro and its uses may be in different files.
fn may_be_pasted(name: &str, texts: &[String]) -> bool {
    if !texts.iter().any(|text| text.contains("##")) {
        return false;
    }
    let mut pieces = BTreeSet::new();
    for text in texts {
        let outline = RoughOutline::new(text);
        pieces.extend(outline.macro_pieces().into_iter().filter(|piece| *piece != name && name.contains(piece)));
    }
    let mut joined_lengths = BTreeSet::from([0]);
    while let Some(length) = joined_lengths.pop_first() {
        if length == name.len() {
            return true;
        }
        let fitting = pieces.iter().filter(|piece| name[length..].starts_with(**piece));
        joined_lengths.extend(fitting.map(|piece| length + piece.len()));
    }
    false
}
