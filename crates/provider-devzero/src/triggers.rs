//! What makes a policy or a rule act.

use plumb_provider_sdk::Choice;

/// When recommendations are applied.
#[derive(Clone, Copy, Choice)]
#[choice(wire_prefix = "ACTION_TRIGGER_")]
pub(crate) enum ActionTrigger {
    /// At the times of the cron schedule.
    OnSchedule,
    /// On the events of the detection triggers.
    OnDetection,
}

/// An event on which recommendations are applied.
#[derive(Clone, Copy, Choice)]
pub(crate) enum DetectionTrigger {
    #[choice(name = "pod_creation", wire = "DETECTION_TRIGGER_POD_CREATION")]
    Creation,
    #[choice(name = "pod_update", wire = "DETECTION_TRIGGER_POD_UPDATE")]
    Update,
    #[choice(name = "pod_evict", alias = "pod_reschedule", wire = "DETECTION_TRIGGER_POD_EVICT")]
    Evict,
}
