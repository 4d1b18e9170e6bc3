//! The declarations that some kernels reach, by name. They make a program without its host code.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::declarations::{Declaration, DeclarationId, Declarations};
use super::head::Shape;
use super::writer::NumberedWriter;
use crate::frontend::TokenKind;

/// The names that the compiler looks up by itself where a program has this keyword.
const IMPLIED_NAMES: [(&str, &[&str]); 2] =
    [("for", &["begin", "end"]), ("auto", &["initializer_list", "tuple_size", "tuple_element", "get"])];

pub struct Selection<'s, 'a> {
    program: &'s Declarations<'a>,
    is_kept: Vec<bool>,
    mentioned: FxHashSet<&'a str>,
    /// The declarations that come in as soon as a name is mentioned.
    waiting: FxHashMap<&'a str, Vec<DeclarationId>>,
    pending: Vec<DeclarationId>,
    left_out: &'s FxHashSet<DeclarationId>,
}

impl<'s, 'a> Selection<'s, 'a> {
    /// `is_ours` tells the tokens of kerncast's own headers. No kernel comes in but those among `roots`.
    pub fn new(
        program: &'s Declarations<'a>,
        roots: &[DeclarationId],
        names: impl Iterator<Item = &'a str>,
        left_out: &'s FxHashSet<DeclarationId>,
        is_ours: impl Fn(usize) -> bool,
    ) -> Self {
        let mut selection = Selection {
            program,
            is_kept: vec![false; program.all.len()],
            mentioned: names.collect(),
            waiting: FxHashMap::default(),
            pending: roots.to_vec(),
            left_out,
        };
        let scopes = program.all.iter().filter(|declaration| declaration.head.shape == Shape::Scope);
        let namespaces: FxHashSet<&str> = scopes.flat_map(|scope| selection.names_of(scope)).collect();
        for (id, declaration) in program.iter().filter(|&(id, _)| program.class_of(id).is_none()) {
            let head = &declaration.head;
            match head.shape {
                Shape::Scope => selection.is_kept[id.0] = true,
                Shape::UsingNamespace => selection.offer_using(id, &namespaces),
                _ if !head.is_for_device || head.is_kernel || head.is_instantiation => {}
                Shape::Function if head.names.is_empty() && is_ours(declaration.tokens.start) => {
                    // Our operators are many, and each takes one of our own types.
                    selection.await_any(id, head.parameters.clone());
                }
                Shape::Function if head.names.is_empty() => selection.pending.push(id),
                _ => selection.await_any(id, head.names.iter().copied()),
            }
        }
        while let Some(id) = selection.pending.pop() {
            selection.keep(id);
        }
        selection
    }

    pub fn has(&self, id: DeclarationId) -> bool {
        self.is_kept[id.0]
    }

    pub fn mentions(&self, name: &str) -> bool {
        self.mentioned.contains(name)
    }

    /// The kept tokens, each on the line of its number plus one.
    pub fn numbered_text(&self) -> String {
        let mut writer = NumberedWriter::new(self.program);
        self.write(&self.program.top, &mut writer);
        writer.text
    }

    fn names_of(&self, declaration: &'s Declaration) -> impl Iterator<Item = &'a str> + use<'s, 'a> {
        let tokens = self.program.tokens;
        declaration.head.names.iter().map(|&token| tokens.text(token))
    }

    /// A namespace of the host's may be in a missing header, and may also be known by an alias.
    fn offer_using(&mut self, id: DeclarationId, namespaces: &FxHashSet<&str>) {
        let mut names = self.names_of(self.program.get(id));
        if names.any(|name| namespaces.contains(name) || self.waiting.contains_key(name)) {
            self.pending.push(id);
        }
    }

    fn await_any(&mut self, id: DeclarationId, names: impl Iterator<Item = usize>) {
        let tokens = self.program.tokens;
        let is_reserved = |token: usize| {
            matches!(tokens.text(token + 1), "," | ")")
                && tokens.text(token).starts_with("__")
                && !matches!(tokens.text(token - 1), "(" | ",")
        };
        for token in names.filter(|&token| tokens.kind(token) == TokenKind::Identifier) {
            if self.program.get(id).head.names.is_empty() && is_reserved(token) {
                continue;
            }
            if self.mentioned.contains(tokens.text(token)) {
                return self.pending.push(id);
            }
            self.waiting.entry(tokens.text(token)).or_default().push(id);
        }
    }

    fn keep(&mut self, id: DeclarationId) {
        if self.left_out.contains(&id) || std::mem::replace(&mut self.is_kept[id.0], true) {
            return;
        }
        let declaration = self.program.get(id);
        let Some(body) = declaration.head.body.as_ref().filter(|_| !declaration.members.is_empty()) else {
            return self.mention_all(declaration.tokens.clone());
        };
        self.mention_all(declaration.tokens.start..body.start);
        self.mention_all(body.end..declaration.tokens.end);
        for &member in &declaration.members {
            let head = &self.program.get(member).head;
            match head.shape {
                Shape::Function if !head.is_for_device => {}
                Shape::Function if !head.is_implicit => self.await_any(member, head.names.iter().copied()),
                _ => self.pending.push(member),
            }
        }
    }

    fn mention_all(&mut self, range: Range<usize>) {
        let tokens = self.program.tokens;
        for token in range {
            for pragma in tokens.pragmas_before(token) {
                for word in pragma.text.split(|letter: char| !letter.is_alphanumeric() && letter != '_') {
                    self.mention(word);
                }
            }
            let word = tokens.text(token);
            match tokens.kind(token) {
                TokenKind::Identifier => self.mention(word),
                TokenKind::Keyword => {
                    let implied = IMPLIED_NAMES.iter().filter(|(keyword, _)| *keyword == word);
                    for name in implied.flat_map(|(_, names)| *names) {
                        self.mention(name);
                    }
                }
                _ => {}
            }
        }
    }

    fn mention(&mut self, name: &'a str) {
        if self.mentioned.insert(name) {
            self.pending.extend(self.waiting.remove(name).unwrap_or_default());
        }
    }

    fn write(&self, ids: &[DeclarationId], writer: &mut NumberedWriter) {
        for &id in ids.iter().filter(|&&id| self.has(id)) {
            let declaration = self.program.get(id);
            match declaration.head.body.as_ref().filter(|_| !declaration.members.is_empty()) {
                Some(body) => {
                    writer.write(declaration.tokens.start..body.start);
                    self.write(&declaration.members, writer);
                    writer.write(body.end..declaration.tokens.end);
                }
                None => writer.write(declaration.tokens.clone()),
            }
        }
    }
}
