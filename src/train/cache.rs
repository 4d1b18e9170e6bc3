//! Keeps what took long to learn, under a key of everything that decided it.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::system::destination::Destination;
use crate::system::files::{cache_folder, sha256};

/// The same data gives the same key in one release.
pub fn key_of(inputs: &impl Serialize) -> String {
    sha256(&[env!("CARGO_PKG_VERSION").as_bytes(), &postcard::to_stdvec(inputs).expect("these are plain data")])
}

pub fn cached<Learned: Serialize + DeserializeOwned>(key: &str, learn: impl FnOnce() -> Learned) -> Learned {
    let path = cache_folder().join("pretrained").join(key);
    if let Some(kept) = std::fs::read(&path).ok().and_then(|bytes| postcard::from_bytes(&bytes).ok()) {
        tracing::debug!("a trained network comes from {}", path.display());
        return kept;
    }
    let learned = learn();
    let bytes = postcard::to_stdvec(&learned).expect("this is plain data");
    if let Err(error) = Destination::new(&path, &[]).and_then(|file| file.write(bytes)) {
        tracing::warn!("cannot keep a trained network in {}: {error}", path.display());
    }
    learned
}
