//! A scheduler on the library: it analyses a kernel once, asks about each launch, and sends the launch
//! to the device that will finish it first. `cargo run --release --example scheduler`

use kerncast::{Advisor, Launch, Platform, Source};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let advisor = Advisor::default();
    let platform = Platform::default();
    let analysis = advisor.analyze(&Source::new(include_str!("kernels/matmul.cl")))?;
    // When the CPU and the GPU are next free, in seconds.
    let mut free = [0.0_f64; 2];
    for n in [16, 1024, 64, 512, 128, 256, 2048, 32] {
        let launch = Launch { global: vec![n, n], args: [("n".into(), n as f64)].into(), ..Launch::default() };
        let advice = advisor.advise_kernel(&analysis.kernels[0], &launch, &platform)?;
        let seconds = advice.mapping.seconds(&advice.workload.estimate);
        let device = usize::from(free[1] + seconds[1] < free[0] + seconds[0]);
        free[device] += seconds[device];
        println!(
            "n = {n:4} goes to the {}, which is then free after {:.2} ms",
            ["CPU", "GPU"][device],
            1e3 * free[device]
        );
    }
    Ok(())
}
