//! State backends: checkpoints, journals, locks and history.
