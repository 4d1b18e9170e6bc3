//! A device's name as plain words, without what drivers put around it.

const VENDORS: [&str; 6] = ["nvidia", "amd", "intel", "apple", "qualcomm", "arm"];
/// Words that one spelling of a name has and another lacks.
const FILLERS: [&str; 9] = ["geforce", "tesla", "mesa", "corporation", "series", "graphics", "gpu", "cpu", "processor"];
/// PoCL puts its back end and LLVM's name for the processor first, as in `cpu-skylake-avx512-Intel(R) Xeon(R) …`.
const POCL_STARTS: [&str; 3] = ["cpu-", "pthread-", "basic-"];
const CORE_COUNTS: [&str; 6] = ["dual", "quad", "six", "eight", "twelve", "sixteen"];

#[derive(Clone, Debug)]
pub struct Spelling {
    /// Its words, in lower case.
    pub words: Vec<String>,
    /// The words with nothing between them, so that spacing does not matter.
    pub joined: String,
    /// The same without the vendor and the fillers.
    pub model: String,
    /// The places in `joined` where a word starts or ends.
    word_edges: Vec<usize>,
}

impl Spelling {
    pub fn new(name: &str) -> Spelling {
        let lower = name.to_lowercase().replace("(r)", " ").replace("(tm)", " ");
        let all = without_pocl_start(&lower).split(|letter: char| !letter.is_alphanumeric() && letter != '.');
        let all: Vec<&str> = all.filter(|word| !word.is_empty()).collect();
        let mut spelling =
            Spelling { words: Vec::new(), joined: String::new(), model: String::new(), word_edges: vec![0] };
        let mut rest = &all[..];
        while let Some(&word) = rest.first() {
            let taken = match (leading_details(rest), rest.get(1)) {
                (0, Some(&"gb")) if is_number(word) => {
                    spelling.push(&format!("{word}gb"));
                    2
                }
                (0, _) => {
                    spelling.push(usual_form(word));
                    1
                }
                (details, _) => details,
            };
            rest = &rest[taken..];
        }
        spelling
    }

    /// Whether `word` is one of its words, or several of them run together.
    pub fn has_word(&self, word: &str) -> bool {
        self.has_between(word, |place| self.word_edges.contains(&place))
    }

    /// Like [`Spelling::has_word`], but a word may also be cut between a letter and a digit.
    pub fn has_piece(&self, word: &str) -> bool {
        let bytes = self.joined.as_bytes();
        self.has_between(word, |place| {
            self.word_edges.contains(&place) || bytes[place - 1].is_ascii_digit() != bytes[place].is_ascii_digit()
        })
    }

    pub fn vendors(&self) -> impl Iterator<Item = &str> {
        self.words.iter().map(String::as_str).filter(|word| VENDORS.contains(word))
    }

    fn has_between(&self, word: &str, is_edge: impl Fn(usize) -> bool) -> bool {
        let mut starts = self.joined.char_indices().map(|(start, _)| start);
        starts.any(|start| self.joined[start..].starts_with(word) && is_edge(start) && is_edge(start + word.len()))
    }

    fn push(&mut self, word: &str) {
        self.joined += word;
        self.word_edges.push(self.joined.len());
        if !VENDORS.contains(&word) && !is_filler(word) {
            self.model += word;
        }
        self.words.push(word.into());
    }
}

pub fn is_filler(word: &str) -> bool {
    FILLERS.contains(&word)
}

pub fn has_digit(text: &str) -> bool {
    text.contains(|letter: char| letter.is_ascii_digit())
}

/// The name without a last remark such as `(radeonsi, navi21, LLVM 15.0.6)` or `[0x9a49]`, if it ends in one.
pub fn without_remark(name: &str) -> Option<&str> {
    let name = name.trim_end().strip_suffix([')', ']'])?;
    let (before, remark) = name.rsplit_once(['(', '['])?;
    has_digit(remark).then_some(before)
}

/// The device's own name within a line of `lspci`, as `AD104 [GeForce RTX 4070]`, or of `nvidia-smi -L`.
pub fn within_listing(line: &str) -> Option<&str> {
    if let Some((number, name)) = line.strip_prefix("GPU ").and_then(|rest| rest.split_once(": ")) {
        return is_number(number).then_some(name);
    }
    let (_, name) = line.trim_end().strip_suffix(']')?.rsplit_once('[')?;
    name.contains(' ').then_some(name)
}

/// An F after a CPU's number, as in `12400F` or `13900KF`, says only that its GPU is switched off.
fn usual_form(word: &str) -> &str {
    let is_model = |bare: &&str| bare.len() >= 4 && is_number(bare.strip_suffix('k').unwrap_or(bare));
    if word == "mobile" { "laptop" } else { word.strip_suffix('f').filter(is_model).unwrap_or(word) }
}

fn is_number(word: &str) -> bool {
    word.bytes().all(|letter| letter.is_ascii_digit())
}

fn without_pocl_start(name: &str) -> &str {
    if !POCL_STARTS.iter().any(|start| name.starts_with(start)) {
        return name;
    }
    let first_word = name.split(|letter: char| !letter.is_ascii_alphanumeric() && !"-_".contains(letter)).next();
    first_word.and_then(|word| word.rfind('-')).map_or(name, |dash| &name[dash + 1..])
}

/// How many of these words, from the first on, describe a device without saying which it is.
fn leading_details(words: &[&str]) -> usize {
    let is_numbered =
        |word: &str, start: &str| word.strip_prefix(start).is_some_and(|rest| has_digit(rest) && is_number(rest));
    match *words {
        [count, "core" | "cores", ..] if is_number(count) || CORE_COUNTS.contains(&count) => 2,
        [generation, "gen", ..] if has_digit(generation) => 2,
        [clock, ..] if clock.ends_with("ghz") => 1,
        // The GPU inside a Ryzen.
        ["with" | "w", "radeon", "graphics", ..] => 3,
        ["with" | "w", "radeon", _, "graphics", ..] => 4,
        ["with" | "w", "radeon", _, ..] => 3,
        // The settings after AMD's name for a chip.
        ["sramecc" | "xnack", ..] => 1,
        // A Mali's number of cores, and its revision, as in `r0p0`.
        [cores, ..] if is_numbered(cores, "mc") || is_numbered(cores, "mp") => 1,
        [word, ..]
            if word.split_once('p').is_some_and(|(major, minor)| is_numbered(major, "r") && is_number(minor)) =>
        {
            1
        }
        _ => 0,
    }
}
