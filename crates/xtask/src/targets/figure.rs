//! One comparison, and whether it meets its target.

use serde::{Deserialize, Serialize};

use crate::bench::median;
use crate::cost::Cost;

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Quantity {
    Cpu,
    Wall,
    Memory,
    OwnMemory,
}

impl Quantity {
    fn of(self, cost: &Cost) -> f64 {
        match self {
            Quantity::Cpu => cost.cpu_seconds,
            Quantity::Wall => cost.wall_seconds,
            Quantity::Memory => cost.peak_megabytes,
            Quantity::OwnMemory => cost.own_peak_megabytes,
        }
    }

    /// `None` without samples.
    pub fn median(self, costs: &[Cost]) -> Option<f64> {
        (!costs.is_empty()).then(|| median(costs.iter().map(|cost| self.of(cost)).collect()))
    }

    /// The least and the most.
    pub fn range(self, costs: &[Cost]) -> (f64, f64) {
        let values = || costs.iter().map(|cost| self.of(cost));
        (values().fold(f64::INFINITY, f64::min), values().fold(0.0, f64::max))
    }

    /// Whether the samples lie within a tenth of each other.
    pub fn agrees(self, costs: &[Cost]) -> bool {
        let (least, most) = self.range(costs);
        most <= 1.1 * least
    }

    pub fn name(self) -> &'static str {
        match self {
            Quantity::Cpu => "CPU time",
            Quantity::Wall => "wall time",
            Quantity::Memory => "peak memory",
            Quantity::OwnMemory => "own peak memory",
        }
    }

    pub fn show(self, value: f64) -> String {
        match self {
            Quantity::Memory | Quantity::OwnMemory => format!("{value:.0} MB"),
            _ if value < 0.1 => format!("{:.1} ms", value * 1e3),
            _ => format!("{value:.2} s"),
        }
    }
}

/// Without its number, a target only says which way the ratio is given.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Target {
    /// The other takes at least this many times what plumb takes.
    Ahead(Option<f64>),
    /// plumb takes at most this many times what the other takes.
    Within(Option<f64>),
}

#[derive(Serialize, Deserialize)]
pub struct Figure {
    pub work: String,
    pub quantity: Quantity,
    pub plumb: f64,
    pub against: String,
    pub other: f64,
    pub target: Target,
}

impl Figure {
    /// From the medians of plumb's samples and the other's. `None` without samples.
    pub fn compare(
        work: &str,
        quantity: Quantity,
        ours: &[Cost],
        (against, theirs): (&str, &[Cost]),
        target: Target,
    ) -> Option<Figure> {
        let (plumb, other) = (quantity.median(ours)?, quantity.median(theirs)?);
        Some(Figure { work: work.into(), quantity, plumb, against: against.into(), other, target })
    }

    /// The most that plumb may take.
    pub fn limit(&self) -> Option<f64> {
        match self.target {
            Target::Ahead(times) => Some(self.other / times?),
            Target::Within(times) => Some(self.other * times?),
        }
    }

    pub fn is_met(&self) -> Option<bool> {
        Some(self.plumb <= self.limit()?)
    }

    pub fn ratio(&self) -> String {
        match self.target {
            Target::Ahead(_) => format!("{:.2}× ahead", self.other / self.plumb),
            Target::Within(_) => format!("{:.2}× of it", self.plumb / self.other),
        }
    }

    pub fn goal(&self) -> String {
        match self.target {
            Target::Ahead(Some(times)) => format!("at least {times}×"),
            Target::Within(Some(times)) => format!("at most {times}×"),
            _ => "none".into(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_target_is_judged_on_medians_and_in_its_own_direction() {
        let costs = |all: [f64; 3]| all.map(|cpu_seconds| Cost { cpu_seconds, ..Cost::default() });
        let (ours, theirs) = (costs([2.0, 90.0, 1.0]), costs([10.0, 0.1, 11.0]));
        let judge = |target| {
            Figure::compare("", Quantity::Cpu, &ours, ("", &theirs), target).unwrap().is_met()
        };
        assert_eq!(judge(Target::Ahead(Some(5.0))), Some(true));
        assert_eq!(judge(Target::Ahead(Some(5.1))), Some(false));
        assert_eq!(judge(Target::Within(Some(0.2))), Some(true));
        assert_eq!(judge(Target::Within(Some(0.19))), Some(false));
        assert_eq!(judge(Target::Ahead(None)), None);
    }
}
