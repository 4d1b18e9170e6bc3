//! The flags that describe a space, and the launch flags as they are where they may hold expressions.

use std::path::PathBuf;

use clap::{ArgGroup, Args, Command};

use crate::app::{self, DEFAULT_BUDGET, Error, RankOrder};
use crate::launch::{Scalar, parse_argument, parse_count, parse_sizes};
use crate::space::{LaunchFormulas, ListedCandidate, Parameter, Space, split_formulas};
use crate::system::files::{FileError, decode, read_data_file};

#[derive(Args)]
#[command(group(ArgGroup::new("space")))]
pub struct SpaceFlags {
    /// Try these values for a macro, or for a name in the launch's sizes
    #[arg(long, value_name = "NAME=A,B,C", group = "space")]
    vary: Vec<Parameter>,
    /// Take the candidates from a JSON list, each with its `values` and its `launch`
    #[arg(long, value_name = "FILE", group = "space")]
    candidates: Option<PathBuf>,
    /// Keep only the candidates that meet this condition, such as 'X * Y <= 1024'
    #[arg(long, value_name = "EXPRESSION", requires = "space", allow_hyphen_values = true)]
    require: Vec<String>,
    /// The most candidates to predict; a larger space is sampled
    #[arg(long, value_name = "N", requires = "space", default_value_t = DEFAULT_BUDGET as u64, value_parser = clap::value_parser!(u64).range(1..=app::MAX_BUDGET as u64))]
    budget: u64,
}

/// The value of a launch flag.
#[derive(Clone)]
pub enum Given<Fixed, Formula> {
    Fixed(Fixed),
    Formula(Formula),
}

pub type Sizes = Given<Vec<u64>, Vec<String>>;
pub type Bytes = Given<u64, String>;
pub type Argument = Given<(String, Scalar), (String, String)>;

impl SpaceFlags {
    pub fn is_given(&self) -> bool {
        !self.vary.is_empty() || self.candidates.is_some()
    }

    pub fn order(&self, launch: LaunchFormulas) -> Result<RankOrder, Error> {
        let listed = self.candidates.as_ref().map(read_candidates).transpose()?.unwrap_or_default();
        let space = Space { parameters: self.vary.clone(), conditions: self.require.clone(), launch, listed };
        Ok(RankOrder { budget: self.budget as usize, ..space.into() })
    }
}

impl<Fixed: Clone, Formula: Clone> Given<Fixed, Formula> {
    pub fn fixed(&self) -> Option<Fixed> {
        match self {
            Given::Fixed(fixed) => Some(fixed.clone()),
            Given::Formula(_) => None,
        }
    }

    pub fn formula(&self) -> Option<Formula> {
        match self {
            Given::Fixed(_) => None,
            Given::Formula(formula) => Some(formula.clone()),
        }
    }
}

pub fn fixed_sizes(text: &str) -> Result<Sizes, String> {
    parse_sizes(text).map(Given::Fixed)
}

pub fn fixed_bytes(text: &str) -> Result<Bytes, String> {
    parse_count(text).map(Given::Fixed)
}

pub fn fixed_argument(text: &str) -> Result<Argument, String> {
    parse_argument(text).map(Given::Fixed)
}

/// Lets the launch flags hold expressions, if the command takes a space or a cache of one.
pub fn allow_formulas(mut command: Command) -> Command {
    if command.get_arguments().all(|flag| flag.get_id() != "vary" && flag.get_id() != "tuner_cache") {
        return command;
    }
    let sizes = |text: &str| or_formula(fixed_sizes(text), text, split_formulas);
    for flag in ["global", "local", "grid", "block"] {
        command = command.mut_arg(flag, |flag| flag.value_parser(sizes));
    }
    let bytes = |text: &str| or_formula(fixed_bytes(text), text, str::to_owned);
    let argument = |text: &str| {
        let (name, value) = text.split_once('=').unwrap_or_default();
        or_formula(fixed_argument(text), value, |value| (name.trim().to_owned(), value.to_owned()))
    };
    command.mut_arg("shared_bytes", |flag| flag.value_parser(bytes)).mut_arg("arg", |flag| flag.value_parser(argument))
}

/// What has no name and no operator keeps its usual errors.
fn or_formula<Fixed, Formula>(
    fixed: Result<Given<Fixed, Formula>, String>,
    text: &str,
    read: impl Fn(&str) -> Formula,
) -> Result<Given<Fixed, Formula>, String> {
    let may_be_formula = text.contains(|letter: char| letter.is_ascii_alphabetic() || "_+*/%(".contains(letter));
    fixed.or_else(|problem| if may_be_formula { Ok(Given::Formula(read(text))) } else { Err(problem) })
}

fn read_candidates(path: &PathBuf) -> Result<Vec<ListedCandidate>, FileError> {
    let bytes = read_data_file(path)?;
    let listed: Vec<_> = serde_json::from_str(&decode(&bytes)).map_err(|error| FileError::new(path, error))?;
    if listed.is_empty() {
        return Err(FileError::new(path, "it lists no candidate"));
    }
    Ok(listed)
}
