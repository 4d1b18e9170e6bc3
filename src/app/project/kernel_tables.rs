//! Which `[kernels.NAME]` tables are for a kernel. In C++, a plain name covers every overload and instance.

use itertools::Itertools;

use super::{KernelSettings, Project};
use crate::hardware::DeviceKind;
use crate::launch::Launch;

impl Project {
    /// The launches of the kernel's tables, each with the table's name. The most specific comes first.
    pub(in crate::app) fn launches_of(&self, kernel: &str) -> impl Iterator<Item = (&str, &Launch)> {
        self.tables_of(kernel).into_iter().map(|(name, settings)| (name.as_str(), &settings.launch))
    }

    pub(in crate::app) fn pinned_device(&self, kernel: &str) -> Option<DeviceKind> {
        self.tables_of(kernel).into_iter().find_map(|(_, settings)| settings.device)
    }

    pub(super) fn tables_of(&self, kernel: &str) -> Vec<(&String, &KernelSettings)> {
        let is_plain = !kernel.contains([':', '<', '(']);
        if is_plain {
            return self.kernels.get_key_value(kernel).into_iter().collect();
        }
        let covering = self.kernels.iter().filter(|(name, _)| covers(name, kernel));
        covering.sorted_by_key(|(name, _)| (!name.contains('('), !name.contains('<'), !name.contains("::"))).collect()
    }
}

/// Whether `written` is the kernel's name in any spacing, perhaps without its namespaces or its arguments.
pub(super) fn covers(written: &str, kernel: &str) -> bool {
    let written: String = written.split_whitespace().collect();
    let kernel: String = kernel.trim_start_matches("(anonymous namespace)::").split_whitespace().collect();
    let arguments_start = kernel.find('<').unwrap_or(kernel.len());
    let inner_starts = kernel[..arguments_start].match_indices("::").map(|(start, _)| start + 2);
    [0].into_iter().chain(inner_starts).any(|start| {
        kernel[start..].strip_prefix(&written).is_some_and(|rest| rest.is_empty() || rest.starts_with(['<', '(']))
    })
}

/// The one word of a name, such as `ns::adam<float>` or `size.x`, that is sure to stand in the source.
pub(super) fn plain_word(name: &str) -> &str {
    let qualified = name.split(['.', '@', '<', '(']).next().unwrap_or(name);
    qualified.rsplit("::").next().unwrap_or(qualified).trim()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_may_leave_out_namespaces_and_arguments() {
        let kernel = "ns::adam<std::byte, 4>";
        for written in ["adam", "ns::adam", "adam<std::byte,4>", "ns::adam< std::byte, 4 >"] {
            assert!(covers(written, kernel), "{written}");
        }
        for written in ["ns", "ada", "dam", "byte", "adam<std::byte>", "other::adam"] {
            assert!(!covers(written, kernel), "{written}");
        }
    }
}
