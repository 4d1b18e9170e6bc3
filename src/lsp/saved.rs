//! A document as it was last saved, which the hints compare the present times with.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;
use std::time::SystemTime;

use super::text::Text;
use crate::advice::Times;
use crate::app::Prediction;
use crate::system::files::read_text_file;

pub struct Saved {
    pub text: Arc<Text>,
    /// None until they are known for the present headers and settings.
    pub times: Option<Arc<SavedTimes>>,
    /// When the file had last been changed, at the time that the text was taken.
    modified: Option<SystemTime>,
}

/// By the kernel's name. The strings of a host file may define several kernels of one name, which are kept in order.
#[derive(Default)]
pub struct SavedTimes(HashMap<String, Vec<Times>>);

impl Saved {
    /// The editor has just written `text` to `path`.
    pub fn new(path: &Path, text: Arc<Text>) -> Saved {
        Saved { text, times: None, modified: modified(path) }
    }

    /// An editor may open a document with changes that were never saved.
    pub fn read(path: &Path) -> Option<Saved> {
        // Reading a pipe or a device could hold up the server for ever.
        let text = read_text_file(Some(path).filter(|path| path.is_file())?).ok()?;
        Some(Saved::new(path, Arc::new(Text::new(&text))))
    }

    /// Another program may write the file, and then the editor sends no save.
    pub fn follow_disk(&mut self, path: &Path) {
        if modified(path) != self.modified
            && let Some(on_disk) = Saved::read(path)
        {
            *self = on_disk;
        }
    }
}

impl SavedTimes {
    pub fn new<'a>(predictions: impl Iterator<Item = &'a Prediction>) -> SavedTimes {
        let mut by_name = HashMap::<String, Vec<Times>>::new();
        for (kernel, advice) in predictions.flat_map(Prediction::kernels) {
            by_name.entry(kernel.name.clone()).or_default().push(advice.time);
        }
        SavedTimes(by_name)
    }

    /// `namesakes_before` counts the earlier kernels of the same name.
    pub fn of(&self, name: &str, namesakes_before: usize) -> Option<&Times> {
        self.0.get(name)?.get(namesakes_before)
    }
}

pub fn modified(path: &Path) -> Option<SystemTime> {
    path.metadata().and_then(|metadata| metadata.modified()).ok()
}
