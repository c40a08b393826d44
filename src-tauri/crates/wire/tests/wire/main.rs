mod filter;
mod frames;
mod framing;
mod json;
mod mask;
mod secrets;
mod text;

/// Seeded, so that a failure repeats.
fn seeded() -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(0x4d52_414b);
    proptest::test_runner::Config { rng_seed, failure_persistence: None, ..Default::default() }
}
