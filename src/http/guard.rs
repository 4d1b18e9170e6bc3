//! What surrounds every request: the token, the log line, the metrics, and the status of a failure.

use std::sync::Arc;
use std::time::Instant;

use axum::Json;
use axum::extract::{MatchedPath, Request, State};
use axum::http::{HeaderValue, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use subtle::ConstantTimeEq;

use super::service::Service;
use crate::app::Error;
use crate::wire::{Code, Failure};

/// A browser cannot send a token when it loads a page, and the page itself holds nothing of the user's.
const OPEN_ROUTES: [&str; 3] = ["/health", "/", "/page/{file}"];

/// The log has the route and never the query or a message, since those can quote the source.
pub async fn guard(State(service): State<Arc<Service>>, request: Request, next: Next) -> Response {
    let start = Instant::now();
    let matched = request.extensions().get::<MatchedPath>().cloned();
    let route = matched.as_ref().map_or("unknown", MatchedPath::as_str);
    let response = match &service.settings.token {
        Some(token) if !OPEN_ROUTES.contains(&route) && !bears(&request, token) => {
            Failure::new(Code::Unauthorized, "send the token as `Authorization: Bearer TOKEN`").into_response()
        }
        _ => next.run(request).await,
    };
    let status = response.status().as_u16();
    let time = start.elapsed();
    service.metrics.record(route, status, time);
    if route != "/health" {
        tracing::info!(route, status, microseconds = time.as_micros() as u64, "answered");
    }
    response
}

fn bears(request: &Request, token: &str) -> bool {
    let credentials =
        request.headers().get(header::AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
    credentials.is_some_and(|(scheme, given)| {
        scheme.eq_ignore_ascii_case("bearer") && given.as_bytes().ct_eq(token.as_bytes()).into()
    })
}

pub fn status(code: Code) -> StatusCode {
    match code {
        Code::BadRequest | Code::BadOptions | Code::BadPlatform | Code::BadFile => StatusCode::BAD_REQUEST,
        Code::Unauthorized => StatusCode::UNAUTHORIZED,
        Code::NotFound => StatusCode::NOT_FOUND,
        Code::MethodNotAllowed => StatusCode::METHOD_NOT_ALLOWED,
        Code::Timeout => StatusCode::REQUEST_TIMEOUT,
        Code::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
        Code::CompileError
        | Code::CompileLimit
        | Code::TimeLimit
        | Code::NoKernel
        | Code::UnknownKernel
        | Code::BadLaunch
        | Code::CannotCoarsen
        | Code::CannotBalance
        | Code::CannotPlan => StatusCode::UNPROCESSABLE_ENTITY,
        Code::Busy => StatusCode::TOO_MANY_REQUESTS,
        Code::Unavailable => StatusCode::SERVICE_UNAVAILABLE,
    }
}

impl IntoResponse for Error {
    fn into_response(self) -> Response {
        Failure::from(self).into_response()
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        let advice = match self.error.code {
            Code::Busy | Code::Unavailable => Some([(header::RETRY_AFTER, HeaderValue::from(1))]),
            Code::Unauthorized => Some([(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"))]),
            _ => None,
        };
        (status(self.error.code), advice, Json(self)).into_response()
    }
}
