kernel void scale(global float *y, int n) {
    int i = get_global_id(0);
    if (i < n) y[i] *= 1.5f;
}

kernel void power(global float *y, int n) {
    int i = get_global_id(0);
    for (int j = 0; j < 8; j++) y[i] *= y[i];
}

kernel void smooth(global const float *x, global float *y, int n) {
    int i = get_global_id(0);
    if (i + 1 < n) y[i] = 0.5f * (x[i] + x[i + 1]);
}
