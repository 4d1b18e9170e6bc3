__device__ float normal_cdf(float x)
{
    return 0.5f * erfcf(-x * 0.70710678f);
}

__global__ void black_scholes(int n, float rate, float volatility, const float *spots, const float *strikes,
                              const float *expiries, float *calls, float *puts)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n)
        return;
    float spot = spots[i], strike = strikes[i], years = expiries[i];
    float deviation = volatility * sqrtf(years);
    float discounted = strike * expf(-rate * years);
    float d1 = logf(spot / discounted) / deviation + 0.5f * deviation;
    float call = spot * normal_cdf(d1) - discounted * normal_cdf(d1 - deviation);
    calls[i] = call;
    puts[i] = call - spot + discounted;
}
