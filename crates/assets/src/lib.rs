//! Reads and hashes assets and archives.
