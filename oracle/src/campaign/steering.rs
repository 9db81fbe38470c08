//! Keeps known bugs from slowing a campaign down, while hiding as little as it can.
//!
//! A bug's trigger is taken out of only so many of the cases that hold it as it takes to keep the cost of its hits near
//! three per cent of the work. The rest run as they are, so the bug is still counted and its surroundings still tested.

use crate::judge::Kind;

/// The share of a campaign's work that one bug's hits may cost.
const BUDGET: f64 = 0.03;

const LEAST_RATE: f64 = 1.0 / 4096.0;

/// The rate is not changed on fewer cases than this.
const LEAST_SAMPLE: u64 = 512;

#[derive(Clone, Debug)]
pub struct Valve {
    /// The share of matching cases that keep the trigger.
    pub rate: f64,
    cost: u64,
    cases: u64,
}

impl Default for Valve {
    fn default() -> Self {
        Self { rate: 1.0, cost: 0, cases: 0 }
    }
}

impl Valve {
    /// Charges a hit, in cases' worth of work. A death makes its batch run again.
    pub fn charge(&mut self, kind: Kind, batch_size: u64) {
        self.cost += match kind {
            Kind::Hang => 10_000 + batch_size * 100,
            Kind::Crash => batch_size * 2,
            _ => 2,
        };
    }

    /// Sets the rate after a round of `cases`.
    pub fn adjust(&mut self, cases: u64) {
        self.cases += cases;
        let budget = self.cases.max(LEAST_SAMPLE) as f64 * BUDGET;
        if self.cases >= LEAST_SAMPLE || self.cost as f64 > 100.0 * budget {
            self.rate = (self.rate * (budget / self.cost as f64).min(1.5)).clamp(LEAST_RATE, 1.0);
            (self.cost, self.cases) = (0, 0);
        }
    }
}
