//! The HTTP service. It reads requests, calls the application on a blocking thread, and writes JSON.

mod body;
mod connections;
mod guard;
mod metrics;
mod openapi;
mod page;
mod query;
mod question;
mod routes;
mod service;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use tokio::net::TcpListener;
use tokio::signal::unix::{SignalKind, signal};

pub use self::routes::openapi;
use self::service::Service;
use crate::app::WorkerPool;
use crate::hardware::Platform;
use crate::model::Model;

pub struct Settings {
    pub listen: String,
    pub token: Option<String>,
    pub model: Arc<Model>,
    /// Where SIGHUP loads the model from again.
    pub model_folder: Option<PathBuf>,
    /// The platform of requests that name none.
    pub platform: Arc<Platform>,
    pub workers: Arc<WorkerPool>,
    /// The places in the queue.
    pub admitted: usize,
    pub body_bytes: usize,
    pub client_time: Duration,
    pub request_time: Duration,
    pub cache_bytes: u64,
}

/// Serves until SIGINT or SIGTERM, and then finishes the requests that have begun.
pub fn serve(settings: Settings) -> std::io::Result<()> {
    let threads = settings.most_in_progress();
    tokio::runtime::Builder::new_multi_thread().enable_all().max_blocking_threads(threads).build()?.block_on(async {
        let mut interrupt = signal(SignalKind::interrupt())?;
        let mut terminate = signal(SignalKind::terminate())?;
        let mut hangup = signal(SignalKind::hangup())?;
        let listener = TcpListener::bind(&settings.listen).await?;
        let service = Arc::new(Service::new(settings));
        let reloader = service.clone();
        tokio::spawn(async move {
            while hangup.recv().await.is_some() {
                tokio::task::block_in_place(|| reloader.reload_model());
            }
        });
        tracing::info!(address = %listener.local_addr()?, model = service.advisor().model().version(), "listening");
        let stop = async {
            tokio::select! { _ = interrupt.recv() => {}, _ = terminate.recv() => {} }
            tracing::info!("stopping");
        };
        connections::accept(listener, routes::router(service.clone()), service.settings.client_time, stop).await;
        Ok(())
    })
}
