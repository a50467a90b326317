//! Runs the planning core's effects through the ports.
