//! Each relation of both graphs, on small kernels.

use itertools::Itertools;
use kerncast::internals::graph::{Graph, Relation, View};

use crate::support::kernel;

const EVERYTHING: &str = "\
__attribute__((noinline)) float twice(float v) { return v * 2; }
kernel void k(global float *y, int n) {
    int i = get_global_id(0);
    for (int j = 0; j < n; j++) {
        if (y[j] > 9) break;
        y[i] = twice(y[j]);
    }
}";

/// Each edge of one relation, as the kind and line of its two ends.
fn edges(graph: &Graph, relation: Relation) -> Vec<String> {
    let end = |node: u32| &graph.nodes[node as usize];
    let name = |node: u32| format!("{}@{}", graph.tokens_of(end(node)).next().unwrap(), end(node).position.line);
    let edges = graph.edges.iter().filter(|edge| edge.relation == relation);
    edges.map(|edge| format!("{} > {}", name(edge.from), name(edge.to))).collect()
}

/// The kinds and tokens of an expression's nodes, in pre-order.
fn read(expression: &str) -> String {
    let graph = kernel(&format!(
        "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\ntypedef uint count;\nkernel void k(int a, int b) {{\n{expression};\n}}"
    ))
    .ast;
    graph
        .nodes
        .iter()
        .filter(|node| node.position.line == 4)
        .skip(1)
        .map(|node| graph.tokens_of(node).join(":"))
        .join(" ")
}

#[test]
fn the_ast_graph_has_every_relation() {
    let graph = kernel(EVERYTHING).ast;
    for (relation, edge) in [
        (Relation::Child, "for_statement@4 > compound_statement@4"),
        (Relation::NextToken, "constant@3 > type@4"),
        (Relation::ComputedFrom, "parameter@6 > variable@6"),
        (Relation::LastUse, "variable@6 > variable@3"),
        (Relation::NextStatement, "if_statement@5 > expression_statement@6"),
        (Relation::GuardedBy, "break_statement@5 > binary_expression@5"),
        (Relation::GuardedBy, "expression_statement@6 > binary_expression@4"),
        (Relation::Jump, "break_statement@5 > for_statement@4"),
        (Relation::Jump, "return_statement@1 > function_definition@1"),
        (Relation::Call, "call_expression@6 > function_definition@1"),
    ] {
        assert!(edges(&graph, relation).contains(&edge.into()), "{relation:?}: {:?}", edges(&graph, relation));
    }
    assert!(graph.edges.iter().all(|edge| View::Ast.relations().contains(&edge.relation)));
}

#[test]
fn the_ir_graph_has_its_relations_and_the_workload_on_its_nodes() {
    let graph = kernel(EVERYTHING).ir;
    assert_eq!(edges(&graph, Relation::Memory), ["store@6 > load@5"]);
    assert!(edges(&graph, Relation::Data).contains(&"fmul@1 > store@6".into()));
    assert!(edges(&graph, Relation::Sequence).contains(&"load@5 > compare@5".into()));
    assert!(edges(&graph, Relation::Control).iter().any(|edge| edge.starts_with("branch@5")));
    let channels = |kind| graph.nodes.iter().find(|node| graph.tokens_of(node).next() == Some(kind)).unwrap().channels;
    assert_eq!(
        (channels("load").uniform, channels("store").uniform, channels("store").stride),
        (1.0, 0.0, 5_f32.log2())
    );
    assert!(channels("store").frequency > channels("builtin").frequency);
}

#[test]
fn casts_and_vector_literals_are_read_as_what_they_are() {
    assert_eq!(read("(float2)(a, 1.0h)"), "vector_literal type:float2 parameter:int constant:half");
    assert_eq!(read("(uint)(a + b)"), "cast_expression type:uint binary_expression:+ parameter:int parameter:int");
    assert_eq!(read("(count)-a"), "cast_expression type:uint unary_expression:- parameter:int");
    assert_eq!(read("(a)-b"), "binary_expression:- parameter:int parameter:int");
    for (enclosed, bare) in [("(a) + a * ((b) + a * (b))", "a + a * (b + a * b)"), ("(a * (b)) - (a)", "a * b - a")] {
        assert_eq!(read(enclosed), read(bare));
    }
    assert_eq!(read("min(a, b)"), "call_expression builtin:min parameter:int parameter:int");
}

#[test]
fn awkward_syntax_leaves_no_error_nodes() {
    let graph = kernel(
        "typedef struct { float x; } point; typedef float real;
         __constant int table[] = {1, 2};
         kernel __attribute__((reqd_work_group_size(8, 1, 1))) void k(global point *restrict p, read_only image2d_t image, real __global *q) {
             __local volatile unsigned int tile[8] __attribute__((aligned(16)));
             global real (*rows)[4] = (global real (*)[4])q;
             if (p->x > 0)
             #pragma unroll
                 for (long int NULL_ = 0; NULL_ < vec_step(float4); NULL_++) { int real = table[1]; rows[1][(real) - 1] = as_float(tile[0]); }
             __typeof__(p->x + 1) copy = p->x; goto done;
             done: q[0] = copy + sizeof(point) + true;
         }",
    )
    .ast;
    assert!(!graph.tokens.contains(&"ERROR".into()), "{:?}", graph.tokens);
    assert!(edges(&graph, Relation::Jump).contains(&"goto_statement@9 > labeled_statement@10".into()));
}
