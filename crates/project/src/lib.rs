//! Project and stack settings.
