//! The stored form of snapshots and journals.
