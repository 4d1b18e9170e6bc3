// Run: predict --global 1000000 --local 250, and --global 1048576 --local 256
// Right: a mean of 67.7 trips, and 69.1.
__kernel void primes(__global int *out) {
    int n = get_global_id(0), prime = 1;
    for (int d = 2; d * d <= n; d++)
        if (n % d == 0) { prime = 0; break; }
    out[n] = prime;
}
