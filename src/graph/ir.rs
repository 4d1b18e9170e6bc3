//! The IR graph: instructions, arguments and constants, with what the workload analysis knows of each.

use rustc_hash::FxHashMap;

use super::{Builder, Channels, Graph, Relation, logarithm};
use crate::builtins::{Class, Extent, PointerUse};
use crate::frontend::Position;
use crate::frontend::ir::{Function, Instruction, Kind, Module, Op, Operand, Type, Value};
use crate::workload::{Counts, InstructionFacts};

/// `counts` are those of the kernel's default launch, and `start` is where the kernel stands.
pub fn ir_graph(module: &Module, kernel: usize, start: Position, facts: &InstructionFacts, counts: &Counts) -> Graph {
    let mut builder = Builder::default();
    let reached = module.reached_from(kernel);
    // The node of each function's first parameter. Its instructions follow its parameters.
    let mut first_nodes = FxHashMap::default();
    for &index in &reached {
        let function = &module.functions[index];
        first_nodes.insert(index, builder.graph.nodes.len() as u32);
        for parameter in &function.parameters {
            let channels = Channels { uniform: 1.0, ..Channels::default() };
            builder.node(["argument", "", &type_token(parameter.ty), space_token(parameter.ty)], channels, start);
        }
        let mut position = start;
        for (number, instruction) in function.instructions.iter().enumerate() {
            let fact = facts.get(index, number);
            let region = counts.regions.get(fact.region).copied().unwrap_or_default();
            let access = fact.access.map(|access| counts.accesses[access]);
            let channels = Channels {
                magnitude: 0.0,
                frequency: logarithm(region.executions / counts.items),
                stride: access.map_or(0.0, |access| logarithm(access.item_stride)),
                uniform: f32::from(!fact.varies && access.is_none_or(|access| access.item_stride == 0.0)),
                on_data: f32::from(fact.on_data),
                divergence: 1.0 - region.efficiency as f32,
            };
            // An instruction that the optimiser made has no line of its own.
            if instruction.position.line > 0 {
                position = instruction.position;
            }
            let node = add_instruction(&mut builder, instruction, channels, position);
            builder.graph.nodes[node as usize].region = Some(fact.region as u32);
        }
    }
    let mut edges = Edges { module, builder, first_nodes, constants: FxHashMap::default() };
    for function in reached {
        edges.add(function);
    }
    edges.builder.finish()
}

fn add_instruction(builder: &mut Builder, instruction: &Instruction, channels: Channels, position: Position) -> u32 {
    let (kind, detail): (&str, &str) = match &instruction.op {
        Op::Binary(op) => (op.into(), ""),
        Op::Cast(cast) => (cast.into(), ""),
        Op::Compare(test) => ("compare", test.relation.into()),
        Op::Builtin { name, .. } => ("builtin", name),
        op => (op.into(), ""),
    };
    let shown = match (&instruction.op, instruction.operands.first()) {
        (Op::Store | Op::Compare(_), Some(first)) => first.ty,
        _ => instruction.ty,
    };
    let pointer = instruction.operands.iter().rev().map(|operand| operand.ty).find(|ty| ty.space().is_some());
    builder.node([kind, detail, &type_token(shown), space_token(pointer.unwrap_or(shown))], channels, position)
}

struct Edges<'a> {
    module: &'a Module,
    builder: Builder,
    first_nodes: FxHashMap<usize, u32>,
    /// The node of each constant, by its kind of value, bits and type.
    constants: FxHashMap<(&'static str, u64, Type), u32>,
}

impl Edges<'_> {
    fn instruction(&self, function: usize, index: usize) -> u32 {
        self.first_nodes[&function] + (self.module.functions[function].parameters.len() + index) as u32
    }

    fn add(&mut self, index: usize) {
        let function = &self.module.functions[index];
        for block in &function.blocks {
            let first = self.instruction(index, block.instructions.start);
            let last = self.instruction(index, block.instructions.end - 1);
            for node in first..last {
                self.builder.edge(node, node + 1, Relation::Sequence);
            }
            for &successor in &block.successors {
                let target = self.instruction(index, function.blocks[successor].instructions.start);
                self.builder.edge(last, target, Relation::Control);
            }
        }
        for (number, instruction) in function.instructions.iter().enumerate() {
            let node = self.instruction(index, number);
            for operand in &instruction.operands {
                let source = self.operand(index, operand, node);
                self.builder.edge(source, node, Relation::Data);
            }
            if let Op::Call(callee) = instruction.op {
                self.builder.edge(node, self.instruction(callee, 0), Relation::Call);
            }
        }
        for (store, load) in stores_to_loads(function) {
            self.builder.edge(self.instruction(index, store), self.instruction(index, load), Relation::Memory);
        }
    }

    fn operand(&mut self, function: usize, operand: &Operand, user: u32) -> u32 {
        let (kind, bits, size) = match operand.value {
            Value::Instruction(index) => return self.instruction(function, index),
            Value::Parameter(index) => return self.first_nodes[&function] + index as u32,
            Value::Global(index) => ("program_variable", index as u64, self.module.globals[index].bytes as f64),
            Value::Integer([value, ..]) => ("constant", value as u64, value as f64),
            Value::Float([value, ..]) => ("constant", value.to_bits(), value),
            Value::Undefined => ("undefined", 0, 0.0),
        };
        *self.constants.entry((kind, bits, operand.ty)).or_insert_with(|| {
            let channels = Channels { magnitude: logarithm(size), uniform: 1.0, ..Channels::default() };
            let position = self.builder.graph.nodes[user as usize].position;
            self.builder.node([kind, "", &type_token(operand.ty), space_token(operand.ty)], channels, position)
        })
    }
}

/// The memory that a pointer points into.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Buffer {
    Parameter(usize),
    Global(usize),
    /// The private array that this instruction allocates.
    Private(usize),
}

#[derive(Default)]
struct BufferHistory {
    last_store: Option<usize>,
    loads_before_any_store: Vec<usize>,
}

/// Joins each load to the last store to its buffer, or else to the first that follows, which a loop
/// may bring round to it.
fn stores_to_loads(function: &Function) -> Vec<(usize, usize)> {
    let mut buffers: Vec<Option<Buffer>> = vec![None; function.instructions.len()];
    let mut histories: FxHashMap<Buffer, BufferHistory> = FxHashMap::default();
    let mut pairs = Vec::new();
    for (index, instruction) in function.instructions.iter().enumerate() {
        let mut pointers = instruction.operands.iter().rev().filter(|operand| operand.ty.space().is_some());
        let buffer = pointers.find_map(|operand| match operand.value {
            Value::Instruction(source) => buffers[source],
            Value::Parameter(number) => Some(Buffer::Parameter(number)),
            Value::Global(number) => Some(Buffer::Global(number)),
            _ => None,
        });
        buffers[index] = if matches!(instruction.op, Op::Alloca) { Some(Buffer::Private(index)) } else { buffer };
        let Some(buffer) = buffer else { continue };
        let history = histories.entry(buffer).or_default();
        let (loads, stores) = loads_and_stores(instruction);
        match history.last_store {
            Some(store) if loads => pairs.push((store, index)),
            None if loads && !stores => history.loads_before_any_store.push(index),
            _ => {}
        }
        if stores {
            pairs.extend(history.loads_before_any_store.drain(..).map(|load| (index, load)));
            history.last_store = Some(index);
        }
    }
    pairs
}

/// Among builtins, the model was trained with edges for atomics and for vector loads and stores only.
fn loads_and_stores(instruction: &Instruction) -> (bool, bool) {
    let Some(builtin) = instruction.builtin() else {
        return (matches!(instruction.op, Op::Load), matches!(instruction.op, Op::Store));
    };
    match builtin.pointers {
        _ if builtin.class == Class::Atomic => (true, true),
        [PointerUse { extent: Extent::Vector { .. } | Extent::HalfVector { .. }, reads, writes, .. }] => {
            (*reads, *writes)
        }
        _ => (false, false),
    }
}

/// OpenCL's name for a type, so that both graphs share the token.
fn type_token(ty: Type) -> std::borrow::Cow<'static, str> {
    let element = match (ty.kind, ty.bits) {
        (Kind::Void, _) => "",
        (Kind::Integer, 1) => "bool",
        (Kind::Integer, ..=8) => "char",
        (Kind::Integer, ..=16) => "short",
        (Kind::Integer, ..=32) => "int",
        (Kind::Integer, _) => "long",
        (Kind::Float, 16) => "half",
        (Kind::Float, 32) => "float",
        (Kind::Float, _) => "double",
        (Kind::Pointer(_), _) => "pointer",
        (Kind::Image, _) => "image",
        (Kind::Other | Kind::Pipe, _) => "struct",
    };
    if ty.lanes > 1 { format!("{element}{}", ty.lanes).into() } else { element.into() }
}

fn space_token(ty: Type) -> &'static str {
    ty.space().map_or("", Into::into)
}
