//! The loops of a graph layer over the rows of its nodes.
//!
//! Each is also compiled for wider vectors, which give the same numbers, and the processor's best form is chosen as it runs.

use itertools::izip;
use multiversion::multiversion;

use super::lanes::{add_scaled, total};
use super::topology::Messages;

const NORM_EPSILON: f32 = 1e-5;

/// A row for each receiver.
#[multiversion(targets("x86_64+avx2"))]
pub fn mean_of_senders(states: &[f32], messages: &Messages, width: usize) -> Vec<f32> {
    let mut means = Vec::with_capacity(messages.receivers.len() * width);
    for senders in messages.groups() {
        let start = means.len();
        push_row(&mut means, row(states, senders[0], width));
        if senders.len() > 1 {
            let mean = &mut means[start..];
            for &sender in &senders[1..] {
                add_scaled(mean, row(states, sender, width), 1.0);
            }
            let share = 1.0 / senders.len() as f32;
            for value in mean {
                *value *= share;
            }
        }
    }
    means
}

/// The gradient of [`mean_of_senders`], which is added to `sums`.
#[multiversion(targets("x86_64+avx2"))]
pub fn share_among_senders(sums: &mut [f32], of_means: &[f32], messages: &Messages, width: usize) {
    for (senders, of_mean) in messages.groups().zip(of_means.chunks_exact(width)) {
        let share = 1.0 / senders.len() as f32;
        for &sender in senders {
            add_scaled(row_mut(sums, sender, width), of_mean, share);
        }
    }
}

#[multiversion(targets("x86_64+avx2"))]
pub fn add_to_receivers(sums: &mut [f32], received: &[f32], messages: &Messages, width: usize) {
    for (&receiver, message) in messages.receivers.iter().zip(received.chunks_exact(width)) {
        add_scaled(row_mut(sums, receiver, width), message, 1.0);
    }
}

#[multiversion(targets("x86_64+avx2"))]
pub fn of_receivers(rows: &[f32], messages: &Messages, width: usize) -> Vec<f32> {
    let mut chosen = Vec::with_capacity(messages.receivers.len() * width);
    for &receiver in &messages.receivers {
        push_row(&mut chosen, row(rows, receiver, width));
    }
    chosen
}

/// Applies layer norm to `sums`, and adds their positive part to `output`. Gives one over each row's deviation.
#[multiversion(targets("x86_64+avx2"))]
pub fn normalise_and_add(sums: &mut [f32], output: &mut [f32], width: usize) -> Vec<f32> {
    let mut scales = Vec::with_capacity(sums.len() / width);
    for (sum, output) in sums.chunks_exact_mut(width).zip(output.chunks_exact_mut(width)) {
        let mean = total(sum, sum, |value, _| value) / width as f32;
        for value in sum.iter_mut() {
            *value -= mean;
        }
        let variance = total(sum, sum, |a, b| a * b) / width as f32;
        let scale = (variance + NORM_EPSILON).sqrt().recip();
        for (value, output) in sum.iter_mut().zip(output) {
            *value *= scale;
            *output += value.max(0.0);
        }
        scales.push(scale);
    }
    scales
}

/// Turns the gradient of what [`normalise_and_add`] added into that of its sums.
#[multiversion(targets("x86_64+avx2"))]
pub fn back_through_norm(gradient: &mut [f32], normalised: &[f32], scales: &[f32], width: usize) {
    for (row, normal, scale) in izip!(gradient.chunks_exact_mut(width), normalised.chunks_exact(width), scales) {
        for (value, &normal) in row.iter_mut().zip(normal) {
            *value = if normal > 0.0 { *value } else { 0.0 };
        }
        let mean = total(row, row, |value, _| value) / width as f32;
        let along = total(row, normal, |a, b| a * b) / width as f32;
        for (value, normal) in row.iter_mut().zip(normal) {
            *value = scale * (*value - mean - normal * along);
        }
    }
}

#[inline]
pub fn row(values: &[f32], index: u32, width: usize) -> &[f32] {
    &values[index as usize * width..][..width]
}

#[inline]
pub fn row_mut(values: &mut [f32], index: u32, width: usize) -> &mut [f32] {
    &mut values[index as usize * width..][..width]
}

/// Rows are short, so pieces of a fixed length are copied faster than the whole is by a call.
#[inline(always)]
fn push_row(rows: &mut Vec<f32>, row: &[f32]) {
    let (pieces, rest) = row.as_chunks::<16>();
    for piece in pieces {
        rows.extend_from_slice(piece);
    }
    if !rest.is_empty() {
        rows.extend_from_slice(rest);
    }
}
