//! The final text: the whole program with its kernel replaced, or only what is new.

use rustc_hash::{FxHashMap, FxHashSet};

use super::job::Job;
use super::plan::{self, MergedFunction};
use super::text::Emitter;
use super::{Addition, Coarsenable, Coarsened, Request, Sizes};
use crate::frontend::typed::{Declaration, FunctionId};
use crate::frontend::{COMMENT_MARK, TokenKind};
use crate::rewrite::facts::{Facts, Kernel, Objection};
use crate::rewrite::print::{Edit, Writer, inline};
use crate::rewrite::program::{self, NewFunction, Splice};
use crate::rewrite::spelling::Spelling;

/// What to coarsen, and how.
#[derive(Clone, Copy)]
pub struct Order<'a> {
    pub facts: &'a Facts<'a>,
    pub spelling: Spelling<'a>,
    pub kernel: Kernel<'a>,
    /// The groups must keep their work even if this form of the kernel does not need that.
    pub keeps_groups: bool,
    pub request: &'a Request,
    /// Gives the text of the launch comment for the new sizes.
    pub comment: &'a dyn Fn(&Sizes) -> String,
}

/// What a rewrite adds to the program.
struct Additions {
    sizes: Sizes,
    id_functions: String,
    helpers: Vec<NewFunction>,
    /// Its text starts with the launch comment.
    kernel: NewFunction,
    /// What stands for each prototype of the kernel.
    prototypes: Vec<Splice>,
}

/// The program has no header yet.
pub fn whole_program(order: Order) -> Result<Coarsened, Objection> {
    let Order { spelling, kernel, .. } = order;
    let original = &spelling.tree[kernel.id];
    // Whatever calls the kernel keeps the original.
    let new_name = original.is_referenced.then(|| format!("{}_coarse", original.name));
    let Additions { sizes, id_functions, mut helpers, kernel: new_kernel, prototypes } = additions(order, new_name)?;
    let name = new_kernel.name.clone();
    helpers.push(new_kernel);
    let mut splices = program::splices(spelling, &helpers)?;
    if !original.is_referenced {
        let definition = spelling.definition(kernel.id);
        if let Some(kernel_splice) = splices.iter_mut().find(|splice| splice.tokens.end == definition.end) {
            kernel_splice.tokens = definition;
        }
        splices.extend(prototypes);
    }
    Ok(Coarsened { source: id_functions + &program::spliced(spelling, splices), kernel: name, sizes })
}

/// Only the new functions, to stand after the last of their originals. `header` makes the comment above the kernel.
pub fn beside(order: Order, header: &dyn Fn(&str, &Sizes) -> String) -> Result<(Addition, Sizes), Objection> {
    let Order { spelling, kernel, request, .. } = order;
    let new_name = format!("{}_x{}", spelling.tree[kernel.id].name, request.factor);
    let Additions { sizes, id_functions, mut helpers, kernel: mut new_kernel, .. } = additions(order, Some(new_name))?;
    let name = new_kernel.name.clone();
    new_kernel.text.insert_str(0, &header(&name, &sizes));
    helpers.push(new_kernel);
    let splices = program::splices(spelling, &helpers)?;
    let place = splices[splices.len() - 1].tokens.end;
    for function in &helpers {
        check_same_pragmas(spelling, function.original, place)?;
    }
    let last = spelling.tokens.position(place - 1);
    let text = splices.iter().fold(id_functions, |text, splice| text + &splice.text);
    let after_line = if last.file == 0 { last.line } else { u32::MAX };
    Ok((Addition { text, kernel: name, after_line }, sizes))
}

fn additions(order: Order, new_name: Option<String>) -> Result<Additions, Objection> {
    let Order { facts, spelling, kernel, request, .. } = order;
    let definition = spelling.tree.definition(kernel.id);
    let plan = plan::plan(facts, kernel, request.dimension)?;
    let coarsenable = Coarsenable { keeps_groups: plan.coarsenable.keeps_groups || order.keeps_groups };
    let sizes = coarsenable.sizes_with(request, kernel.code.required_group);
    let sizes = sizes.map_err(|reason| Objection { token: definition.name_token, reason })?;
    for function in plan.helpers.iter().chain([&plan.kernel]) {
        check_moved(spelling, function)?;
    }

    let job = Job::new(facts, spelling, &plan, request.factor as usize);
    let is_renamed = new_name.is_some();
    let name = new_name.map_or_else(|| spelling.tree[kernel.id].name.clone(), |wish| job.names.fresh(&wish));
    let required = kernel.code.required_group.map(|sizes| sizes[request.dimension] / request.factor);
    let header = |declaration| kernel_header(spelling, declaration, &name, request.dimension, required);
    let mut prototypes = Vec::new();
    for &prototype in &spelling.tree[kernel.id].prototypes {
        let tokens = spelling.header(prototype);
        prototypes.push(Splice { tokens: tokens.start..tokens.end + 1, text: header(prototype) + ";\n" });
    }

    let mut above = Writer::default();
    if is_renamed {
        // A prototype may have attributes that the definition does not repeat.
        above.text.extend(prototypes.iter().map(|prototype| prototype.text.as_str()));
    }
    let launch = (order.comment)(&sizes);
    if !launch.is_empty() {
        above.comment(&format!("{COMMENT_MARK} {launch}"));
    }
    let helpers = job.helpers();
    let mut new_kernel = Emitter::new(&job, &plan.kernel, Vec::new()).function(name.clone(), header(definition));
    new_kernel.text.insert_str(0, &above.text);
    Ok(Additions { id_functions: job.id_functions(request, &sizes), sizes, helpers, kernel: new_kernel, prototypes })
}

/// The kernel's own header, with its new name and the group size that it now requires along the dimension.
fn kernel_header(
    spelling: Spelling,
    declaration: Declaration,
    name: &str,
    dimension: usize,
    required: Option<u64>,
) -> String {
    let header = spelling.header(declaration);
    let mut edits = FxHashMap::default();
    edits.insert(declaration.name_token, Edit::of_token(declaration.name_token, name));
    for attribute in spelling.attributes(header.clone()) {
        let attribute_name = spelling.tokens.text(attribute.start).trim_matches('_');
        // These were for the old launch, and AMD's would forbid the new one.
        if matches!(attribute_name, "work_group_size_hint" | "amdgpu_flat_work_group_size") {
            edits.insert(attribute.start, Edit { text: String::new(), end: attribute.end });
        }
        if attribute_name == "reqd_work_group_size"
            && let Some(size) = spelling.split_at_commas(attribute.start + 2..attribute.end - 1).get(dimension)
            && let Some(required) = required
        {
            edits.insert(size.start, Edit { text: required.to_string(), end: size.end });
        }
    }
    inline(spelling.tokens, header, &|token| edits.get(&token).cloned())
}

/// A declaration that is moved up must not hide a name from the code that it passes, or leave its pragmas.
fn check_moved(spelling: Spelling, function: &MergedFunction) -> Result<(), Objection> {
    let Spelling { tokens, tree } = spelling;
    let Some((moved, first)) = &function.body.moved else { return Ok(()) };
    let mut passed = FxHashSet::default();
    let mut next = tree[*first].tokens.start;
    for &declarations in moved {
        let declaration = tree[declarations].tokens.clone();
        for token in next..declaration.start {
            let is_member = matches!(tokens.text(token - 1), "." | "->");
            if tokens.kind(token) == TokenKind::Identifier && tree.variable_at(token).is_none() && !is_member {
                passed.insert(tokens.text(token));
            }
        }
        let has_type = tree.declares_more(declarations);
        let declares = |token: &usize| {
            let is_declarator = tree.variable_at(*token).is_some_and(|variable| tree[variable].name_token == *token);
            is_declarator || has_type && matches!(tokens.text(token + 1), "," | ";" | "=" | "{" | "}" | "[")
        };
        if let Some(token) = declaration.clone().filter(declares).find(|&token| passed.contains(tokens.text(token))) {
            let reason = format!("`{}` must move above a return, where its name means another", tokens.text(token));
            return Err(Objection { token, reason });
        }
        if tokens.pragmas_in(declaration.start..declaration.end + 1).iter().any(|pragma| pragma.sets_layout()) {
            let reason = "this declaration must move above a return, and its pragma cannot".into();
            return Err(Objection { token: declaration.start, reason });
        }
        next = declaration.end;
    }
    Ok(())
}

/// The copy of a function is to stand before the token `place`, and must compute as it would beside its original.
fn check_same_pragmas(spelling: Spelling, original: FunctionId, place: usize) -> Result<(), Objection> {
    let between = spelling.tokens.pragmas_in(spelling.definition(original).end..place);
    let is_outside_functions = |token: usize| matches!(spelling.tokens.text(token - 1), ";" | "}");
    for pragma in between {
        if pragma.sets_state() && !pragma.is_extension() && is_outside_functions(pragma.before) {
            let reason = format!("a copy of `{}` would stand after this pragma", spelling.tree[original].name);
            return Err(Objection { token: pragma.before, reason });
        }
    }
    Ok(())
}
