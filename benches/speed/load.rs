//! The service under load from this process, on loopback: its rate, and its memory over many requests.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;

use crate::inputs::corpus_kernels;
use crate::running::{Server, quantile, resident_megabytes, seconds};

const CLIENTS: usize = 8;
const REQUESTS: usize = 20_000;
const ROUNDS: usize = 15;
/// Among ordinary requests.
const NEW_SOURCE_EVERY: usize = 10;

pub fn report() {
    let (server, kernels) = (Server::start(), corpus_kernels());
    let post = |number: usize, source: &str| {
        format!(
            "POST /predict?global={} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {}\r\n\r\n{source}",
            256 * (1 + number),
            source.len()
        )
    };
    let rates = (0..5).map(|_| {
        let health = rate(&server, &|_| "GET /health HTTP/1.1\r\nHost: localhost\r\n\r\n".into());
        [health, rate(&server, &|number| post(number, include_str!("../../examples/kernels/saxpy.cl")))]
    });
    let rates: Vec<[f64; 2]> = rates.collect();
    let [health, launches] = [0, 1].map(|index| quantile(rates.iter().map(|rate| rate[index]), 0.5));
    let share = quantile(rates.iter().map(|[health, launches]| launches / health), 0.5);
    println!(
        "A second: {health:.0} of GET /health, and {launches:.0} new launches of a known source, which is {share:.2} of that.\n"
    );

    for round in 0..ROUNDS {
        let ordinary = |number: usize| {
            post(
                number,
                &format!(
                    "{}// {round} {}",
                    kernels[number / NEW_SOURCE_EVERY % kernels.len()].text,
                    number / NEW_SOURCE_EVERY
                ),
            )
        };
        rate(&server, &ordinary);
        println!(
            "After {} ordinary requests, the server and its two workers hold {:.0} MB.",
            (round + 1) * REQUESTS,
            resident_megabytes(&server.process)
        );
    }
    println!();
}

/// Requests a second. The client is as light as can be, since it shares the cores.
fn rate(server: &Server, request: &(dyn Fn(usize) -> String + Sync)) -> f64 {
    let client = |client: usize| {
        let (mut stream, mut line) = (BufReader::new(TcpStream::connect(&server.address).unwrap()), String::new());
        for number in (0..REQUESTS / CLIENTS).map(|own| client * REQUESTS / CLIENTS + own) {
            stream.get_mut().write_all(request(number).as_bytes()).unwrap();
            line.clear();
            while !line.ends_with("\r\n\r\n") {
                assert!(stream.read_line(&mut line).unwrap() > 0);
            }
            assert!(line.starts_with("HTTP/1.1 200"), "{line}");
            let length = line.split_once("content-length: ").unwrap().1.lines().next().unwrap().parse().unwrap();
            std::io::copy(&mut (&mut stream).take(length), &mut std::io::sink()).unwrap();
        }
    };
    REQUESTS as f64
        / seconds(|| {
            std::thread::scope(|scope| (0..CLIENTS).for_each(|index| drop(scope.spawn(move || client(index)))))
        })
}
