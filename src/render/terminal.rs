//! What all text for a terminal shares: its styles, its labelled lines and its diagnostics.

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use anstyle::{AnsiColor, Style};

use super::phrases::Field;
use crate::wire::{Diagnostic, Failure};

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const VERDICT: Style = AnsiColor::Green.on_default().bold();
const WARNING: Style = AnsiColor::Yellow.on_default().bold();
const ERROR: Style = AnsiColor::Red.on_default().bold();

/// The user's text, with nothing in it that a terminal would act on.
pub fn plain(text: &str) -> String {
    text.replace('\t', "    ").replace(|letter: char| letter.is_control() && letter != '\n', "\u{fffd}")
}

/// A line for each field. A verdict, which stands before two spaces, is highlighted.
pub fn fields(fields: impl IntoIterator<Item = Field>) -> String {
    let mut lines = String::new();
    for (label, text) in fields {
        let style = if label == "warning" { WARNING } else { Style::new() };
        let mut text = plain(&text);
        if let Some((verdict, rest)) = text.split_once("  ") {
            text = format!("{VERDICT}{verdict}{VERDICT:#}  {rest}");
        }
        lines += &format!("  {style}{label:<11}{style:#}{text}\n");
    }
    lines
}

/// The diagnostics of a failure say all that its message does.
pub fn failure(failure: &Failure) -> String {
    if failure.diagnostics.is_empty() {
        format!("{ERROR}error{ERROR:#}: {}\n", plain(&failure.error.message))
    } else {
        failure.diagnostics.iter().map(diagnostic).collect()
    }
}

pub fn warning(message: &str) -> String {
    format!("{WARNING}warning{WARNING:#}: {}\n", plain(message))
}

pub fn note(message: &str) -> String {
    format!("{BOLD}note{BOLD:#}: {}\n", plain(message))
}

pub fn diagnostic(Diagnostic { file, line, column, severity, message, excerpt, .. }: &Diagnostic) -> String {
    let level = match *severity {
        "error" => Level::ERROR,
        "warning" => Level::WARNING,
        _ => Level::NOTE,
    };
    let title = Group::with_title(level.primary_title(message));
    let group = match excerpt {
        Some(text) => {
            let word = AnnotationKind::Primary.span(word_at(text, *column));
            title.element(Snippet::source(text).path(file).line_start(*line as usize).annotation(word))
        }
        None => title.element(Origin::path(file).line(*line as usize).char_column(*column as usize)),
    };
    Renderer::styled().render(&[group]) + "\n"
}

/// The bytes of the word that starts at a column, which counts characters from 1.
pub fn word_at(text: &str, column: u32) -> std::ops::Range<usize> {
    let start = text.char_indices().nth(column.saturating_sub(1) as usize).map_or(text.len(), |(start, _)| start);
    let after_word = text[start..].trim_start_matches(|letter: char| letter.is_alphanumeric() || letter == '_');
    start..text.len() - after_word.len()
}
