// Run: predict --global 1048576
// Right: a start and a step are assumed small, as the manual says.
kernel void k(int n, global float *x, int off, int inc) {
  for (int i = get_global_id(0); i < n; i += get_global_size(0)) x[i * inc + off] *= 2;
}
