//! The page at `/`, from the files in `web/page/`.

use axum::Json;
use axum::extract::Path;
use axum::http::header;
use axum::response::{IntoResponse, Response};
use include_dir::{Dir, include_dir};
use serde_json::json;

use crate::system::files::embedded_texts;
use crate::wire::{Code, Failure};

static FILES: Dir = include_dir!("$CARGO_MANIFEST_DIR/web/page");
static EXAMPLES: Dir = include_dir!("$CARGO_MANIFEST_DIR/examples/kernels");
/// The browser itself then refuses anything from outside, and any markup that a source might smuggle in.
const POLICY: &str = "default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'none'; \
    frame-ancestors 'none'; require-trusted-types-for 'script'";

pub async fn index() -> Result<Response, Failure> {
    file(Path("index.html".into())).await
}

pub async fn file(Path(name): Path<String>) -> Result<Response, Failure> {
    if name == "examples.json" {
        let examples = embedded_texts(&EXAMPLES).map(|(name, source)| json!({ "name": name, "source": source }));
        return Ok(Json(examples.collect::<Vec<_>>()).into_response());
    }
    let file = embedded_texts(&FILES).find(|(known, _)| *known == name);
    let (_, text) = file.ok_or_else(|| Failure::new(Code::NotFound, "the page has no such file"))?;
    let media_type = match name.rsplit('.').next() {
        Some("html") => "text/html; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        Some("txt") => "text/plain; charset=utf-8",
        Some("svg") => "image/svg+xml",
        _ => "text/javascript; charset=utf-8",
    };
    let headers = [
        (header::CONTENT_TYPE, media_type),
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::CACHE_CONTROL, "no-cache"),
    ];
    Ok((headers, text).into_response())
}
