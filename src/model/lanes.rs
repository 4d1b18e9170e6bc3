//! Sums over short rows of floats, written so that they vectorise.

/// The sum of `term` over the pairs of two slices of one length. The compiler may not reorder a plain sum of floats.
#[inline(always)]
pub fn total(a: &[f32], b: &[f32], term: impl Fn(f32, f32) -> f32) -> f32 {
    let (a, a_rest) = a.as_chunks::<4>();
    let (b, b_rest) = b.as_chunks::<4>();
    let mut lanes = [0.0; 4];
    for (a, b) in a.iter().zip(b) {
        for lane in 0..4 {
            lanes[lane] += term(a[lane], b[lane]);
        }
    }
    lanes.into_iter().chain(a_rest.iter().zip(b_rest).map(|(&a, &b)| term(a, b))).sum()
}

/// The slices are of one length. Of a plain loop, the compiler would vectorise only stretches longer than these rows.
#[inline(always)]
pub fn add_scaled(sums: &mut [f32], values: &[f32], factor: f32) {
    let (sum_pieces, sum_rest) = sums.as_chunks_mut::<8>();
    let (value_pieces, value_rest) = values.as_chunks::<8>();
    for (sums, values) in sum_pieces.iter_mut().zip(value_pieces) {
        *sums = std::array::from_fn(|lane| sums[lane] + values[lane] * factor);
    }
    for (sum, value) in sum_rest.iter_mut().zip(value_rest) {
        *sum += value * factor;
    }
}

/// Adds the product of a row and a matrix to `sums`. After a ReLU, half of a row is zeros.
#[multiversion::multiversion(targets("x86_64+avx2"))]
pub fn add_product(sums: &mut [f32], row: &[f32], matrix: &[f32]) {
    for (&value, weights) in row.iter().zip(matrix.chunks_exact(sums.len())) {
        if value != 0.0 {
            add_scaled(sums, weights, value);
        }
    }
}
