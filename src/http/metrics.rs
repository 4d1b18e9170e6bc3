//! Prometheus metrics.

use std::sync::atomic::Ordering;
use std::time::Duration;

use prometheus_client::encoding::EncodeLabelSet;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;

pub const CONTENT_TYPE: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

pub struct Metrics {
    cache_hits: Counter,
    cache_misses: Counter,
    requests: Family<Labels, Counter>,
    seconds: Family<Labels, Histogram>,
    queued: Gauge,
    in_progress: Gauge,
    worker_losses: Counter,
    registry: Registry,
}

/// What other parts of the service count for themselves.
pub struct Readings {
    pub cache_hits: u64,
    pub cache_misses: u64,
    pub queued: usize,
    pub in_progress: usize,
    pub worker_losses: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, EncodeLabelSet)]
struct Labels {
    route: String,
    status: u16,
}

impl Default for Metrics {
    fn default() -> Self {
        fn add<M: prometheus_client::registry::Metric + Clone>(
            registry: &mut Registry,
            name: &str,
            help: &str,
            metric: M,
        ) -> M {
            registry.register(name, help, metric.clone());
            metric
        }
        let mut registry = Registry::with_prefix("kerncast");
        let buckets: fn() -> Histogram = || Histogram::new(exponential_buckets(1e-4, 3.0, 12));
        Metrics {
            cache_hits: add(&mut registry, "cache_hits", "Sources whose analysis was in the cache", Counter::default()),
            cache_misses: add(&mut registry, "cache_misses", "Sources whose analysis was not", Counter::default()),
            requests: add(&mut registry, "requests", "Requests answered", Family::default()),
            seconds: add(&mut registry, "request_seconds", "The time to answer", Family::new_with_constructor(buckets)),
            queued: add(
                &mut registry,
                "queued",
                "Requests that are compiling, waiting to, or doing other long work",
                Gauge::default(),
            ),
            in_progress: add(
                &mut registry,
                "in_progress",
                "Requests being worked on, the queued ones included",
                Gauge::default(),
            ),
            worker_losses: add(
                &mut registry,
                "worker_losses",
                "Workers that crashed, hung or were killed",
                Counter::default(),
            ),
            registry,
        }
    }
}

impl Metrics {
    pub fn record(&self, route: &str, status: u16, time: Duration) {
        let labels = Labels { route: route.into(), status };
        self.requests.get_or_create(&labels).inc();
        self.seconds.get_or_create(&labels).observe(time.as_secs_f64());
    }

    pub fn text(&self, readings: Readings) -> String {
        self.cache_hits.inner().store(readings.cache_hits, Ordering::Relaxed);
        self.cache_misses.inner().store(readings.cache_misses, Ordering::Relaxed);
        self.queued.set(readings.queued as i64);
        self.in_progress.set(readings.in_progress as i64);
        self.worker_losses.inner().store(readings.worker_losses, Ordering::Relaxed);
        let mut text = String::new();
        prometheus_client::encoding::text::encode(&mut text, &self.registry).expect("a string takes any text");
        text
    }
}
