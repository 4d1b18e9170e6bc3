//! Which kernels to compile: those that were asked for, with the instances of each template.

use indexmap::IndexSet;
use itertools::Itertools;

use super::declarations::{DeclarationId, Declarations};
use super::kernels::Kernel;
use super::launches::used_instances;
use super::preprocess::Preprocessed;
use super::request::{KernelName, path_of, spelled_instances};
use crate::frontend::{CompileError, Diagnostic, INSTANCE_ADVICE, Severity, clang};

pub struct Wanted {
    /// Every declaration of the kernels that were asked for.
    pub roots: Vec<DeclarationId>,
    pub uses: Vec<InstanceUse>,
}

/// An instance of a template, and the line that makes clang compile it.
pub struct InstanceUse {
    pub name: KernelName,
    pub template: DeclarationId,
    pub line: String,
    /// The user named it. Any other is a guess, which is dropped if it names nothing.
    pub is_asked: bool,
}

impl Wanted {
    pub fn new(program: &Declarations, preprocessed: &Preprocessed) -> Result<Wanted, CompileError> {
        let is_kernel = |&id: &DeclarationId| program.get(id).head.is_kernel && program.class_of(id).is_none();
        let all = program.iter().map(|(id, _)| id).filter(is_kernel).collect_vec();
        let defined = all.iter().copied().filter(|&id| program.get(id).head.body.is_some()).collect_vec();
        if defined.is_empty() {
            return Err(CompileError::NoKernel);
        }
        let mut wanted = Wanted { roots: all, uses: Vec::new() };
        if let Some(given) = &preprocessed.source.kernel {
            if clang::demangle(given).as_ref().unwrap_or(given).contains("'lambda") {
                let problem = "this instance takes a lambda from host code, which kerncast does not compile";
                return Err(CompileError::Limit(format!("{problem}; give the kernel a named functor instead")));
            }
            let is_meant = |id: DeclarationId, name: &KernelName| {
                format!("::{}", path_of(program, id))
                    .ends_with(&format!("::{}", name.path().replace(' ', "").trim_start_matches(':')))
            };
            let name = KernelName::parse(given).filter(|name| defined.iter().any(|&id| is_meant(id, name)));
            let known = || defined.iter().map(|&id| path_of(program, id)).unique().collect();
            let name = name.ok_or_else(|| CompileError::UnknownKernel { name: given.clone(), known: known() })?;
            wanted.roots.retain(|&id| is_meant(id, &name));
            if name.is_instance() || name.parameters.is_some() {
                wanted.add_asked_form(program, name, clang::demangle(given.trim()).is_some());
                return Ok(wanted);
            }
        }
        wanted.add_launched_instances(program, preprocessed);
        Ok(wanted)
    }

    /// Makes clang pick the one kernel that a name with template arguments or parameters means.
    fn add_asked_form(&mut self, program: &Declarations, mut name: KernelName, is_symbol: bool) {
        self.roots.retain(|&id| !program.get(id).head.is_instantiation);
        let defined = self.roots.iter().copied().filter(|&id| program.get(id).head.body.is_some()).collect_vec();
        let templates = self.templates(program);
        let candidates = if name.is_instance() && !templates.is_empty() { templates } else { defined };
        // A symbol may spell a type of the toolkit's that our headers define in another way.
        if is_symbol && candidates.len() == 1 {
            if !name.is_instance() {
                return;
            }
            name.parameters = None;
        }
        let line = name.use_in(program, candidates[0], 0);
        self.uses.push(InstanceUse { name, template: candidates[0], line, is_asked: true });
    }

    fn add_launched_instances(&mut self, program: &Declarations, preprocessed: &Preprocessed) {
        let by_path = self.templates(program).into_iter().into_group_map_by(|&id| path_of(program, id));
        if by_path.is_empty() {
            return;
        }
        let used = used_instances(preprocessed, &by_path.keys().map(|path| bare_name(path)).collect_vec());
        for (path, overloads) in by_path.iter().sorted() {
            let launched = used.iter().filter_map(Kernel::to_name).filter(|name| name.path() == path);
            let names: IndexSet<KernelName> = launched.chain(spelled_instances(program, bare_name(path))).collect();
            for mut name in names {
                name.parameters.take_if(|_| overloads.len() == 1);
                let line = name.use_in(program, overloads[0], self.uses.len());
                self.uses.push(InstanceUse { name, template: overloads[0], line, is_asked: false });
            }
        }
    }

    /// The definitions of templates among the roots.
    fn templates(&self, program: &Declarations) -> Vec<DeclarationId> {
        let is_template =
            |id: &DeclarationId| program.get(*id).head.is_template && program.get(*id).head.body.is_some();
        self.roots.iter().copied().filter(is_template).collect()
    }

    /// The compiled kernels that were asked for, each with a name of its own. A template without one gets a warning.
    pub fn choose(
        &self,
        program: &Declarations,
        compiled: &[Kernel],
        preprocessed: &mut Preprocessed,
    ) -> Result<Vec<Kernel>, CompileError> {
        let mut kernels = compiled.to_vec();
        let shared_names = compiled.iter().map(|kernel| &kernel.name).duplicates().collect_vec();
        if self.uses.iter().any(|used| used.is_asked) {
            kernels.retain(|kernel| kernel.is_referenced);
        }
        for kernel in kernels.iter_mut().filter(|kernel| shared_names.contains(&&kernel.name)) {
            kernel.name += &kernel.signature;
        }

        let mut unused = Vec::new();
        for template in self.templates(program).into_iter().filter(|_| self.uses.iter().all(|used| !used.is_asked)) {
            let path = path_of(program, template);
            if !compiled.iter().any(|kernel| kernel.name.split('<').next() == Some(&path)) {
                let severity = if kernels.is_empty() { Severity::Error } else { Severity::Warning };
                unused.push(no_instance(program, template, severity, preprocessed));
            }
        }
        match (kernels.is_empty(), &preprocessed.source.kernel) {
            (true, _) if !unused.is_empty() => Err(CompileError::Source(unused)),
            (true, Some(name)) => {
                let known = compiled.iter().map(|kernel| format!("{}{}", kernel.name, kernel.signature)).collect();
                Err(CompileError::UnknownKernel { name: name.clone(), known })
            }
            (true, None) => Err(CompileError::NoKernel),
            (false, _) => {
                preprocessed.diagnostics.extend(unused);
                Ok(kernels)
            }
        }
    }
}

fn bare_name(path: &str) -> &str {
    path.rsplit("::").next().unwrap_or(path)
}

fn no_instance(
    program: &Declarations,
    template: DeclarationId,
    severity: Severity,
    preprocessed: &Preprocessed,
) -> Diagnostic {
    let declaration = program.get(template);
    let name = declaration.head.names.first().copied().unwrap_or(declaration.tokens.start);
    let path = path_of(program, template);
    let message = format!(
        "`{path}` is a template, and no launch in this file shows its arguments; {INSTANCE_ADVICE} '{path}<…>'"
    );
    preprocessed.files.diagnostic_at(program.tokens.position(name), severity, message)
}
