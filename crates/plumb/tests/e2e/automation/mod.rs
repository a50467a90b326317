//! The Automation API.
