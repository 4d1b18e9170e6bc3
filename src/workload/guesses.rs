//! What a launch would have to give for its time to rest on no guess.

use itertools::Itertools;

use super::counts::Counts;
use super::fill::FullLaunch;
use super::slice::Inputs;
use super::summary::{Role, Summary};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Guess {
    /// The global size, or the grid.
    Size,
    Group,
    Argument(String),
    /// The trips of the loop at this line.
    Trips(u32),
    /// The share of the branch at this line.
    Share(u32),
}

impl FullLaunch {
    /// Those that usually matter most come first. `counts` are those of this launch.
    pub fn guesses(&self, summary: &Summary, counts: &Counts) -> Vec<Guess> {
        let mut guesses = Vec::new();
        guesses.extend((!self.given.global).then_some(Guess::Size));
        let needs_group = summary.depends_on_group || summary.language.is_cpp();
        guesses.extend((!self.given.local && needs_group).then_some(Guess::Group));
        for (index, argument) in summary.arguments.iter().enumerate() {
            // An argument that bounds the ids follows from the global size.
            let is_open = !matches!(argument.role, Role::Unused | Role::Size(Some(_)));
            if is_open && self.assumed.arguments & Inputs::argument_bit(index) != 0 {
                guesses.push(Guess::Argument(argument.name.clone()));
            }
        }
        let on_data = counts.loops.iter().filter(|counted| counted.depends_on_data && counted.entries > 0.0);
        let lines = on_data.map(|counted| counted.position.line);
        guesses.extend(lines.filter(|line| !self.trips.contains_key(line)).map(Guess::Trips));
        guesses.extend(counts.assumed_branches.iter().map(|branch| Guess::Share(branch.position.line)));
        guesses.into_iter().unique().collect()
    }
}
