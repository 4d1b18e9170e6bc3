// The C++ library, Thrust, libcu++, complex numbers and random numbers.
#include <algorithm>
#include <complex>
#include <cuda/atomic>
#include <cuda/std/type_traits>
#include <thrust/tuple.h>
#ifdef __HIPCC__
#include <hip/hip_complex.h>
#include <hip/hip_math_constants.h>
#include <hiprand/hiprand_kernel.h>
#define API(name) hip##name
#else
#include <cuComplex.h>
#include <curand_kernel.h>
#include <math_constants.h>
#define API(name) cu##name
#endif

template <class Number> __device__ std::enable_if_t<std::is_floating_point_v<Number>, Number> smallest() {
    return std::numeric_limits<Number>::lowest();
}

__global__ void traits(float *p) {
    static_assert(std::is_same<std::common_type_t<int, float, char>, std::decay_t<const float &>>::value, "");
    static_assert(cuda::std::is_same_v<std::make_unsigned_t<long>, std::conditional_t<true, size_t, void>>, "");
    static_assert(std::conjunction_v<std::is_signed<int>, std::negation<std::is_pointer<int>>>, "");
    static_assert(std::is_invocable_v<std::plus<>, int, int> && !std::is_invocable_v<int>, "");
    static_assert(std::numeric_limits<int>::min() == INT_MIN && std::numeric_limits<uint64_t>::max() == UINT64_MAX, "");
    static_assert(std::numeric_limits<signed char>::max() == 127 && std::numeric_limits<bool>::max(), "");
    *p = smallest<float>() + std::numeric_limits<float>::epsilon() + CUDART_PI_F;
}

__device__ thrust::tuple<float, int> split(float v) { return thrust::make_tuple(v, 1); }

__global__ void containers(float *p, int n) {
    std::array<float, 3> items{p[0], p[1], p[2]};
    auto [first, second, third] = items;
    const auto [part, count] = split(first);
    thrust::pair<float, int> both = std::make_pair(second, n);
    thrust::tie(first, n) = split(third);
    std::tie(second, std::ignore) = both;
    std::swap(first, second);
    for (float item : items) first += item;
    for (int item : {1, 2}) n += item;
    std::get<1>(both) += std::apply(std::multiplies<>(), split(first)) + (split(1) == split(part)) + (both < both);
    first += std::max({first, second, part}) + std::clamp(n, 0, count) + std::min(n, 1, std::greater<int>());
    first += std::accumulate(items.begin(), items.end(), 0.0f) + *std::min_element(p, p + 4) + std::exchange(n, 0);
    first += thrust::maximum<float>()(first, both.second) + thrust::reduce(thrust::seq, p, p + 4);
    std::fill(p, p + 2, std::move(first));
    std::copy(std::begin(items), std::end(items), thrust::lower_bound(thrust::seq, p + 2, p + 10, second));
}

__global__ void complex_numbers(thrust::complex<float> *p, API(DoubleComplex) *wide, API(FloatComplex) *narrow) {
    std::complex<float> z = p[threadIdx.x];
    z += z * z / (2.0f - z) + conj(z) * thrust::abs(z) + std::polar(std::norm(z), std::arg(z));
    z *= 2;
    *p = exp(z) + log10(z) + sqrt(z) + tan(z) + tanh(z) + pow(z, 2.0f) + pow(z, z);
    *wide = API(Cdiv)(API(Cmul)(wide[1], API(Conj)(wide[2])), API(ComplexFloatToDouble)(*narrow));
    narrow->x = API(Cabsf)(API(Cfmaf)(narrow[1], narrow[2], API(Caddf)(narrow[3], narrow[4])));
}

__global__ void atomic_classes(cuda::atomic<int, cuda::thread_scope_device> *counter, float *sum, cuda::std::atomic<bool> *flag) {
    int expected = counter->fetch_add(1, cuda::memory_order_relaxed) + (*counter)++ + counter->fetch_max(3);
    counter->compare_exchange_strong(expected, counter->load(cuda::std::memory_order_acquire));
    *counter |= flag->exchange(true);
    *flag = false;
    cuda::atomic_ref<float, cuda::thread_scope_block> reference(*sum);
    reference += expected;
    cuda::atomic_thread_fence(cuda::memory_order_seq_cst, cuda::thread_scope_device);
}

__global__ void rough_random_numbers(API(randState) *states, float *p) {
    API(randStatePhilox4_32_10_t) philox;
    API(rand_init)(1, threadIdx.x, 0, &philox);
    skipahead_sequence(2, states);
    *p = API(rand)(states) + API(rand_uniform)(states) + API(rand_normal_double)(states) + API(rand_poisson)(states, 4);
    *p += API(rand_uniform4)(&philox).w + API(rand_normal4)(&philox).z + API(rand4)(&philox).y + API(rand_log_normal)(states, 0, 1);
}
