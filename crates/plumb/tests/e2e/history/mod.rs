//! Earlier states.
