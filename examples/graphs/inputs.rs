//! Graphs to run on. Every edge has its reverse.

use kerncast::balance::Matrix;
use rand::{RngExt, SeedableRng};

pub struct Graph {
    pub matrix: Matrix,
    pub row: Vec<i32>,
    pub column: Vec<i32>,
}

impl Graph {
    pub fn new(vertices: usize, edges: impl IntoIterator<Item = [u32; 2]>) -> Graph {
        let mut entries: Vec<[u32; 2]> = edges.into_iter().flat_map(|[a, b]| [[a, b], [b, a]]).collect();
        entries.sort_unstable();
        entries.dedup();
        let column = entries.iter().map(|entry| entry[1] as i32).collect();
        let matrix = Matrix::of_entries(vertices, vertices as u64, entries);
        Graph { row: matrix.offsets.iter().map(|&offset| offset as i32).collect(), column, matrix }
    }

    pub fn mesh(side: u32) -> Graph {
        let across = (0..side * side).filter(|vertex| vertex % side > 0).map(|vertex| [vertex - 1, vertex]);
        Graph::new((side * side) as usize, across.chain((side..side * side).map(|vertex| [vertex - side, vertex])))
    }

    /// An edge's ends are drawn by Zipf's law, and the hubs are scattered among the ids.
    pub fn power_law(vertices: u32, edges: usize) -> Graph {
        let mut random = rand::rngs::Xoshiro256PlusPlus::seed_from_u64(1);
        let mut end =
            || ((f64::from(vertices) * random.random::<f64>().powi(4)) as u64 * 7919 % u64::from(vertices)) as u32;
        Graph::new(vertices as usize, (0..edges).map(|_| [end(), end()]))
    }

    pub fn vertices(&self) -> usize {
        self.row.len() - 1
    }

    pub fn edges(&self, vertex: usize) -> std::ops::Range<usize> {
        self.row[vertex] as usize..self.row[vertex + 1] as usize
    }

    /// The rows of these vertices alone.
    pub fn rows_of(&self, vertices: &[i32]) -> Matrix {
        Matrix::of_lengths(vertices.iter().map(|&vertex| Ok(self.edges(vertex as usize).len() as u64)))
            .expect("they are part of a matrix")
    }
}
