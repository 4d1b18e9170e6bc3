//! Writes the new program from a plan. The original kernel stays.

use super::parts::Parts;
use super::row::Stage;
use super::template::Template;
use super::{Balanced, Extent, Request, Schedule, later, plan};
use crate::frontend::typed::NodeKind;
use crate::frontend::{COMMENT_MARK, Portable, Position};
use crate::launch::Launch;
use crate::rewrite::facts::{Facts, Kernel, Objection};
use crate::rewrite::names::Names;
use crate::rewrite::print::Writer;
use crate::rewrite::program::{self, Splice};
use crate::rewrite::spelling::Spelling;

/// The attributes of a kernel that hold whatever its groups are.
const KEPT_ATTRIBUTES: [&str; 2] = ["intel_reqd_sub_group_size", "vec_type_hint"];

/// What to balance, and how.
#[derive(Clone, Copy)]
pub struct Order<'a> {
    /// Where the irregular loop starts.
    pub position: Position,
    pub request: Request,
    /// The original's, for the launch comments.
    pub launch: &'a Launch,
}

/// A program without its header.
pub struct Rewritten {
    pub program: Balanced,
    pub drops_hint: bool,
}

pub fn balance(facts: &Facts, portable: &Portable, kernel: Kernel, order: Order) -> Result<Rewritten, Objection> {
    let tree = facts.tree;
    let spelling = Spelling { tokens: &portable.tokens, tree };
    let names = Names::new(spelling.tokens);
    let prefix = names.prefix("lb");
    let plan = plan::plan(facts, portable, kernel, order.position, &prefix)?;
    let parts = Parts::new(spelling, &plan, &names, &prefix);

    let frames = &plan.cut.frames;
    let has_finish = frames.len() > 1 || !frames[0].rest.is_empty() || !plan.elements.is_empty();
    let mut functions = parts.asking_copies();
    for index in 0..frames.len() {
        functions.push(parts.before(index));
        functions.push(later::function(&parts, index, Stage::Trip));
        if has_finish {
            functions.push(later::function(&parts, index, Stage::After));
        }
    }
    let mut splices = program::splices(spelling, &functions)?;
    let mut row_type = Writer::default();
    let row_bytes = parts.row.write_type(&mut row_type);
    splices[0].text.insert_str(0, &row_type.text);

    let request = order.request;
    let reduces = !parts.row.reduced().is_empty();
    let mut program = Balanced { source: String::new(), request, kernels: Vec::new(), row_bytes, reduces };
    let template = template(&parts, request);
    let mut kernels = Writer::default();
    if request.schedule != Schedule::WarpPerRow {
        template.write(&mut kernels, "offsets", "");
    }
    for (suffix, piece, extent) in launches(request, has_finish) {
        let name = names.fresh(&format!("{}_{suffix}", tree[kernel.id].name));
        kernels.comment(&format!("{COMMENT_MARK} {}", launch_comment(&program, extent, order.launch, &parts)));
        template.write(&mut kernels, piece, &name);
        program.kernels.push((name, extent));
    }
    let place = spelling.definition(kernel.id).end;
    splices.push(Splice { tokens: place..place, text: kernels.text });
    program.source = program::spliced(spelling, splices);
    Ok(Rewritten { program, drops_hint: tree.kind(tree[plan.cut.node].parent) == NodeKind::Attributed })
}

impl Rewritten {
    /// What the host must do, in sentences.
    pub fn instructions(&self, kernel: &str, rows: Option<u64>) -> Vec<String> {
        let program = &self.program;
        let Request { schedule, group_size, groups, .. } = program.request;
        let mut lines = vec![format!(
            "{kernel}, balanced as {schedule}. In its place, launch these in order, with local size {group_size}:"
        )];
        for (name, extent) in &program.kernels {
            let known = rows
                .map_or(String::new(), |rows| format!(", which is {} for {rows} rows", program.global(*extent, rows)));
            lines.push(match *extent {
                Extent::Groups(_) => format!("  {name}: global size {}", program.global(*extent, 0)),
                Extent::EachRow(1) => format!("  {name}: global size `rows`, rounded up to whole groups{known}"),
                Extent::EachRow(items) => {
                    format!("  {name}: global size `rows` * {items}, rounded up to whole groups{known}")
                }
            });
        }
        lines.push(format!("Each takes the arguments of {kernel}, and then two scratch buffers and a count:"));
        lines.push(format!(
            "  (rows + {groups}) * {} bytes; (rows + rows / {group_size} + 2) * 4 bytes; `rows`, the old global size, as a uint.",
            program.row_bytes
        ));
        if self.drops_hint {
            lines.push("The loop's unroll hint is gone from the new kernels, since its trips are dealt out.".into());
        }
        lines
    }
}

/// For each launch in order, the end of its kernel's name, its piece of the template, and its size.
fn launches(request: Request, has_finish: bool) -> Vec<(&'static str, &'static str, Extent)> {
    let mut launches = vec![("rows", "rows", Extent::EachRow(1))];
    if request.schedule == Schedule::WarpPerRow {
        launches.push(("edges", "edges by warps", Extent::EachRow(request.warp)));
    } else {
        launches.push(("scan", "scan", Extent::Groups(1)));
        launches.push(("edges", "edges in two stages", Extent::Groups(request.groups)));
    }
    if has_finish {
        launches.push(("finish", "finish", Extent::EachRow(1)));
    }
    launches
}

fn template<'a>(parts: &Parts<'a>, request: Request) -> Template<'a> {
    let Spelling { tokens, tree } = parts.spelling;
    let kernel = &parts.plan.cut.frames[0];
    let mut attributes = parts.spelling.attributes(parts.spelling.header(tree.definition(kernel.function)));
    attributes.retain(|attribute| KEPT_ATTRIBUTES.contains(&tokens.text(attribute.start).trim_matches('_')));
    Template {
        row: parts.row,
        request,
        parameters: parts.parameters(kernel),
        arguments: tree
            .parameters(kernel.function)
            .into_iter()
            .map(|parameter| parts.variable(parameter).into())
            .collect(),
        attributes: attributes.into_iter().map(|attribute| parts.spelling.text(attribute)).collect(),
    }
}

fn launch_comment(program: &Balanced, extent: Extent, original: &Launch, parts: &Parts) -> String {
    let tree = parts.spelling.tree;
    let rows = original.global.first().copied();
    let mut launch = Launch { local: vec![program.request.group_size.into()], ..Launch::default() };
    if rows.is_some() || matches!(extent, Extent::Groups(_)) {
        launch.global = vec![program.global(extent, rows.unwrap_or(0))];
    }
    let parameters = tree.parameters(parts.plan.cut.frames[0].function);
    for (name, value) in original.args.iter() {
        // A name may go on to a member or a lane, as `size.x` does.
        let (parameter, member) = name.split_at(name.find('.').unwrap_or(name.len()));
        if let Some(&parameter) = parameters.iter().find(|&&declared| tree[declared].name == parameter) {
            launch.args.insert(format!("{}{member}", parts.variable(parameter)), value);
        }
    }
    if let Some(rows) = rows {
        launch.args.insert(format!("{}rows", parts.row.prefix), rows as f64);
    }
    launch.to_comment()
}
