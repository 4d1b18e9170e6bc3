// Launches empty kernels: `launches COUNT KINDS [WAIT_EVERY]`. It declares what it calls, and so needs no header of OpenCL's.

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

typedef void *handle;
int clGetPlatformIDs(unsigned, handle *, unsigned *);
int clGetDeviceIDs(handle, uint64_t, unsigned, handle *, unsigned *);
handle clCreateContext(void *, unsigned, handle *, void *, void *, int *);
handle clCreateCommandQueue(handle, handle, uint64_t, int *);
handle clCreateProgramWithSource(handle, unsigned, const char **, size_t *, int *);
int clBuildProgram(handle, unsigned, handle *, const char *, void *, void *);
handle clCreateKernel(handle, const char *, int *);
int clSetKernelArg(handle, unsigned, size_t, const void *);
int clEnqueueNDRangeKernel(handle, handle, unsigned, size_t *, size_t *, size_t *, unsigned, handle *, handle *);
int clFinish(handle);

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec + 1e-9 * time.tv_nsec;
}

int main(int count, char **words) {
  int launches = atoi(words[1]), kinds = atoi(words[2]), wait_every = count > 3 ? atoi(words[3]) : 1000;
  const char *source = "kernel void nothing(int kind) {}";
  handle platform, device;
  if (clGetPlatformIDs(1, &platform, NULL) || clGetDeviceIDs(platform, 0xffffffff, 1, &device, NULL)) return 1;
  handle context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  handle queue = clCreateCommandQueue(context, device, 0, NULL);
  handle program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
  if (clBuildProgram(program, 1, &device, "", NULL, NULL)) return 1;
  handle kernel = clCreateKernel(program, "nothing", NULL);

  size_t one = 1;
  double start = 0;
  for (int launch = 0; launch < launches; launch++) {
    int kind = launch % kinds;
    if (clSetKernelArg(kernel, 0, sizeof kind, &kind)) return 1;
    if (clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &one, &one, 0, NULL, NULL)) return 1;
    if (launch % wait_every == 0) clFinish(queue);
    // The driver compiles the kernel at its first launch.
    if (launch == 0) start = now();
  }
  clFinish(queue);
  printf("%g seconds a launch\n", (now() - start) / (launches - 1));
}
