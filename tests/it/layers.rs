//! Dependencies point one way, and each library stays in its module. This follows the real imports.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use syn::visit::Visit;
use syn::{Item, UseTree};

/// The floors of `docs/architecture.md`, from the ground up. Each module may use only those before it.
const FLOORS: [&[&str]; 5] = [
    &["system", "words"],
    &["launch", "builtins", "frontend", "workload", "graph", "hardware", "model"],
    &["rewrite", "balance", "space", "analysis", "advice", "baseline", "plan", "machine", "train"],
    &["app"],
    &["wire", "render", "lsp", "http", "cli"],
];

/// Each library, and the only modules that may use it.
const CONFINED_LIBRARIES: [(&str, &[&str]); 12] = [
    ("inkwell", &["frontend"]),
    ("tree_sitter", &["frontend"]),
    ("burn", &["model", "machine", "train"]),
    ("minijinja", &["space"]),
    ("opencl3", &["machine"]),
    ("axum", &["http"]),
    ("tokio", &["http"]),
    ("lsp_server", &["lsp"]),
    ("clap", &["wire", "cli"]),
    ("anstyle", &["render"]),
    ("comfy_table", &["render"]),
    ("svg", &["render"]),
];

/// Each module, and the names that it must do without. No use case can be called without one of the last two.
const FORBIDDEN_NAMES: [(&str, &[&str]); 3] =
    [("app", &["serde_json"]), ("wire", &["Advisor", "Call"]), ("render", &["Advisor", "Call"])];

type Segments = Vec<String>;

/// Every path that a file imports or spells out.
#[derive(Default)]
struct Paths(BTreeSet<Segments>);

/// For each name that `lib.rs` re-exports, such as `advisor::Limits`, the path behind it.
struct Reexports(BTreeMap<Segments, Segments>);

impl Visit<'_> for Paths {
    fn visit_item_use(&mut self, import: &syn::ItemUse) {
        self.0.extend(imported(&import.tree, &[]).into_iter().map(|(_, path)| path));
    }

    fn visit_path(&mut self, path: &syn::Path) {
        if path.segments.len() > 1 {
            self.0.insert(path.segments.iter().map(|segment| segment.ident.to_string()).collect());
        }
        syn::visit::visit_path(self, path);
    }

    fn visit_visibility(&mut self, _: &syn::Visibility) {}

    /// A macro's arguments are only tokens.
    fn visit_macro(&mut self, call: &syn::Macro) {
        let text = call.tokens.to_string().replace(" :: ", "::");
        let words = text.split(|letter: char| !letter.is_alphanumeric() && !"_:".contains(letter));
        self.0
            .extend(words.filter(|word| word.contains("::")).map(|path| path.split("::").map(String::from).collect()));
        self.visit_path(&call.path);
    }
}

/// Each name that a `use` brings in, with its whole path.
fn imported(tree: &UseTree, prefix: &[String]) -> Vec<(String, Segments)> {
    let extended = |name: &syn::Ident| [prefix, &[name.to_string()]].concat();
    match tree {
        UseTree::Path(step) => imported(&step.tree, &extended(&step.ident)),
        UseTree::Name(name) => vec![(name.ident.to_string(), extended(&name.ident))],
        UseTree::Rename(renamed) => vec![(renamed.rename.to_string(), extended(&renamed.ident))],
        UseTree::Glob(_) => vec![("*".into(), prefix.into())],
        UseTree::Group(group) => group.items.iter().flat_map(|item| imported(item, prefix)).collect(),
    }
}

impl Reexports {
    fn of_this_crate() -> Reexports {
        let mut reexports = Reexports(BTreeMap::new());
        reexports.add(&syn::parse_file(include_str!("../../src/lib.rs")).unwrap().items, &[]);
        reexports
    }

    fn add(&mut self, items: &[Item], module: &[String]) {
        for item in items {
            match item {
                Item::Use(import) => {
                    for (name, mut path) in imported(&import.tree, &[]) {
                        path.retain(|segment| segment != "crate");
                        self.0.insert([module, &[name]].concat(), path);
                    }
                }
                Item::Mod(syn::ItemMod { ident, content: Some((_, inner)), .. }) => {
                    self.add(inner, &[ident.to_string()])
                }
                _ => {}
            }
        }
    }

    /// The top module that a path leads to from the module `from`, if it leads to one of this crate's.
    fn home(&self, path: &[String], from: &[String]) -> Option<String> {
        let climbs = path.iter().take_while(|segment| *segment == "super").count();
        let absolute = match path[0].as_str() {
            "crate" => path[1..].to_vec(),
            "super" => [&from[..from.len().saturating_sub(climbs)], &path[climbs..]].concat(),
            _ => return None,
        };
        let reexported = self.0.iter().find(|(name, _)| absolute.starts_with(name));
        reexported.map_or(&absolute, |(_, real)| real).first().cloned()
    }
}

/// What the file at this path below `src` does wrong.
fn violations(file: &str, text: &str) -> Vec<String> {
    let location: Segments =
        file.trim_end_matches(".rs").trim_end_matches("/mod").split('/').map(String::from).collect();
    let module = location[0].as_str();
    let order = FLOORS.concat();
    let rank = |module: &str| order.iter().position(|&known| known == module);
    let own_rank = rank(module).unwrap_or_else(|| panic!("`{module}` is on no floor"));
    let reexports = Reexports::of_this_crate();
    let mut paths = Paths::default();
    paths.visit_file(&syn::parse_file(text).unwrap());

    let mut violations = BTreeSet::new();
    for path in &paths.0 {
        if let Some(home) = reexports.home(path, &location)
            && (home == "internals" || rank(&home) > Some(own_rank))
        {
            violations.insert(home);
        }
        if CONFINED_LIBRARIES.iter().any(|(library, homes)| *library == path[0] && !homes.contains(&module)) {
            violations.insert(path[0].clone());
        }
        let forbidden = FORBIDDEN_NAMES.iter().filter(|(known, _)| *known == module).flat_map(|(_, names)| *names);
        violations
            .extend(forbidden.filter(|&name| path.iter().any(|segment| segment == name)).map(|name| name.to_string()));
    }
    violations.into_iter().collect()
}

#[test]
fn modules_keep_to_their_floors() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    for entry in walkdir::WalkDir::new(&root).into_iter().flatten() {
        let file = entry.path().strip_prefix(&root).unwrap().to_str().unwrap();
        if file.ends_with(".rs") && !["lib.rs", "main.rs", "internals.rs"].contains(&file) {
            let used = violations(file, &std::fs::read_to_string(entry.path()).unwrap());
            assert!(used.is_empty(), "{file} uses {used:?}");
        }
    }
}

#[test]
fn an_import_is_followed_however_it_is_spelled() {
    for (file, text, expected) in [
        ("workload/a.rs", "use crate::{frontend::Source, app::Call};", &["app"][..]),
        ("workload/a.rs", "use crate::Advisor as Other;", &["app"]),
        ("workload/a.rs", "use crate::advisor::{Mapping, Position};", &["advice"]),
        ("workload/a.rs", "fn f() { super::super::plan::g(); }", &["plan"]),
        ("workload/mod.rs", "fn f() { println!(\"{}\", super::table::Table::new()); }", &["render"]),
        ("plan/a.rs", "use {axum::Json, std::fmt};", &["axum"]),
        ("wire/a.rs", "use crate::app::{Call, Prediction};", &["Call"]),
        ("plan/a/b.rs", "use super::super::Task; use crate::Launch; // crate::cli", &[]),
    ] {
        assert_eq!(violations(file, text), expected, "{text}");
    }
}
