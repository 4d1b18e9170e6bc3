//! `--platform` for the commands that compare several.

use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches};

const HELP: &str = "A device by any part of its name, a pair CPU+GPU, or a platform file. Give it several times \
    to compare [default: this machine if it is installed or recognised, or else a current desktop]";

/// Every value of `--platform`. It is read before [`super::flags::AdvisorFlags`], which has the flag and keeps only one.
pub struct Platforms(pub Vec<String>);

impl Platforms {
    pub fn repeatable(flag: Arg) -> Arg {
        flag.action(ArgAction::Append).help(HELP)
    }
}

impl FromArgMatches for Platforms {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        Ok(Platforms(matches.get_many("platform").into_iter().flatten().cloned().collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        *self = Platforms::from_arg_matches(matches)?;
        Ok(())
    }
}

impl Args for Platforms {
    fn augment_args(command: Command) -> Command {
        command
    }

    fn augment_args_for_update(command: Command) -> Command {
        command
    }
}
