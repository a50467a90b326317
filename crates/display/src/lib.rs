//! Turns engine events into frames, diffs and JSON.
