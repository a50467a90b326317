//! Runs YAML programs against the engine.

mod compiler;
mod declarations;
mod driver;
mod load;
mod program;

pub use program::YamlProgram;
