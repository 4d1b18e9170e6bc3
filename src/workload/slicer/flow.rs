//! The order of a function's blocks, and its loops.

use crate::frontend::ir::Function;

pub struct Flow {
    /// Reachable blocks in reverse post-order.
    pub order: Vec<usize>,
    /// Each block's place in `order`.
    pub rank: Vec<usize>,
    /// For each block, the reachable ones that lead to it.
    pub predecessors: Vec<Vec<usize>>,
    /// The header of the innermost loop that holds each block. A header is in its own loop.
    pub loop_of: Vec<Option<usize>>,
    /// For a header: the header of the loop around its own.
    pub outer: Vec<Option<usize>>,
    /// For a header: the block that closes its loop.
    pub latch: Vec<Option<usize>>,
    /// For a header: the blocks of its loop that are in no inner one, and the inner loops' headers.
    pub members: Vec<Vec<usize>>,
    /// The blocks that are in no loop, and the outermost loops' headers.
    pub top: Vec<usize>,
    pub irreducible: bool,
}

impl Flow {
    pub fn new(function: &Function) -> Self {
        let count = function.blocks.len();
        let order = reverse_post_order(function);
        let mut rank = vec![usize::MAX; count];
        let mut predecessors = vec![Vec::new(); count];
        for (place, &block) in order.iter().enumerate() {
            rank[block] = place;
            for &next in &function.blocks[block].successors {
                predecessors[next].push(block);
            }
        }
        let mut flow = Flow {
            order,
            rank,
            predecessors,
            loop_of: vec![None; count],
            outer: vec![None; count],
            latch: vec![None; count],
            members: vec![Vec::new(); count],
            top: Vec::new(),
            irreducible: false,
        };
        // Outer loops come first, so inner ones overwrite them.
        for header in flow.order.clone() {
            let closing: Vec<usize> = flow.predecessors[header]
                .iter()
                .copied()
                .filter(|&block| flow.rank[block] >= flow.rank[header])
                .collect();
            let around = flow.loop_of[header];
            match around {
                Some(around) => flow.members[around].push(header),
                None => flow.top.push(header),
            }
            let Some(&latch) = closing.first() else { continue };
            match flow.body(header, closing) {
                Some(body) => {
                    flow.outer[header] = around;
                    flow.latch[header] = Some(latch);
                    flow.members[header].push(header);
                    for block in body {
                        flow.loop_of[block] = Some(header);
                    }
                }
                None => flow.irreducible = true,
            }
        }
        flow
    }

    pub fn contains(&self, header: usize, block: usize) -> bool {
        std::iter::successors(self.loop_of[block], |&inner| self.outer[inner]).any(|around| around == header)
    }

    /// For each block, the most instructions on a way from it to the end that goes round no loop.
    pub fn longest_ways(&self, function: &Function) -> Vec<usize> {
        let mut lengths = vec![0; function.blocks.len()];
        for &index in self.order.iter().rev() {
            let block = &function.blocks[index];
            let rest = block.successors.iter().map(|&next| lengths[next]).max().unwrap_or(0);
            lengths[index] = block.instructions.len() + rest;
        }
        lengths
    }

    /// The blocks that lead to a closing block without passing the header. There are none to give
    /// when the loop can be entered from the side.
    fn body(&self, header: usize, mut pending: Vec<usize>) -> Option<Vec<usize>> {
        let mut body = rustc_hash::FxHashSet::from_iter([header]);
        while let Some(block) = pending.pop() {
            if self.rank[block] < self.rank[header] {
                return None;
            } else if body.insert(block) {
                pending.extend(&self.predecessors[block]);
            }
        }
        Some(body.into_iter().collect())
    }
}

fn reverse_post_order(function: &Function) -> Vec<usize> {
    let mut seen = vec![false; function.blocks.len()];
    let mut order = Vec::new();
    let mut stack = vec![(0, function.blocks[0].successors.iter())];
    seen[0] = true;
    while let Some((block, successors)) = stack.last_mut() {
        match successors.rfind(|&&next| !seen[next]) {
            Some(&next) => {
                seen[next] = true;
                stack.push((next, function.blocks[next].successors.iter()));
            }
            None => {
                order.push(*block);
                stack.pop();
            }
        }
    }
    order.reverse();
    order
}
