// Run: predict
// Right: a warning that `shade` is not defined, and so not counted.
float shade(float x);
__kernel void k(__global float *o) { o[get_global_id(0)] = shade(1.f); }
