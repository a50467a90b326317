//! Serves a stand-in for a hosted service on loopback.

use std::io::{self, Write};

use clap::{Parser, ValueEnum};
use serde_json::{Map, Value as Json};

/// Serve a stand-in for a hosted service on a free loopback port.
///
/// Prints one line of JSON with the environment variables that point a client at it, and runs until
/// its standard input closes. It keeps everything in memory.
#[derive(Parser)]
#[command(name = "plumb-fake", version)]
struct Arguments {
    service: Service,
}

#[derive(Clone, Copy, ValueEnum)]
enum Service {
    Databricks,
    Devzero,
    QdrantCloud,
}

fn main() -> io::Result<()> {
    match Arguments::parse().service {
        Service::Databricks => {
            let fake = plumb_fake_databricks::Fake::start()?;
            announce_and_wait(fake.variables())
        }
        Service::Devzero => {
            let fake = plumb_fake_devzero::Fake::start()?;
            announce_and_wait(fake.variables())
        }
        Service::QdrantCloud => {
            let fake = plumb_fake_qdrant_cloud::Fake::start()?;
            announce_and_wait(fake.variables())
        }
    }
}

fn announce_and_wait(variables: Vec<(&str, String)>) -> io::Result<()> {
    let variables: Map<_, _> =
        variables.into_iter().map(|(name, value)| (name.to_owned(), value.into())).collect();
    writeln!(io::stdout(), "{}", Json::Object(variables))?;
    io::copy(&mut io::stdin(), &mut io::sink()).map(drop)
}
