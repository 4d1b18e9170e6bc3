//! IR2Vec and PyTorch Geometric on the same jobs, where the Python in `KERNCAST_PYTHON` has them.

use burn::module::Module;
use burn::optim::{AdamWConfig, GradientsParams};
use kerncast::internals::graph::{Channels, Edge, Graph, Node, View};
use kerncast::internals::model::encoder::{Encoder, EncoderShape};
use kerncast::internals::model::weights::Weights;
use kerncast::internals::model::word2vec::Vocabulary;
use rand::{RngExt, SeedableRng};

use crate::inputs::corpus_kernels;
use crate::python::time_script;
use crate::running::{Server, quantile, seconds, yardstick};

/// Graphs in a step, nodes and edges in each, relations, layers and width. Edges and relations count both directions.
const SHAPE: [usize; 6] = [32, 400, 1500, 12, 3, 32];

pub fn report() {
    let own = training_step();
    println!("A training step on one thread: kerncast {:.1} ms.", 1e3 * own);
    for name in ["geometric", "plain"] {
        match time_script("training_step.py", [name.into()].into_iter().chain(SHAPE.map(|size| size.to_string()))) {
            Some(taken) => {
                println!("PyTorch, {name}: {:.1} ms, which is {:.1} times as long.", 1e3 * taken, taken / own)
            }
            None => println!("PyTorch, {name}: it is not installed."),
        }
    }
    let (server, folder, mut times) = (Server::start(), tempfile::tempdir().unwrap(), Vec::new());
    for (index, source) in corpus_kernels().iter().enumerate() {
        let file = folder.path().join(format!("{index}.cl"));
        std::fs::write(&file, &source.text).unwrap();
        times.push([
            yardstick(&file, ""),
            seconds(|| server.post("/predict", &serde_json::json!({ "source": source.text }).to_string())),
        ]);
    }
    let [clang, own] = [0, 1].map(|index| quantile(times.iter().map(|time| time[index]), 0.5));
    println!("\nA new corpus kernel, median: kerncast predicts in {:.3} C.", own / clang);
    match time_script("embedding.py", [folder.path().display().to_string()]) {
        Some(taken) => println!(
            "IR2Vec makes an embedding in {:.3} C, which is {:.1} times as long.\n",
            taken / clang,
            taken / own
        ),
        None => println!("IR2Vec, or clang-15 for it, is not installed.\n"),
    }
}

fn training_step() -> f64 {
    let ([graphs, nodes, edges, relations, layers, width], mut random) =
        (SHAPE, rand::rngs::Xoshiro256PlusPlus::seed_from_u64(1));
    let node = Node {
        tokens: [Some(0), None, None, None],
        channels: Channels::default(),
        position: Default::default(),
        region: None,
    };
    let graph = |_| {
        let kinds = View::Ast.relations()[..relations / 2].iter().cycle().take(edges / 2);
        let edges = kinds.map(|&relation| Edge {
            from: random.random_range(0..nodes as u32),
            to: random.random_range(0..nodes as u32),
            relation,
        });
        Graph { tokens: vec!["a".into()], nodes: vec![node.clone(); nodes], edges: edges.collect() }
    };
    let (graphs, vocabulary): (Vec<Graph>, _) =
        ((0..graphs).map(graph).collect(), Vocabulary::new(vec!["a".into()], vec![0.2; width - Channels::NAMES.len()]));
    let shape =
        EncoderShape { views: vec![View::Ast], typed_edges: true, width, layers, readout_heads: 8, output: width };
    let (mut encoder, mut optimiser) =
        (Encoder::new(&shape, &vocabulary, &mut Weights::fresh(1)).train(), AdamWConfig::new().init());
    let prepared: Vec<_> = graphs.iter().map(|graph| encoder.prepare([graph, graph])).collect();
    let mut step = || {
        let gradients = encoder.forward(&vocabulary, &prepared.iter().collect::<Vec<_>>()).square().mean().backward();
        encoder = optimiser.step(1e-3, encoder.clone(), GradientsParams::from_grads(gradients, &encoder));
    };
    quantile((0..30).map(|_| seconds(&mut step)), 0.5)
}
