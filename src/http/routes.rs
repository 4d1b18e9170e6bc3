//! The routes. Each turns a request into a call of one use case, and its result into a response.

use std::sync::Arc;

use axum::extract::State;
use axum::http::header;
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use indicatif::ProgressBar;
use serde::Serialize;
use utoipa::openapi::security::{HttpAuthScheme, HttpBuilder, SecurityScheme};
use utoipa::{OpenApi, ToSchema};

use super::body::Received;
use super::guard::{guard, status};
use super::openapi::{BalanceParameters, Failures, PlanRequest, SourceParameters};
use super::question::{balance_question, question};
use super::service::Service;
use super::{Settings, metrics, page};
use crate::app::{self, Call, ClusterOrder, CoarseningOrder, Error, Hardware, PipelineFiles, Prediction};
use crate::balance::Evidence;
use crate::plan::pipeline::PlanInput;
use crate::render::gantt::gantt;
use crate::render::schedule_chart::schedule_chart;
use crate::wire::{
    BalanceResponse, Batch, CoarsenResponse, Code, Diagnostic, ExplainResponse, Failure, GraphResponse, Item,
    KernelRequest, KernelsResponse, PlanResponse, PlatformsResponse, PredictResponse, RankRequest, RankResponse,
    Results, Sweep, ViewName,
};

type Shared = State<Arc<Service>>;
type Answer = Result<Response, Error>;

#[derive(Serialize, ToSchema)]
struct Health {
    status: &'static str,
}

pub fn router(service: Arc<Service>) -> Router {
    Router::new()
        .route("/", get(page::index))
        .route("/page/{file}", get(page::file))
        .route("/predict", post(predict))
        .route("/kernels", post(kernels))
        .route("/batch", post(batch))
        .route("/sweep", post(sweep))
        .route("/rank", post(rank))
        .route("/explain", post(explain))
        .route("/coarsen", post(coarsen))
        .route("/balance", post(balance))
        .route("/plan", post(plan))
        .route("/graph", post(graph))
        .route("/platforms", get(platforms))
        .route("/health", get(health))
        .route("/metrics", get(metrics))
        .route("/openapi.json", get(async || Json(openapi())))
        .fallback(async || Failure::new(Code::NotFound, "there is no such route; /openapi.json lists them"))
        .method_not_allowed_fallback(async || Failure::new(Code::MethodNotAllowed, "this route takes another method"))
        .layer(axum::middleware::from_fn_with_state(service.clone(), guard))
        .with_state(service)
}

pub fn openapi() -> utoipa::openapi::OpenApi {
    #[derive(OpenApi)]
    #[openapi(paths(predict, kernels, batch, sweep, rank, explain, coarsen, balance, plan, graph, platforms, health, metrics), components(schemas(Failure, ViewName)), security((), ("token" = [])))]
    struct Api;
    let mut api = Api::openapi();
    let bearer = SecurityScheme::Http(HttpBuilder::new().scheme(HttpAuthScheme::Bearer).build());
    api.components.get_or_insert_default().add_security_scheme("token", bearer);
    api
}

/// The device, the coarsening factor and the workload of each kernel.
#[utoipa::path(post, path = "/predict", params(SourceParameters),
    request_body(content((KernelRequest = "application/json"), (String = "text/plain"))),
    responses((status = 200, description = "The advice.", body = PredictResponse), Failures))]
async fn predict(State(service): Shared, received: Received) -> Answer {
    let work = move |settings: &Settings, call: &Call| {
        let prediction = app::predict(call, &question(received.request()?, settings, call)?)?;
        Ok(json(PredictResponse::from(&prediction)))
    };
    service.compute(work).await
}

/// The names of a source's kernels, whatever launches they need.
#[utoipa::path(post, path = "/kernels", params(SourceParameters),
    request_body(content((KernelRequest = "application/json"), (String = "text/plain"))),
    responses((status = 200, description = "The kernels, in the order of the source.", body = KernelsResponse), Failures))]
async fn kernels(State(service): Shared, received: Received) -> Answer {
    let work = move |settings: &Settings, call: &Call| {
        let analysis = app::list_kernels(call, &question(received.request()?, settings, call)?)?;
        Ok(json(KernelsResponse::from(analysis.as_ref())))
    };
    service.compute(work).await
}

/// Several requests, each with its own answer or failure.
#[utoipa::path(post, path = "/batch", request_body = Batch,
    responses((status = 200, description = "A result for each request.", body = Results), Failures))]
async fn batch(State(service): Shared, received: Received) -> Answer {
    let work = move |settings: &Settings, call: &Call| {
        let Batch { requests } = received.json()?;
        let questions = requests.into_iter().map(|request| {
            let request =
                serde_path_to_error::deserialize(request).map_err(|error| Error::BadQuestion(error.to_string()))?;
            question(request, settings, call)
        });
        Ok(results(app::batch(call, questions)?))
    };
    service.compute(work).await
}

/// Many launches of one source, which is compiled once.
#[utoipa::path(post, path = "/sweep", request_body = Sweep,
    responses((status = 200, description = "A result for each launch.", body = Results), Failures))]
async fn sweep(State(service): Shared, received: Received) -> Answer {
    let work = move |settings: &Settings, call: &Call| {
        let Sweep { request, launches } = received.json()?;
        let question = question(request, settings, call)?;
        Ok(results(app::sweep(call, &question, launches)?))
    };
    service.compute(work).await
}

/// The values of macros and launch sizes, in the order of their predicted times.
#[utoipa::path(post, path = "/rank", request_body = RankRequest,
    responses((status = 200, description = "The candidates, the fastest first.", body = RankResponse), Failures))]
async fn rank(State(service): Shared, received: Received) -> Answer {
    let work = move |settings: &Settings, call: &Call| {
        let (request, order) = received.json::<RankRequest>()?.into_parts();
        let ranking = app::rank(call, &question(request, settings, call)?, &order, &ProgressBar::hidden())?;
        Ok(json(RankResponse::from(&ranking)))
    };
    service.compute(work).await
}

/// The advice, with the cost of each line, the bottleneck and the break-even size.
#[utoipa::path(post, path = "/explain",
    params(("clusters" = Option<u64>, Query, minimum = 1, maximum = 256), ("move_latency" = Option<u32>, Query), SourceParameters),
    request_body(content((KernelRequest = "application/json"), (String = "text/plain"))),
    responses((status = 200, description = "The explanation.", body = ExplainResponse), Failures))]
async fn explain(State(service): Shared, mut received: Received) -> Answer {
    let work = move |settings: &Settings, call: &Call| {
        let clusters = match (received.take_count("clusters")?, received.take_count("move_latency")?) {
            (Some(clusters), latency) => {
                Some(ClusterOrder { clusters, move_latency: latency.unwrap_or(app::DEFAULT_MOVE_LATENCY) })
            }
            (None, Some(_)) => return Err(Error::BadQuestion("`move_latency` needs `clusters`".into())),
            (None, None) => None,
        };
        let explained = app::explain(call, &question(received.request()?, settings, call)?, clusters)?;
        Ok(json(ExplainResponse::from(&explained)))
    };
    service.compute(work).await
}

/// The kernel with several work-items merged into each, and its new launch.
#[utoipa::path(post, path = "/coarsen",
    params(("factor" = u64, Query, minimum = 1, maximum = 64), ("dimension" = Option<u64>, Query, maximum = 2), ("stride" = Option<u64>, Query), SourceParameters),
    request_body(content((KernelRequest = "application/json"), (String = "text/plain"))),
    responses((status = 200, description = "The coarsened program.", body = Warned<CoarsenResponse>), Failures))]
async fn coarsen(State(service): Shared, mut received: Received) -> Answer {
    let work = move |settings: &Settings, call: &Call| {
        let no_factor = || Error::BadQuestion("give the factor in the query string, as in /coarsen?factor=4".into());
        let order = CoarseningOrder {
            factor: received.take_count("factor")?.ok_or_else(no_factor)?,
            dimension: received.take_count("dimension")?.unwrap_or(0),
            stride: received.take_count("stride")?,
        };
        let coarsened = app::coarsen(call, &question(received.request()?, settings, call)?, order)?;
        Ok(json_with_warnings(CoarsenResponse::new(coarsened, order), call))
    };
    service.compute(work).await
}

/// The best schedule for an irregular loop over the request's `matrix`, and the kernel rewritten for it.
#[utoipa::path(post, path = "/balance", params(BalanceParameters, SourceParameters),
    request_body(content((KernelRequest = "application/json"), (String = "text/plain"))),
    responses((status = 200, description = "The schedules and the rewrite.", content((Warned<BalanceResponse> = "application/json"), (String = "image/svg+xml"))), Failures))]
async fn balance(State(service): Shared, mut received: Received) -> Answer {
    let work = move |settings: &Settings, call: &Call| {
        let wants_chart = received.take_wish_for_chart()?;
        let question = balance_question(&mut received, settings, call)?;
        if wants_chart && !matches!(question.evidence, Evidence::Matrix(_)) {
            return Err(Error::BadQuestion("a chart needs a `matrix`".into()));
        }
        let balancing = app::balance(call, question)?;
        if wants_chart {
            return Ok(svg(schedule_chart(&balancing.choice)));
        }
        let response = BalanceResponse::from(&balancing);
        balancing.rewritten.map(|_| json_with_warnings(response, call))
    };
    service.compute(work).await
}

/// A device and a start for each step of a pipeline or a task graph. With `format=svg`, a Gantt chart.
#[utoipa::path(post, path = "/plan", params(("format" = Option<String>, Query, pattern = "^(json|svg)$")),
    request_body(content((PlanRequest = "application/json"), (String = "application/toml"))),
    responses((status = 200, description = "The plan.", content((Warned<PlanResponse> = "application/json"), (String = "image/svg+xml"))), Failures))]
async fn plan(State(service): Shared, mut received: Received) -> Answer {
    let work = move |settings: &Settings, call: &Call| {
        let wants_chart = received.take_wish_for_chart()?;
        let input = PlanInput::parse(&received.text()?).map_err(Error::BadQuestion)?;
        let planned =
            app::plan(call, &input, PipelineFiles::None { default_platform: &settings.platform }, Hardware::AsListed)?;
        Ok(if wants_chart { svg(gantt(&planned)) } else { json_with_warnings(PlanResponse::from(&planned), call) })
    };
    service.compute(work).await
}

/// The graphs that the model reads.
#[utoipa::path(post, path = "/graph", params(("view" = Option<ViewName>, Query), SourceParameters),
    request_body(content((KernelRequest = "application/json"), (String = "text/plain"))),
    responses((status = 200, description = "A graph for each kernel.", body = GraphResponse), Failures))]
async fn graph(State(service): Shared, mut received: Received) -> Answer {
    let work = move |settings: &Settings, call: &Call| {
        let view = received.take("view", |name| serde_json::from_value(name.into()))?;
        let extraction = app::graph(call, &question(received.request()?, settings, call)?)?;
        Ok(json(GraphResponse::new(&extraction, view.unwrap_or_default())))
    };
    service.compute(work).await
}

/// The known hardware.
#[utoipa::path(get, path = "/platforms",
    params(("filter" = Option<String>, Query, description = "Words that each listed device has in its name, architecture or kind.")),
    responses((status = 200, description = "Platforms and devices.", body = PlatformsResponse), Failures))]
async fn platforms(State(service): Shared, mut received: Received) -> Answer {
    let work = move |settings: &Settings, call: &Call| {
        let filter = received.take("filter", str::parse::<String>)?;
        let known = app::known_hardware(call.advisor.model(), &settings.platform, filter.as_deref());
        Ok(json(PlatformsResponse::from(known)))
    };
    service.compute(work).await
}

/// Answers once the service is ready. It needs no token.
#[utoipa::path(get, path = "/health", security(()), responses((status = 200, description = "Ready.", body = Health)))]
async fn health() -> Json<Health> {
    Json(Health { status: "ok" })
}

/// Prometheus metrics.
#[utoipa::path(get, path = "/metrics",
    responses((status = 200, description = "The metrics.", body = String, content_type = "application/openmetrics-text"), Failures))]
async fn metrics(State(service): Shared) -> impl IntoResponse {
    ([(header::CONTENT_TYPE, metrics::CONTENT_TYPE)], service.metrics_text())
}

fn results(outcomes: impl Iterator<Item = Result<Prediction, Error>>) -> Response {
    let item = |outcome: Result<Prediction, Error>| match outcome {
        Ok(prediction) => Item::Answered { status: 200, response: (&prediction).into() },
        Err(error) => Item::Failed { status: status((&error).into()).as_u16(), failure: error.into() },
    };
    json(Results { results: outcomes.map(item).collect() })
}

fn json(value: impl Serialize) -> Response {
    Json(value).into_response()
}

/// An answer, with the warnings about its source and its settings.
#[derive(Serialize, utoipa::ToSchema)]
struct Warned<Answer: utoipa::ToSchema> {
    #[serde(flatten)]
    answer: Answer,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    diagnostics: Vec<Diagnostic>,
}

/// Adds the call's warnings to an answer that has no diagnostics of its own.
fn json_with_warnings(answer: impl Serialize + utoipa::ToSchema, call: &Call) -> Response {
    json(Warned { answer, diagnostics: call.warnings().iter().map(Diagnostic::from).collect() })
}

fn svg(chart: String) -> Response {
    ([(header::CONTENT_TYPE, "image/svg+xml")], chart).into_response()
}
