//! Keeps known bugs from slowing a campaign down, while hiding as little as it can.
//!
//! A trigger is taken out of only so many of the cases that hold it as it takes to keep the cost of its hits near three per
//! cent of the work, and only of cases that run its pass. The rest run as they are, so the bug is still counted and its
//! surroundings still tested. However common a trigger is, a share of the cases always keeps it.

use smol_str::SmolStr;

use crate::checks::{Check, entropy};
use crate::findings::{Record, Trigger, Triggered};

/// The share of a campaign's work that one trigger's hits may cost.
const BUDGET: f64 = 0.03;

/// The least share of its cases that keep a trigger: where a hit costs next to nothing, and where it is a hang.
const LEAST_KEPT: (f64, f64) = (1.0 / 8.0, 1.0 / 4096.0);

/// A share is not changed on fewer cases than this, unless its hits cost far too much.
const LEAST_SAMPLE: u64 = 512;

#[derive(Default)]
pub struct Steering(Vec<Throttle>);

struct Throttle {
    pass: SmolStr,
    trigger: Trigger,
    /// The share of matching cases that keep the trigger.
    kept: f64,
    // Since the share was last set.
    hits: u64,
    cost: u64,
    cases: u64,
}

impl Steering {
    /// Charges a hit of a bug, in cases' worth of work. Contested operations are everywhere, and cannot be taken out.
    pub fn charge(&mut self, bug: &Record, cost: u64) {
        if bug.contested.is_some() {
            return;
        }
        let index =
            self.0.iter().position(|it| it.pass == bug.pass && it.trigger == bug.trigger).unwrap_or_else(|| {
                self.0.push(Throttle {
                    pass: bug.pass.clone(),
                    trigger: bug.trigger.clone(),
                    kept: 1.0,
                    hits: 0,
                    cost: 0,
                    cases: 0,
                });
                self.0.len() - 1
            });
        self.0[index].hits += 1;
        self.0[index].cost += cost;
    }

    /// Sets each share after a round of `cases`.
    pub fn adjust(&mut self, cases: u64) {
        for throttle in &mut self.0 {
            throttle.cases += cases;
            let budget = throttle.cases.max(LEAST_SAMPLE) as f64 * BUDGET;
            if throttle.cases >= LEAST_SAMPLE || throttle.cost as f64 > 8.0 * budget {
                let cost_of_a_hit = throttle.cost as f64 / throttle.hits.max(1) as f64;
                let least = (0.25 / cost_of_a_hit).clamp(LEAST_KEPT.1, LEAST_KEPT.0).min(throttle.kept);
                throttle.kept = (throttle.kept * (budget / throttle.cost as f64).min(1.5)).clamp(least, 1.0);
                (throttle.hits, throttle.cost, throttle.cases) = (0, 0, 0);
            }
        }
    }

    /// Removes each trigger from case `number` with the probability that it is given. Also says whether any was removed.
    pub fn steer<C: Check>(&self, check: &C, mut case: C::Case, seed: u64, number: u64) -> (C::Case, bool) {
        let (mut features, mut steered) = (None, false);
        for (index, Throttle { pass, trigger, kept, .. }) in (1..).zip(&self.0).filter(|(_, it)| it.kept < 1.0) {
            if trigger.matches(features.get_or_insert_with(|| case.features())) && check.runs_pass(&case, pass) {
                let mut roll = [0; 2];
                entropy(seed.wrapping_add(index), number, &mut roll);
                if f64::from(u16::from_le_bytes(roll)) >= kept * 65536.0 {
                    (case, features, steered) = (case.without(&trigger.edit).swap_remove(0), None, true);
                }
            }
        }
        (case, steered)
    }
}
