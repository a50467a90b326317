//! YAML programs, run against a stand-in for the engine.

mod checks;
mod config;
mod expressions;
mod import;
mod loading;
mod resources;
mod scheduling;
mod secrets;
mod stage;
