<?xml version="1.0" encoding="utf-8"?>
<clpeak format_version="2" clpeak_version="2.1.2" os="Linux x64">
  <run backend="OpenCL" platform="clvk" device="NVIDIA GeForce RTX 4070" driver="3.0 CLVK">
    <prop name="Compute units" value="1"/>
    <category name="fp_compute">
      <test name="single_precision_compute" unit="gflops"><metric name="float">9000</metric></test>
    </category>
    <category name="bandwidth">
      <test name="global_memory_bandwidth" unit="gbps"><metric name="float">12</metric></test>
    </category>
  </run>
  <run backend="OpenCL" platform="NVIDIA CUDA" device="NVIDIA GeForce RTX 4070" driver="580.1">
    <prop name="Compute units" value="46"/>
    <prop name="Clock frequency" value="2475 MHz"/>
    <category name="fp_compute">
      <test name="single_precision_compute" unit="gflops" description="It&apos;s made up.">
        <metric name="float">28000</metric>
        <metric name="float4">29000.5</metric>
      </test>
      <test name="half_precision_compute" unit="gflops"><metric name="half" status="unsupported"/></test>
      <test name="double_precision_compute" unit="gflops"><metric name="double">470</metric></test>
    </category>
    <category name="int_compute">
      <test name="integer_compute" unit="gops"><metric name="int">15000</metric></test>
      <test name="integer_compute_char" unit="gops"><metric name="char">16000</metric></test>
    </category>
    <category name="bandwidth">
      <test name="global_memory_bandwidth" unit="gbps"><metric name="float8">460</metric></test>
      <test name="transfer_bandwidth" unit="gbps"><metric name="enqueuewritebuffer">13</metric></test>
    </category>
    <category name="latency">
      <test name="kernel_launch_latency" unit="us">
        <metric name="dispatch">5</metric>
        <metric name="roundtrip">15</metric>
      </test>
    </category>
  </run>
</clpeak>
