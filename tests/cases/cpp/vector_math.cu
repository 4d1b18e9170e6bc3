// The vector functions of helper_math.h.
#include <helper_math.h>

__global__ void shade(float4 *pixels, int2 *cells, float3 light) {
    float3 normal = normalize(make_float3(pixels[threadIdx.x]));
    float3 colour = reflect(-light, normal) * dot(light, normal) + cross(light, normal) / length(light);
    colour *= 0.5f;
    colour = clamp(lerp(fabs(colour), fracf(light), 0.25f), 0.0f, 1.0f) + smoothstep(light, normal, fminf(colour, light));
    pixels[threadIdx.x] = make_float4(colour, 1);
    *cells += min(make_int2(make_float2(colour)), 2 * abs(cells[1]));
}
