// Run: predict --global 1024 --local 64 --platform uhd-620
// Right: 256 B written.
__attribute__((intel_reqd_sub_group_size(16)))
__kernel void k(__global float *o) { if (get_sub_group_local_id() == 0) o[get_global_id(0)] = 1; }
