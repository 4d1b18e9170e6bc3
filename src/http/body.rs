//! Reads a request's body within the limits, as JSON or as source.

use std::borrow::Cow;
use std::fmt::Display;
use std::pin::Pin;
use std::sync::Arc;

use axum::body::{Body, HttpBody};
use axum::extract::FromRequest;
use axum::http::header;
use serde::de::DeserializeOwned;

use super::query::from_pairs;
use super::service::Service;
use crate::app::Error;
use crate::frontend::{CompileError, read_source};
use crate::launch::parse_count;
use crate::system::files::decode;
use crate::system::json::check_unique_keys;
use crate::wire::{Code, Failure, KernelRequest};

/// A client that is still sending does not see the refusal, so this much more is read and dropped.
const MAX_DISCARDED_BYTES: usize = 256 << 20;

/// A request as it has arrived. Nothing in it has been parsed yet, since that is work for a blocking thread.
pub struct Received {
    is_json: bool,
    query: String,
    body: Vec<u8>,
}

impl FromRequest<Arc<Service>> for Received {
    type Rejection = Failure;

    async fn from_request(request: axum::extract::Request, service: &Arc<Service>) -> Result<Self, Failure> {
        let settings = &service.settings;
        let (head, body) = request.into_parts();
        let media_type =
            head.headers.get(header::CONTENT_TYPE).and_then(|value| value.to_str().ok()?.split(';').next());
        let is_json = media_type.is_some_and(|media_type| media_type.trim().eq_ignore_ascii_case("application/json"));
        let announced_bytes = body.size_hint().lower() as usize;
        let is_too_large = announced_bytes > settings.body_bytes;
        if is_too_large && (announced_bytes > MAX_DISCARDED_BYTES || head.headers.contains_key(header::EXPECT)) {
            return Err(too_large(settings.body_bytes));
        }
        let body = match tokio::time::timeout(settings.client_time, read_body(body, settings.body_bytes)).await {
            Ok(body) => body?,
            Err(_) if is_too_large => return Err(too_large(settings.body_bytes)),
            Err(_) => {
                let message = format!("the body did not arrive within {} s", settings.client_time.as_secs());
                return Err(Failure::new(Code::Timeout, message));
            }
        };
        Ok(Received { is_json, query: head.uri.query().unwrap_or_default().into(), body })
    }
}

impl Received {
    /// Takes a parameter that is the route's own out of the query string.
    pub fn take<T, Problem: Display>(
        &mut self,
        name: &str,
        parse: impl Fn(&str) -> Result<T, Problem>,
    ) -> Result<Option<T>, Error> {
        let (taken, others): (Vec<_>, Vec<_>) = self.pairs()?.into_iter().partition(|(key, _)| key == name);
        self.query = serde_urlencoded::to_string(others).map_err(bad_request)?;
        match &taken[..] {
            [] => Ok(None),
            [(_, value)] => parse(value).map(Some).map_err(|problem| bad_request(format!("`{name}`: {problem}"))),
            _ => Err(bad_request(format!("`{name}` is given twice"))),
        }
    }

    pub fn take_count<T: TryFrom<u64>>(&mut self, name: &str) -> Result<Option<T>, Error> {
        self.take(name, |text| T::try_from(parse_count(text)?).map_err(|_| format!("`{text}` is too large")))
    }

    /// Takes the parameter `format`, and says whether it asks for SVG.
    pub fn take_wish_for_chart(&mut self) -> Result<bool, Error> {
        match self.take("format", str::parse::<String>)?.as_deref() {
            None | Some("json") => Ok(false),
            Some("svg") => Ok(true),
            Some(other) => Err(bad_request(format!("`format` must be json or svg, not `{other}`"))),
        }
    }

    /// The body, for a route that has taken all of its parameters.
    pub fn text(&self) -> Result<Cow<'_, str>, Error> {
        match self.pairs()?.first() {
            Some((name, _)) => Err(bad_request(format!("the query parameter `{name}` is unknown"))),
            None => Ok(decode(&self.body)),
        }
    }

    pub fn request(&self) -> Result<KernelRequest, Error> {
        if self.is_json {
            return self.json();
        }
        let source = read_source(&self.body[..]).map_err(|error| match error.kind() {
            std::io::ErrorKind::InvalidData => CompileError::NotSource(error.to_string()).into(),
            _ => Error::TooLarge(format!("the source is {error}")),
        })?;
        from_pairs(source, self.pairs()?)
    }

    pub fn json<T: DeserializeOwned>(&self) -> Result<T, Error> {
        if let Some((name, _)) = self.pairs()?.first() {
            return Err(bad_request(format!(
                "the query parameter `{name}` cannot go with a JSON body; put it in the body"
            )));
        }
        let bad_json = |error: &dyn Display| bad_request(format!("bad JSON request: {error}"));
        let body = self.body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&self.body);
        let mut reader = serde_json::Deserializer::from_slice(body);
        let value = serde_path_to_error::deserialize(&mut reader).map_err(|error| bad_json(&error))?;
        reader.end().map_err(|error| bad_json(&error))?;
        check_unique_keys(body).map_err(|error| bad_json(&error))?;
        Ok(value)
    }

    fn pairs(&self) -> Result<Vec<(String, String)>, Error> {
        serde_urlencoded::from_str(&self.query).map_err(bad_request)
    }
}

async fn read_body(mut body: Body, limit: usize) -> Result<Vec<u8>, Failure> {
    let mut bytes = Vec::new();
    let mut received = 0;
    while let Some(frame) = std::future::poll_fn(|context| Pin::new(&mut body).poll_frame(context)).await {
        let data = frame.map_err(bad_request)?.into_data().unwrap_or_default();
        received += data.len();
        if received <= limit {
            bytes.extend_from_slice(&data);
        } else if received > limit + MAX_DISCARDED_BYTES {
            break;
        }
    }
    if received <= limit { Ok(bytes) } else { Err(too_large(limit)) }
}

fn too_large(limit: usize) -> Failure {
    Failure::new(Code::TooLarge, format!("the body is larger than the limit of {} MiB", limit >> 20))
}

fn bad_request(problem: impl ToString) -> Error {
    Error::BadQuestion(problem.to_string())
}
