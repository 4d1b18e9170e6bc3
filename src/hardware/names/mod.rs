//! Finds a product by its id, by the name that its driver prints, or by a part of either.

mod spelling;

use std::sync::LazyLock;

use itertools::Itertools;

use self::spelling::{Spelling, has_digit, is_filler, within_listing, without_remark};
use super::catalogue::Product;
use super::device::DeviceKind;

const MAX_SUGGESTIONS: usize = 5;
/// No driver prints a longer name, and the search takes time for each word.
const MAX_NAME_BYTES: usize = 256;
/// Words that are less alike than this, by Jaro and Winkler's measure, suggest nothing.
const LEAST_LIKENESS: f64 = 0.82;
const INTEL: u16 = 0x8086;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum NameError {
    #[error(
        "unknown platform `{name}`{}. `kerncast platforms` lists the known devices, and a profile can describe any other",
        if suggestions.is_empty() { String::new() } else { format!("; the nearest are {}", suggestions.join(", ")) }
    )]
    Unknown { name: String, suggestions: Vec<&'static str> },
    #[error(
        "`{name}` fits {} devices: {}{}",
        ids.len(),
        ids.iter().take(MAX_SUGGESTIONS).join(", "),
        if ids.len() > MAX_SUGGESTIONS { " and others, which `kerncast platforms --filter` lists" } else { "" }
    )]
    Ambiguous { name: String, ids: Vec<&'static str> },
}

/// A product and each way to spell it. The id comes first, and then the name.
struct Entry {
    product: &'static Product,
    spellings: Vec<Spelling>,
}

static ENTRIES: LazyLock<Vec<Entry>> = LazyLock::new(|| Product::all().iter().map(Entry::new).collect());

/// The one product that a person means, in any case and spacing. A model's bare name means that model, and not its
/// variants: `4070` is the RTX 4070, and not its Ti.
pub fn find(name: &str) -> Result<&'static Product, NameError> {
    let product = Product::with_id(name).or_else(|| candidates(name).into_iter().exactly_one().ok());
    product.ok_or_else(|| why_not_found(name))
}

/// Like [`find`] where the kind is known, so that `Apple M1` can mean the CPU.
pub fn find_of_kind(name: &str, kind: DeviceKind) -> Result<&'static Product, NameError> {
    find(&format!("{name} {}", <&str>::from(kind))).or_else(|_| find(name))
}

pub(super) fn why_not_found(name: &str) -> NameError {
    let ids: Vec<&str> = candidates(name).into_iter().map(|product| product.id.as_str()).collect();
    if ids.len() > 1 {
        return NameError::Ambiguous { name: name.into(), ids };
    }
    NameError::Unknown { name: shortened(name), suggestions: suggestions(name) }
}

/// The products for which a driver or the system prints this whole name. AMD's drivers print `gfx1030` for several,
/// and `Apple M1` is both a CPU and a GPU.
pub fn products_printed_as(name: &str) -> Vec<&'static Product> {
    let mut entries = printed_as(name);
    if entries.is_empty() {
        entries = with_intel_id_in(name);
    }
    if let Some(bare) = without_remark(name).filter(|_| entries.is_empty()) {
        entries = printed_as(bare);
    }
    entries.into_iter().map(|entry| entry.product).collect()
}

/// The products that have each word of `filter` in a name, in their architecture or as their kind.
pub fn products_matching(filter: &str) -> Vec<&'static Product> {
    let filter = Spelling::new(filter);
    let fits = |entry: &&Entry| {
        let architecture = Spelling::new(&entry.product.architecture);
        filter.words.iter().all(|word| match kind_in(word) {
            Some(kind) => kind == entry.product.kind(),
            None => entry.spellings.iter().chain([&architecture]).any(|spelling| spelling.joined.contains(word)),
        })
    };
    ENTRIES.iter().filter(fits).map(|entry| entry.product).collect()
}

/// Every product that the name may mean. There is one where [`find`] succeeds.
pub(super) fn candidates(name: &str) -> Vec<&'static Product> {
    if name.len() > MAX_NAME_BYTES {
        return Vec::new();
    }
    if let Some(listed) = within_listing(name).map(candidates).filter(|listed| !listed.is_empty()) {
        return listed;
    }
    let wanted = Spelling::new(name);
    // A word that comes twice shows two devices of one family.
    if !wanted.words.iter().all_unique() {
        return products_printed_as(name);
    }
    if let Some(entry) = ENTRIES.iter().find(|entry| entry.id().joined == wanted.joined) {
        return vec![entry.product];
    }
    let mut entries = of_kind_in(&wanted, printed_as(name));
    if entries.is_empty() {
        entries = with_intel_id_in(name);
    }
    for has in [Spelling::has_word, Spelling::has_piece] {
        if entries.is_empty() && !wanted.words.iter().all(|word| is_filler(word)) {
            entries = of_kind_in(&wanted, ENTRIES.iter().filter(|entry| entry.has_all(&wanted, has)).collect());
        }
    }
    if entries.is_empty() {
        let bare = || without_remark(name).map(candidates).unwrap_or_default();
        return with_its_memory(&wanted).map_or_else(bare, |product| vec![product]);
    }
    // A chip's name says nothing of which of its products is meant.
    let is_base = |base: &&&Entry| base.has_in_own_name(&wanted) && entries.iter().all(|other| other.extends(base));
    match entries.iter().find(is_base) {
        Some(base) => vec![base.product],
        None => entries.iter().map(|entry| entry.product).collect(),
    }
}

/// Whether a part of a longer text is enough to stand for a device. A word such as `Ultra` is not.
pub(super) fn is_specific(name: &str) -> bool {
    has_digit(name) || !printed_as(name).is_empty()
}

fn printed_as(name: &str) -> Vec<&'static Entry> {
    let printed = Spelling::new(name);
    // `Intel Arc Graphics` is one product's name, but without its last word it is a family's.
    let has_model = has_digit(&printed.model);
    let is_same = |spelling: &Spelling| {
        if has_model { spelling.model == printed.model } else { spelling.joined == printed.joined }
    };
    let is_printed = |entry: &&Entry| {
        entry.spellings.iter().any(is_same) && printed.vendors().all(|vendor| entry.name().has_word(vendor))
    };
    ENTRIES.iter().filter(is_printed).collect()
}

/// The product that a name such as `RTX 3060 12GB` means without its last word, if it has that much memory.
fn with_its_memory(wanted: &Spelling) -> Option<&'static Product> {
    let (size, model) = wanted.words.split_last()?;
    let size: f64 = size.strip_suffix("gb")?.parse().ok()?;
    let product = candidates(&model.join(" ")).into_iter().exactly_one().ok()?;
    (product.memory_gib == Some(size)).then_some(product)
}

/// Intel's driver prints `Intel(R) Graphics [0x46a6]` for a GPU that it has no name for.
fn with_intel_id_in(name: &str) -> Vec<&'static Entry> {
    let digits = name.trim_end().strip_suffix(']').and_then(|name| name.rsplit_once("[0x"));
    let Some(device) = digits.and_then(|(_, digits)| u16::from_str_radix(digits, 16).ok()) else { return Vec::new() };
    let has_id = |entry: &&Entry| entry.product.pci_ids.iter().any(|id| id.vendor == INTEL && id.device == device);
    ENTRIES.iter().filter(has_id).collect()
}

/// Keeps the CPUs or the GPUs, where the name says which it means.
fn of_kind_in(wanted: &Spelling, mut entries: Vec<&'static Entry>) -> Vec<&'static Entry> {
    if let Some(kind) = wanted.words.iter().find_map(|word| kind_in(word)) {
        entries.retain(|entry| entry.product.kind() == kind);
    }
    entries
}

fn kind_in(word: &str) -> Option<DeviceKind> {
    match word {
        "cpu" | "processor" => Some(DeviceKind::Cpu),
        "gpu" | "graphics" => Some(DeviceKind::Gpu),
        _ => None,
    }
}

/// The ids of the products whose names are most like this one.
fn suggestions(name: &str) -> Vec<&'static str> {
    let wanted = Spelling::new(&shortened(name));
    let scored = ENTRIES.iter().map(|entry| (entry.likeness(&wanted), entry)).filter(|&(likeness, _)| likeness > 0.0);
    let ranked = scored
        .sorted_by(|(a, first), (b, second)| b.total_cmp(a).then(first.product.id.len().cmp(&second.product.id.len())));
    ranked.take(MAX_SUGGESTIONS).map(|(_, entry)| entry.product.id.as_str()).collect()
}

fn shortened(name: &str) -> String {
    name[..name.floor_char_boundary(MAX_NAME_BYTES)].into()
}

impl Entry {
    fn new(product: &'static Product) -> Entry {
        let names = [&product.id, &product.name].into_iter().chain(&product.other_names);
        Entry { product, spellings: names.map(|name| Spelling::new(name)).collect() }
    }

    fn id(&self) -> &Spelling {
        &self.spellings[0]
    }

    fn name(&self) -> &Spelling {
        &self.spellings[1]
    }

    fn has_all(&self, wanted: &Spelling, has: fn(&Spelling, &str) -> bool) -> bool {
        let has_word = |word: &str| self.spellings.iter().any(|spelling| has(spelling, word));
        wanted.words.iter().all(|word| is_filler(word) || has_word(word))
    }

    fn has_in_own_name(&self, wanted: &Spelling) -> bool {
        let memory = self.product.memory_gib.map(|size| format!("{size}gb"));
        let is_own = |word: &String| self.id().has_piece(word) || self.name().has_piece(word);
        wanted.words.iter().all(|word| is_filler(word) || is_own(word) || memory.as_ref() == Some(word))
    }

    /// Whether this is the other product or a variant of it, as `rtx-4070-ti` is of `rtx-4070`.
    fn extends(&self, base: &Entry) -> bool {
        self.product.id.strip_prefix(&base.product.id).is_some_and(|rest| rest.is_empty() || rest.starts_with('-'))
    }

    /// Each word counts by its length, and by how like one of the product's it is.
    fn likeness(&self, wanted: &Spelling) -> f64 {
        let mut sum = 0.0;
        for word in wanted.words.iter().filter(|word| !is_filler(word)) {
            let known_words =
                self.spellings.iter().flat_map(|spelling| spelling.words.iter().chain([&spelling.joined]));
            let best = known_words.map(|known| strsim::jaro_winkler(word, known)).fold(0.0, f64::max);
            sum += word.len() as f64 * (best - LEAST_LIKENESS).max(0.0);
        }
        sum
    }
}
