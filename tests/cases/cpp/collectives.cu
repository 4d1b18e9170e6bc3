// Cooperative groups, asynchronous copies, and CUB's warp and block operations.
#ifdef __HIPCC__
#include <hip/hip_cooperative_groups.h>
#include <hipcub/hipcub.hpp>
namespace lib = hipcub;
#else
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cub/cub.cuh>
#include <cuda/pipeline>
namespace lib = cub;
#endif
namespace cg = cooperative_groups;

struct Range {
    float low, high;
};

__device__ unsigned last_rank(cg::thread_group group) {
    group.sync();
    return group.size() - 1 - group.thread_rank();
}

__global__ void groups(float *p) {
    __shared__ float tile[256];
    cg::thread_block block = cg::this_thread_block();
    cg::thread_block_tile<32> warp = cg::tiled_partition<32>(block);
    auto quad = cg::tiled_partition<4>(warp);
    cg::memcpy_async(block, tile, p, sizeof tile);
    cg::wait(block);
    float v = tile[last_rank(block)] + last_rank(cg::tiled_partition(block, 8)) + block.group_index().x;
    v += warp.shfl(v, 0) + warp.shfl_down(v, 1) + quad.shfl_xor(v, 1) + warp.ballot(v > 0) + warp.any(v > 1);
    v += cg::reduce(warp, v, cg::plus<float>()) + cg::inclusive_scan(quad, v) + cg::exclusive_scan(warp, v, cg::greater<float>());
    v += cg::reduce(warp, Range{v, v}, [](Range a, Range b) { return Range{min(a.low, b.low), max(a.high, b.high)}; }).high;
    v += cg::invoke_one_broadcast(warp, [&] { return atomicAdd(p, 1); });
    cg::sync(warp);
    p[cg::this_grid().thread_rank()] = v + warp.meta_group_rank();
}

__global__ void rough_groups(int *p) {
    cg::coalesced_group active = cg::coalesced_threads();
    *p = cg::reduce(cg::labeled_partition(active, *p), *p, cg::less<int>()) + cg::this_cluster().block_rank();
    cg::this_grid().sync();
}

#ifndef __HIPCC__
__global__ void asynchronous_copies(float *p) {
    __shared__ float tile[512];
    __shared__ cuda::barrier<cuda::thread_scope_block> arrived;
    __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, 2> state;
    auto block = cg::this_thread_block();
    init(&arrived, block.size());
    cuda::memcpy_async(block, tile, p, cuda::aligned_size_t<16>(1024), arrived);
    arrived.arrive_and_wait();
    auto pipeline = cuda::make_pipeline(block, &state);
    pipeline.producer_acquire();
    cuda::memcpy_async(tile + 256 + threadIdx.x, p, 4, pipeline);
    pipeline.producer_commit();
    pipeline.consumer_wait();
    __pipeline_memcpy_async(tile, p, 8);
    __pipeline_commit();
    __pipeline_wait_prior(0);
    p[threadIdx.x] = tile[2 * threadIdx.x];
}
#endif

__global__ void warp_operations(float *p) {
    __shared__ lib::WarpReduce<float>::TempStorage for_reduce;
    __shared__ lib::WarpScan<float, 16>::TempStorage for_scan;
    __shared__ lib::WarpExchange<float, 2>::TempStorage for_exchange;
    lib::WarpReduce<float> reduce(for_reduce);
    lib::WarpScan<float, 16> scan(for_scan);
    float items[2], v, total;
    lib::WarpLoad<float, 2, lib::WARP_LOAD_TRANSPOSE>().Load(p, items);
    v = reduce.Sum(items[0]) + reduce.Reduce(items[1], lib::Max(), 20) + reduce.HeadSegmentedSum(*p, *p > 0);
    scan.InclusiveSum(v, v);
    scan.ExclusiveSum(v, v, total);
    scan.ExclusiveScan(v, v, 1.0f, lib::Min());
    scan.Scan(v + total, items[0], items[1], lib::Sum());
    lib::WarpExchange<float, 2>(for_exchange).BlockedToStriped(items, items);
    lib::WarpMergeSort<float, 2>().Sort(items, std::less<>());
    lib::WarpStore<float, 2>().Store(p, items);
    lib::ThreadStore<lib::STORE_CG>(p, lib::ShuffleUp<32>(lib::ThreadLoad<lib::LOAD_LDG>(p), 1, 0, ~0u));
}

struct RunningTotal {
    int sum;
    __device__ int operator()(int total) { return std::exchange(sum, sum + total); }
};

__global__ void block_operations(int *p, int valid) {
    typedef lib::BlockLoad<int, 128, 4, lib::BLOCK_LOAD_WARP_TRANSPOSE> Load;
    typedef lib::BlockReduce<int, 128> Reduce;
    typedef lib::BlockScan<int, 128> Scan;
    __shared__ union {
        Load::TempStorage load;
        Reduce::TempStorage reduce;
        Scan::TempStorage scan;
    } storage;
    int items[4], flags[4], total, v;
    RunningTotal running{0};
    Load(storage.load).Load(p, items, valid, 0);
    v = Reduce(storage.reduce).Sum(items) + Reduce(storage.reduce).Reduce(*p, lib::Max(), valid);
    v += lib::BlockReduce<lib::KeyValuePair<int, float>, 128>().Reduce({v, 1.0f * v}, lib::ArgMax()).key;
    Scan(storage.scan).ExclusiveSum(items, items, total);
    Scan(storage.scan).InclusiveSum(v, v, running);
    Scan(storage.scan).ExclusiveScan(v, v, INT_MIN, lib::Max(), total);
    Scan(storage.scan).InclusiveScan(items, items, lib::Min());
    lib::BlockAdjacentDifference<int, 128>().SubtractLeft(items, items, lib::Difference(), v);
    lib::BlockAdjacentDifference<int, 128>().SubtractRightPartialTile(items, items, lib::Difference(), total);
    lib::BlockDiscontinuity<int, 128>().FlagHeadsAndTails(flags, flags, items, lib::Inequality());
    lib::BlockShuffle<int, 128>().Rotate(v, items[0]);
    lib::BlockShuffle<int, 128>().Up(items, items);
    lib::BlockExchange<int, 128, 4>().ScatterToStripedGuarded(items, flags);
    lib::BlockHistogram<int, 128, 4, 64>().Histogram(items, p);
    lib::BlockStore<int, 128, 4, lib::BLOCK_STORE_TRANSPOSE>().Store(p, items, valid);
}

__global__ void block_sorts(float *keys, int *values) {
    float own_keys[8];
    int own_values[8];
    lib::LoadDirectStriped<128>(threadIdx.x, keys, own_keys);
    lib::LoadDirectBlocked(threadIdx.x, values, own_values);
    lib::BlockRadixSort<float, 128, 8, int>().SortDescending(own_keys, own_values);
    lib::BlockRadixSort<int, 128, 8>().SortBlockedToStriped(own_values, 0, 8);
    lib::BlockMergeSort<float, 128, 8, int>().StableSort(own_keys, own_values, std::less<float>());
    lib::StoreDirectWarpStriped(threadIdx.x, keys, own_keys);
    lib::StoreDirectBlocked(threadIdx.x, values, own_values, 1000);
}
