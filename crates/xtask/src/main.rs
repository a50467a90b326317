//! Development commands: code generation, layer checks, benchmarks and soak runs.

fn main() {}
