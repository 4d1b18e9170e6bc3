// Run: coarsen --factor 2 --global 256 --local 64
// Right: the records keep their 5 bytes.
#pragma pack(push, 1)
typedef struct { char tag; int value; } Record;
#pragma pack(pop)
__kernel void k(__global int *o, __global const int *a, __global float *f, int n) {
    int i = get_global_id(0);
    o[i] = ((__global const Record *)a)[i].value;
}
