//! Runs YAML programs against the engine.
