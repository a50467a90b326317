//! Checks and evaluates Pulumi YAML programs.
