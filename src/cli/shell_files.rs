//! `kerncast shell-files`.

use std::path::PathBuf;

use clap::{Args, Command};
use clap_complete::{Generator, Shell};
use clap_mangen::Man;

use super::output::Stop;
use crate::system::destination::Destination;

const COMPLETIONS: [(Shell, &str); 3] = [
    (Shell::Bash, "bash-completion/completions"),
    (Shell::Zsh, "zsh/site-functions"),
    (Shell::Fish, "fish/vendor_completions.d"),
];

#[derive(Args)]
pub struct ShellFiles {
    /// Such as ~/.local/share or /usr/local/share
    #[arg(value_name = "DIR")]
    share: PathBuf,
}

impl ShellFiles {
    pub fn run(&self, mut command: Command) -> Result<(), Stop> {
        for (shell, folder) in COMPLETIONS {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut command.clone(), "kerncast", &mut script);
            Destination::new(self.share.join(folder).join(shell.file_name("kerncast")), &[])?.write(script)?;
        }
        command = command.disable_help_subcommand(true);
        command.build();
        self.write_manual_pages(&command)
    }

    /// Writes a page for the command, and one for each of its subcommands.
    fn write_manual_pages(&self, command: &Command) -> Result<(), Stop> {
        let page = Man::new(command.clone());
        let mut text = Vec::new();
        page.render(&mut text).expect("memory takes any bytes");
        Destination::new(self.share.join("man/man1").join(page.get_filename()), &[])?.write(text)?;
        for subcommand in command.get_subcommands() {
            self.write_manual_pages(subcommand)?;
        }
        Ok(())
    }
}
