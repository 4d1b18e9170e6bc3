// Run: predict --global 4096,4096 --local 16,16 --arg r=50 --arg n=1000
// Right: 15.7 Mflop and 31 kB written.
__kernel void k(__global float *a, int r, int n) {
    int x = get_global_id(0) - 2048, y = get_global_id(1) - 2048;
    if (x * x + y * y < r * r) {
        float s = 1;
        for (int j = 0; j < n; j++) s = s * a[j] + 1.5f;
        a[n + (y + 2048) * 4096 + x + 2048] = s;
    }
}
