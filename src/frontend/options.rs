//! Build options as `clBuildProgram` takes them. They are parsed into a known set: no text of the
//! caller's ever reaches clang as a flag.

use super::CompileError;

const STANDARDS: [&str; 5] = ["1.0", "1.1", "1.2", "2.0", "3.0"];

/// Flags that change the code, which clang knows by the same name.
const CODE_FLAGS: [&str; 8] = [
    "-cl-single-precision-constant",
    "-cl-fast-relaxed-math",
    "-cl-finite-math-only",
    "-cl-unsafe-math-optimizations",
    "-cl-no-signed-zeros",
    "-cl-mad-enable",
    "-cl-uniform-work-group-size",
    "-w",
];

/// Vendors' flags, and those for warnings, debugging and optimisation, which do not change the analysis.
const IGNORED_PREFIXES: [&str; 9] = ["-cl-", "-nv-", "-W", "-O", "-g", "-f", "-m", "-save-temps", "-qcom-"];

#[derive(Debug, Default, PartialEq, Eq)]
pub struct BuildOptions {
    /// The version from `-cl-std`, such as `"2.0"`.
    pub standard: Option<&'static str>,
    /// `NAME` or `NAME=VALUE` to define (true) or undefine (false), in order.
    pub macros: Vec<(bool, String)>,
    pub folders: Vec<String>,
    flags: Vec<&'static str>,
    /// Every word that is neither a macro, a folder nor the version, in order. A driver may act on any of them.
    for_driver: Vec<String>,
}

impl BuildOptions {
    pub fn parse(text: &str) -> Result<Self, CompileError> {
        let mut options = BuildOptions::default();
        let mut words = split(text)?.into_iter();
        while let Some(word) = words.next() {
            if let Some(flag) = ["-D", "-U", "-I"].into_iter().find(|flag| word.starts_with(flag)) {
                let value = if word == flag { words.next().unwrap_or_default() } else { word[2..].to_owned() };
                options.add_valued(flag, value)?;
            } else if let Some(version) = word.strip_prefix("-cl-std=") {
                options.standard = Some(standard(version)?);
            } else if word == "-x" {
                return Err(refusal("-x selects another language, and only OpenCL C is supported".into()));
            } else if let Some(flag) = CODE_FLAGS.into_iter().find(|flag| *flag == word) {
                options.flags.push(flag);
                options.for_driver.push(word);
            } else if IGNORED_PREFIXES.iter().any(|prefix| word.starts_with(prefix)) {
                options.for_driver.push(word);
            } else {
                return Err(refusal(format!("`{word}` is not a build option; -D, -U, -I, -w and -cl-* are")));
            }
        }
        Ok(options)
    }

    pub fn clang_flags(&self) -> impl Iterator<Item = String> {
        let macros = self.macros.iter().map(|(define, text)| format!("{}{text}", if *define { "-D" } else { "-U" }));
        let folders = self.folders.iter().flat_map(|folder| ["-I".to_owned(), folder.clone()]);
        macros.chain(folders).chain(self.flags.iter().map(|flag| flag.to_string()))
    }

    pub fn macro_names(&self) -> Vec<&str> {
        self.macros.iter().filter_map(|(_, definition)| definition.split(['=', '(']).next()).collect()
    }

    /// The options that a preprocessed program still needs.
    pub fn after_preprocessing(&self) -> String {
        let mut words: Vec<String> = self.standard.iter().map(|standard| format!("-cl-std=CL{standard}")).collect();
        for word in &self.for_driver {
            let is_plain = !word.contains(|letter: char| letter.is_whitespace() || matches!(letter, '"' | '\\'));
            words.push(if is_plain { word.clone() } else { quote_option(word) });
        }
        words.join(" ")
    }

    pub(super) fn add_valued(&mut self, flag: &str, value: String) -> Result<(), CompileError> {
        if flag == "-I" {
            if value.is_empty() {
                return Err(refusal("-I needs a folder".into()));
            }
            self.folders.push(value);
        } else if value.starts_with(|first: char| first.is_alphabetic() || first == '_') {
            self.macros.push((flag == "-D", value.replace(['\n', '\r'], " ")));
        } else {
            return Err(refusal(format!("{flag} needs a macro name, not `{value}`")));
        }
        Ok(())
    }
}

/// Spells `word` so that it stays one word of a build option string.
pub fn quote_option(word: &str) -> String {
    format!("\"{}\"", word.replace('\\', "\\\\").replace('"', "\\\""))
}

/// The `-cl-std` among these options, or nothing.
pub fn standard_option(text: &str) -> Result<String, CompileError> {
    Ok(BuildOptions { standard: BuildOptions::parse(text)?.standard, ..BuildOptions::default() }.after_preprocessing())
}

/// The same options, with each relative `-I` folder taken from `base`.
pub fn rebase_options(text: &str, base: &std::path::Path) -> Result<String, CompileError> {
    map_include_folders(text, |folder| base.join(folder))
}

/// The same options, with another folder for each that `-I` names.
pub fn map_include_folders(text: &str, map: impl Fn(&str) -> std::path::PathBuf) -> Result<String, CompileError> {
    let mut words = split(text)?.into_iter();
    let mut rebased = Vec::new();
    while let Some(word) = words.next() {
        let folder = if word == "-I" { words.next() } else { word.strip_prefix("-I").map(String::from) };
        rebased.push(quote_option(&folder.map_or(word, |folder| format!("-I{}", map(&folder).display()))));
    }
    Ok(rebased.join(" "))
}

fn standard(version: &str) -> Result<&'static str, CompileError> {
    let upper = version.to_uppercase();
    if upper.contains("++") {
        return Err(refusal(format!("-cl-std={version}: C++ for OpenCL is not supported, only OpenCL C")));
    }
    let known = STANDARDS.into_iter().find(|known| upper.strip_prefix("CL") == Some(known));
    known.ok_or_else(|| refusal(format!("-cl-std={version}: the versions are CL{}", STANDARDS.join(", CL"))))
}

/// Splits at white space outside double quotes. Single quotes stay, as in `-DCLASS='A'`.
pub(super) fn split(text: &str) -> Result<Vec<String>, CompileError> {
    let mut words = Vec::new();
    let mut word = None::<String>;
    let mut quoted = false;
    let mut characters = text.chars().peekable();
    while let Some(character) = characters.next() {
        match character {
            '"' => {
                quoted = !quoted;
                word.get_or_insert_default();
            }
            '\\' => {
                let escaped = characters.next_if(|&next| next == '"' || next == if quoted { '\\' } else { ' ' });
                word.get_or_insert_default().push(escaped.unwrap_or('\\'));
            }
            _ if character.is_whitespace() && !quoted => words.extend(word.take()),
            _ => word.get_or_insert_default().push(character),
        }
    }
    if quoted {
        return Err(refusal("a double quote is never closed".into()));
    }
    words.extend(word);
    Ok(words)
}

fn refusal(message: String) -> CompileError {
    CompileError::Options(message)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn check(options: &str, expected: &[&str]) {
        assert_eq!(BuildOptions::parse(options).unwrap().clang_flags().collect::<Vec<_>>(), expected);
    }

    #[test]
    fn reads_options_as_hosts_write_them() {
        check("  -D N=4   -DM -U K", &["-DN=4", "-DM", "-UK"]);
        check("-DCLASS='A'", &["-DCLASS='A'"]);
        check(r#"-I "my dir" -I"C:\k" -D T="unsigned int""#, &["-DT=unsigned int", "-I", "my dir", "-I", r"C:\k"]);
        check("-DF(x,y)=((x)*(y)) -DW={1,2}", &["-DF(x,y)=((x)*(y))", "-DW={1,2}"]);
        check("-cl-nv-verbose -cl-mad-enable -O3 -Werror -fplugin=x.so", &["-cl-mad-enable"]);
    }

    #[test]
    fn a_preprocessed_program_keeps_all_but_macros_and_folders() {
        let given = "-DN=4 -cl-denorms-are-zero -I x -cl-std=cl2.0 -U M -cl-fp32-correctly-rounded-divide-sqrt -w -O3";
        let kept = "-cl-std=CL2.0 -cl-denorms-are-zero -cl-fp32-correctly-rounded-divide-sqrt -w -O3";
        assert_eq!(BuildOptions::parse(given).unwrap().after_preprocessing(), kept);
    }

    #[test]
    fn refusals_name_the_cause() {
        for (options, cause) in [
            ("-include secret.h", "`-include`"),
            ("@flags", "`@flags`"),
            ("-D", "macro name"),
            ("-D -load", "macro name"),
            ("-I", "folder"),
            ("-cl-std=CLC++", "C++ for OpenCL"),
            ("-cl-std=CL9", "CL3.0"),
            ("-DA=\"b", "never closed"),
        ] {
            let message = BuildOptions::parse(options).unwrap_err().to_string();
            assert!(message.contains(cause), "{options}: {message}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded_cases(512))]

        #[test]
        fn quoting_keeps_any_word_whole(word in ".*") {
            prop_assert_eq!(split(&quote_option(&word)).unwrap(), vec![word]);
        }

        #[test]
        fn only_known_flags_reach_clang(text in r#"(-[DUIWfx]|-cl-|-load|[a-z="\\ ]){0,12}"#) {
            let Ok(options) = BuildOptions::parse(&text) else { return Ok(()) };
            let mut flags = options.clang_flags();
            while let Some(flag) = flags.next() {
                if flag == "-I" {
                    prop_assert!(flags.next().is_some());
                } else {
                    prop_assert!(flag.len() > 2 && ["-D", "-U"].contains(&&flag[..2]) || CODE_FLAGS.contains(&&*flag));
                }
            }
        }
    }
}
