//! From what a client sent to the question that the application takes. No request reaches a file of this machine.

use std::sync::Arc;

use super::Settings;
use super::body::Received;
use crate::app::{self, BalanceQuestion, Call, Error, Project, Question};
use crate::balance::{Evidence, Matrix, MatrixColumns, Preferences, Sizes};
use crate::frontend::{Language, Source};
use crate::hardware::Platform;
use crate::launch::Launch;
use crate::wire::{KernelRequest, SourceText};
use crate::workload::LaunchError;

const MAX_FILES: usize = 1024;

pub fn question(mut request: KernelRequest, settings: &Settings, call: &Call) -> Result<Question, Error> {
    let matrix = take_matrix(&mut request, call)?;
    question_with(request, matrix.as_ref(), settings)
}

pub fn balance_question(received: &mut Received, settings: &Settings, call: &Call) -> Result<BalanceQuestion, Error> {
    let sizes = received.take("sizes", str::parse::<Sizes>)?;
    let preferences = Preferences {
        warp: received.take_count("warp")?,
        group_size: received.take_count("group_size")?,
        schedule: received.take("schedule", |name| serde_json::from_value(name.into()))?,
    };
    let mut request = received.request()?;
    let platform = platform(&request, settings)?;
    let matrix = take_matrix(&mut request, call)?;
    let has_kernel = match &request.source {
        Some(SourceText::One(text)) => !text.is_empty(),
        Some(SourceText::Several(texts)) => !texts.is_empty(),
        None => false,
    };
    let has_launch = request.launch.is_some() || request.typed_launch.is_some();
    let describes_kernel =
        request.language.is_some() || request.kernel.is_some() || request.options.is_some() || has_launch;
    if describes_kernel && !has_kernel {
        return Err(Error::BadQuestion("`language`, `kernel`, `options` and `launch` need a `source`".into()));
    }
    let kernel = has_kernel.then(|| question_with(request, matrix.as_ref(), settings)).transpose()?;
    let evidence = match (matrix, sizes) {
        (Some(_), Some(_)) => return Err(Error::BadQuestion("give either a `matrix` or its `sizes`".into())),
        (Some(matrix), None) => Evidence::Matrix(matrix),
        (None, Some(sizes)) => Evidence::Sizes(sizes),
        (None, None) => Evidence::Nothing,
    };
    Ok(BalanceQuestion { kernel, platform, evidence, preferences })
}

fn question_with(request: KernelRequest, matrix: Option<&Matrix>, settings: &Settings) -> Result<Question, Error> {
    let platform = platform(&request, settings)?;
    let mut texts = match request.source {
        Some(SourceText::One(text)) => vec![text],
        Some(SourceText::Several(texts)) => texts,
        None => return Err(Error::BadQuestion("bad JSON request: missing field `source`".into())),
    };
    let headers = request.headers.unwrap_or_default();
    if headers.len() + texts.len() > MAX_FILES {
        return Err(Error::TooLarge(format!("a request may have at most {MAX_FILES} headers and sources")));
    }
    let last_text = texts.pop().unwrap_or_default();
    let options = request.options.unwrap_or_default();
    let mut source =
        Source { language: request.language, kernel: request.kernel, options, headers, ..Source::new(last_text) };
    let language = language_of(&source, &texts);
    let ending = match language {
        Language::OpenCl => "cl",
        Language::Cuda => "cu",
        Language::Hip => "hip",
    };
    if language.is_cpp() {
        source.name = format!("source.{ending}");
        source.language = Some(language);
    }
    for (text, number) in texts.into_iter().zip(1..) {
        let name = format!("source-{number}.{ending}");
        source.preludes.push(name.clone());
        source.headers.insert(name, text);
    }
    let mut launch = Launch { rows: matrix.map(app::matrix_rows), ..request.launch.unwrap_or_default() };
    for (setting, text) in request.typed_launch.unwrap_or_default() {
        add_typed_setting(&mut launch, &setting, &text)?;
    }
    let matrix_notes = matrix.map(|matrix| matrix.notes.clone()).unwrap_or_default();
    Ok(Question { source, launch, matrix_notes, platform, project: Project::default() })
}

fn add_typed_setting(launch: &mut Launch, setting: &str, text: &str) -> Result<(), Error> {
    match launch.read_setting(setting, text) {
        Ok(true) => Ok(()),
        Ok(false) => Err(Error::BadQuestion(format!("`typed_launch` has the unknown key `{setting}`"))),
        Err(problem) => Err(LaunchError::new(setting, problem).into()),
    }
}

/// Where the program is several strings, any of them may be the one that shows its language.
fn language_of(source: &Source, earlier_texts: &[String]) -> Language {
    if earlier_texts.is_empty() || source.language.is_some() {
        return source.language();
    }
    Source::new(format!("{}\n{}", earlier_texts.join("\n"), source.text)).language()
}

fn platform(request: &KernelRequest, settings: &Settings) -> Result<Arc<Platform>, Error> {
    match &request.platform {
        Some(name) => app::find_shipped_platform(name, &settings.platform).map(Arc::new),
        None => Ok(settings.platform.clone()),
    }
}

fn take_matrix(request: &mut KernelRequest, call: &Call) -> Result<Option<Matrix>, Error> {
    let bad = |field: &str, problem: &str| Error::BadQuestion(format!("`{field}`: {problem}"));
    let columns = request.matrix_columns.take().map(|columns| columns.parse::<MatrixColumns>());
    let columns = columns.transpose().map_err(|problem| bad("matrix_columns", &problem))?;
    let Some(text) = request.matrix.take() else {
        return if columns.is_some() { Err(bad("matrix_columns", "there is no `matrix`")) } else { Ok(None) };
    };
    // Even a short text can declare millions of rows.
    call.join_queue()?;
    let matrix = Matrix::parse_columns(&text, columns.as_ref());
    matrix.map(Some).map_err(|problem| bad("matrix", &problem.replace("--matrix-columns", "`matrix_columns`")))
}
