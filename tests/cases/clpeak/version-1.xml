<?xml version="1.0" encoding="utf-8"?>
<clpeak os="Linux x64">
  <platform name="Intel(R) FPGA Emulation Platform for OpenCL(TM)">
    <device name="Intel(R) FPGA Emulation Device" compute_units="8" clock_frequency="2800">
      <global_memory_bandwidth unit="gbps"><float>20</float></global_memory_bandwidth>
      <single_precision_compute unit="gflops"><float>100</float></single_precision_compute>
    </device>
  </platform>
  <platform name="AMD Accelerated Parallel Processing">
    <device name="gfx1030" driver_version="3581.0 (HSA1.1,LC)" compute_units="36" clock_frequency="2250">
      <global_memory_bandwidth unit="gbps"><float>400</float><float4>450</float4></global_memory_bandwidth>
      <single_precision_compute unit="gflops"><float>19000</float></single_precision_compute>
      <double_precision_compute unit="gflops"><double>1200</double></double_precision_compute>
      <integer_compute unit="giops"><int>4000</int></integer_compute>
      <transfer_bandwidth unit="gbps"><enqueuewritebuffer>14</enqueuewritebuffer></transfer_bandwidth>
      <kernel_launch_latency unit="us">12.5</kernel_launch_latency>
    </device>
  </platform>
</clpeak>
