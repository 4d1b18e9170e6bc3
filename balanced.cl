// spmv, balanced as two-stage-binary. In its place, launch these in order, with local size 256:
//   spmv_rows: global size `rows`, rounded up to whole groups
//   spmv_scan: global size 256
//   spmv_edges: global size 22016
//   spmv_finish: global size `rows`, rounded up to whole groups
// Each takes the arguments of spmv, and then two scratch buffers and a count:
//   (rows + 86) * 20 bytes; (rows + rows / 256 + 2) * 4 bytes; `rows`, the old global size, as a uint.

__kernel void spmv(__global const int *row, __global const int *column, __global const float *value, __global const float *x, __global float *y, int n) {
    int i = get_global_id(0);
    if (i >= n) return;
    float sum = 0;
    for (int e = row[i]; e < row[i + 1]; e++) sum += value[e] * x[column[e]];
    y[i] = sum;
}

typedef struct {
    int e;
    float sum;
    float lb_sum_total;
    uint lb_trips;
    uint lb_reached;
} lb_state;

float lb_sum_join(float a, float b) {
    return a + b;
}

void lb_before(__global const int *row, __global const int *column, __global const float *value, __global const float *x, __global float *y, int n, uint lb_row, uint lb_rows, __global lb_state *lb_own) {
    int i = ((size_t)lb_row);
    if (i >= n) return;
    float sum = 0;
    {
        int e = row[i];
        lb_own->lb_trips = e < row[i + 1] ? (row[i + 1]) - (e) : 0;
        lb_own->lb_reached = 1;
        lb_own->e = e;
        lb_own->lb_sum_total = lb_own->sum = sum;
        return;
    }
    y[i] = sum;
}

void lb_trip(__global const int *row, __global const int *column, __global const float *value, __global const float *x, __global float *y, int n, uint lb_row, uint lb_rows, __global const lb_state *lb_own, uint lb_index, float *lb_sum_part) {
    int i = ((size_t)lb_row);
    float sum = *lb_sum_part;
    {
        int e = lb_own->e + lb_index;
        do {
            sum += value[e] * x[column[e]];
        } while (0);
        e++;
        *lb_sum_part = sum;
    }
}

void lb_after(__global const int *row, __global const int *column, __global const float *value, __global const float *x, __global float *y, int n, uint lb_row, uint lb_rows, __global const lb_state *lb_own) {
    int i = ((size_t)lb_row);
    float sum = lb_own->lb_sum_total;
    y[i] = sum;
}

// The edges before a row: those within its block of 256 rows, and those of the blocks before.
uint lb_offset(__global const uint *lb_offsets, uint lb_rows, uint lb_at) {
    return lb_offsets[lb_at] + lb_offsets[lb_rows + lb_at / 256];
}

uint lb_edges(__global const uint *lb_offsets, uint lb_rows) {
    return lb_offsets[lb_rows + (lb_rows + 256 - 1) / 256];
}

// The edges that each group takes: whole rounds of its work-items.
uint lb_share(uint lb_total) {
    return ((lb_total + 86 - 1) / 86 + 256 - 1) / 256 * 256;
}

// The rows from `low` to before `high` hold the edges from `start` to before `end`.
typedef struct {
    uint lb_low, lb_high, lb_start, lb_end;
} lb_range;

// Narrows a range to the one row that holds an edge.
void lb_search(__global const uint *lb_offsets, uint lb_rows, lb_range *lb_in, uint lb_edge) {
    for (uint lb_probes = 0; lb_in->lb_high - lb_in->lb_low > 1; lb_probes++) {
        uint lb_width = lb_in->lb_high - lb_in->lb_low, lb_step = lb_width / 2;
        uint lb_first = lb_offset(lb_offsets, lb_rows, lb_in->lb_low + lb_step);
        if (lb_first <= lb_edge) {
            lb_in->lb_low += lb_step;
            lb_in->lb_start = lb_first;
        } else {
            lb_in->lb_high = lb_in->lb_low + lb_step;
            lb_in->lb_end = lb_first;
        }
    }
}

// The sum of the group's values up to this work-item's own.
uint lb_running_sum(__local uint *lb_sums, uint lb_value) {
    uint lb_lane = get_local_id(0);
    lb_sums[lb_lane] = lb_value;
    for (uint lb_step = 1; lb_step < 256; lb_step *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        lb_value += lb_lane >= lb_step ? lb_sums[lb_lane - lb_step] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        lb_sums[lb_lane] = lb_value;
    }
    return lb_value;
}

// kerncast: local=256
__kernel __attribute__((reqd_work_group_size(256, 1, 1))) void spmv_rows(__global const int *row, __global const int *column, __global const float *value, __global const float *x, __global float *y, int n, __global lb_state *lb_saved, __global uint *lb_offsets, uint lb_rows) {
    __local uint lb_sums[256];
    uint lb_row = get_global_id(0), lb_trips = 0;
    if (lb_row < lb_rows) {
        lb_saved[lb_row].lb_trips = lb_saved[lb_row].lb_reached = 0;
        lb_before(row, column, value, x, y, n, lb_row, lb_rows, lb_saved + lb_row);
        lb_trips = lb_saved[lb_row].lb_trips;
    }
    uint lb_through = lb_running_sum(lb_sums, lb_trips);
    if (lb_row < lb_rows) lb_offsets[lb_row] = lb_through - lb_trips;
    if (get_local_id(0) == 256 - 1) lb_offsets[lb_rows + get_group_id(0)] = lb_through;
}

// kerncast: global=256 local=256
// One group turns each block's edges into the edges before it, and leaves the total after the last.
__kernel __attribute__((reqd_work_group_size(256, 1, 1))) void spmv_scan(__global const int *row, __global const int *column, __global const float *value, __global const float *x, __global float *y, int n, __global lb_state *lb_saved, __global uint *lb_offsets, uint lb_rows) {
    __local uint lb_sums[256];
    __global uint *lb_counts = lb_offsets + lb_rows;
    uint lb_blocks = (lb_rows + 256 - 1) / 256, lb_each = (lb_blocks + 256 - 1) / 256, lb_own = 0;
    uint lb_from = min((uint)get_local_id(0) * lb_each, lb_blocks), lb_to = min(lb_from + lb_each, lb_blocks);
    for (uint lb_block = lb_from; lb_block < lb_to; lb_block++) lb_own += lb_counts[lb_block];
    uint lb_passed = lb_running_sum(lb_sums, lb_own) - lb_own;
    for (uint lb_block = lb_from; lb_block < lb_to; lb_block++) {
        uint lb_count = lb_counts[lb_block];
        lb_counts[lb_block] = lb_passed;
        lb_passed += lb_count;
    }
    if (get_local_id(0) == 256 - 1) lb_counts[lb_blocks] = lb_passed;
}

// kerncast: global=22016 local=256
__kernel __attribute__((reqd_work_group_size(256, 1, 1))) void spmv_edges(__global const int *row, __global const int *column, __global const float *value, __global const float *x, __global float *y, int n, __global lb_state *lb_saved, __global uint *lb_offsets, uint lb_rows) {
    __local uint lb_owners[256];
    __local float lb_sum_parts[256];
    uint lb_lane = get_local_id(0), lb_total = lb_edges(lb_offsets, lb_rows);
    uint lb_from = min((uint)get_group_id(0) * lb_share(lb_total), lb_total), lb_to = min(lb_from + lb_share(lb_total), lb_total);
    // The first stage finds the group's rows.
    lb_range lb_group = {0, lb_rows, 0, lb_total};
    if (lb_from < lb_to) {
        lb_range lb_head = lb_group;
        lb_search(lb_offsets, lb_rows, &lb_head, lb_from);
        lb_group.lb_low = lb_head.lb_low;
        lb_group.lb_start = lb_head.lb_start;
        lb_search(lb_offsets, lb_rows, &lb_group, lb_to - 1);
        lb_group.lb_low = lb_head.lb_low;
        lb_group.lb_start = lb_head.lb_start;
    }
    for (uint lb_round = lb_from; lb_round < lb_to; lb_round += 256) {
        uint lb_edge = lb_round + lb_lane, lb_row = lb_rows;
        float lb_sum_part = 0;
        if (lb_edge < lb_to) {
            // The second stage finds this edge's row among them. The next edge's is no earlier.
            lb_range lb_found = lb_group;
            lb_search(lb_offsets, lb_rows, &lb_found, lb_edge);
            lb_row = lb_group.lb_low = lb_found.lb_low;
            lb_group.lb_start = lb_found.lb_start;
            lb_sum_part = (float)-0.0f;
            lb_trip(row, column, value, x, y, n, lb_row, lb_rows, lb_saved + lb_row, lb_edge - lb_found.lb_start, &lb_sum_part);
        }
        // The last work-item of each row gathers the parts of those before it.
        lb_owners[lb_lane] = lb_row;
        lb_sum_parts[lb_lane] = lb_sum_part;
        for (uint lb_step = 1; lb_step < 256; lb_step *= 2) {
            barrier(CLK_LOCAL_MEM_FENCE);
            bool lb_joins = lb_lane >= lb_step && lb_owners[lb_lane >= lb_step ? lb_lane - lb_step : 0] == lb_row;
            if (lb_joins) lb_sum_part = lb_sum_join(lb_sum_parts[lb_lane - lb_step], lb_sum_part);
            barrier(CLK_LOCAL_MEM_FENCE);
            lb_sum_parts[lb_lane] = lb_sum_part;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        bool lb_is_last = lb_row < lb_rows && (lb_lane == 256 - 1 || lb_owners[lb_lane + 1] != lb_row);
        // A row that began in an earlier group gets this group's part when the rows are finished.
        if (lb_is_last) {
            bool lb_began_earlier = lb_group.lb_start < lb_from;
            __global lb_state *lb_into = lb_saved + (lb_began_earlier ? lb_rows + get_group_id(0) : lb_row);
            lb_into->lb_sum_total = lb_began_earlier && lb_round == lb_from ? lb_sum_part : lb_sum_join(lb_into->lb_sum_total, lb_sum_part);
        }
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    }
}

// kerncast: local=256
__kernel __attribute__((reqd_work_group_size(256, 1, 1))) void spmv_finish(__global const int *row, __global const int *column, __global const float *value, __global const float *x, __global float *y, int n, __global lb_state *lb_saved, __global uint *lb_offsets, uint lb_rows) {
    uint lb_row = get_global_id(0);
    if (lb_row >= lb_rows || !lb_saved[lb_row].lb_reached) return;
    __global lb_state *lb_own = lb_saved + lb_row;
    if (lb_own->lb_trips) {
        uint lb_first = lb_offset(lb_offsets, lb_rows, lb_row), lb_each = lb_share(lb_edges(lb_offsets, lb_rows));
        for (uint lb_group = lb_first / lb_each + 1; lb_group <= (lb_first + lb_own->lb_trips - 1) / lb_each; lb_group++) {
            lb_own->lb_sum_total = lb_sum_join(lb_own->lb_sum_total, lb_saved[lb_rows + lb_group].lb_sum_total);
        }
    }
    lb_after(row, column, value, x, y, n, lb_row, lb_rows, lb_own);
}
