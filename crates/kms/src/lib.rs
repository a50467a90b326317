//! Key services that wrap a stack's data key.
