//! What programs can ask of the engine, and what happens when they fail.
