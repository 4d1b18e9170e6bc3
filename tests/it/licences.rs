//! The binary carries the notices of the code that it bundles.

use std::collections::BTreeMap;

use crate::support::Sandbox;

/// The text of each part of `kerncast licences`, by its title.
fn parts() -> BTreeMap<String, String> {
    let outcome = Sandbox::with(&[]).run(&["licences"]);
    assert_eq!(outcome.stderr, "");
    let notices = outcome.success();
    let parts = notices.split("\n======== ").filter_map(|part| part.split_once(" ========\n"));
    parts.map(|(title, text)| (title.to_owned(), text.to_owned())).collect()
}

fn part<'a>(parts: &'a BTreeMap<String, String>, name: &str) -> Option<&'a String> {
    let is_named = |title: &str| title == name || title.starts_with(&format!("{name} "));
    parts.iter().find(|(title, _)| is_named(title)).map(|(_, text)| text)
}

#[test]
fn each_kind_of_bundled_code_has_its_notice() {
    let parts = parts();
    for (name, words) in [
        ("LLVM", "LLVM Exceptions to the Apache 2.0 License"),
        ("LLVM", "TERMS AND CONDITIONS FOR USE, REPRODUCTION, AND DISTRIBUTION"),
        ("LLVM", "Unicode, Inc."),
        ("libzstd", "Redistributions in binary form"),
        ("libffi", "Anthony Green"),
        ("The page", include_str!("../../web/page/licences.txt").trim()),
        ("The Rust standard library", "Copyright: The Rust Project Developers"),
        // These two hold C code with other owners.
        ("libmimalloc-sys", "Microsoft Corporation"),
        ("tree-sitter", "src/unicode/LICENSE"),
        // This one has no file with its licence.
        ("include_dir", "the standard text of MIT"),
    ] {
        let text = part(&parts, name).unwrap_or_else(|| panic!("{name} has no part"));
        assert!(text.contains(words), "{name} lacks `{words}`");
    }
}

#[test]
fn the_crates_are_those_of_the_binary_and_each_has_a_text() {
    let parts = parts();
    let manifest: toml::Table = include_str!("../../Cargo.toml").parse().unwrap();
    for name in manifest["dependencies"].as_table().unwrap().keys() {
        assert!(part(&parts, name).is_some(), "{name} has no part");
    }
    assert!(part(&parts, "proptest").is_none(), "only the tests use it");
    for (title, text) in &parts {
        assert!(text.contains("\n-------- "), "{title} has no text");
    }
}
