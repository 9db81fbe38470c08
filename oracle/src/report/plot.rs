//! The geometry of the plot of distinct bugs over time. Runs are laid over each other, as shards run side by side.

use itertools::Itertools;

use super::Overview;

pub struct Plot {
    /// SVG paths.
    pub all: String,
    pub new: String,
    /// Each label with its position.
    pub times: Vec<(String, f64)>,
    pub counts: Vec<(usize, f64)>,
}

impl Plot {
    pub const WIDTH: f64 = 520.0;
    pub const HEIGHT: f64 = 110.0;

    /// None if no run hit a bug.
    pub fn of(overview: &Overview) -> Option<Self> {
        let seen = overview.bugs.iter().filter_map(|bug| Some((bug.first_seen_s?.max(0.0), bug.state() == "new")));
        let seen = seen.sorted_by(|a, b| a.0.total_cmp(&b.0)).collect_vec();
        let end = overview.seconds.iter().fold(seen.last()?.0.max(0.1), |end, run| end.max(*run));
        let top = seen.len().next_multiple_of(2);
        let x = |seconds: f64| (Self::WIDTH * seconds / end).round();
        let y = |count: usize| (Self::HEIGHT * (1.0 - count as f64 / top as f64)).round();
        let steps = |only_new: bool| {
            let mut path = format!("M0 {}", y(0));
            for (before, (seconds, _)) in seen.iter().filter(|(_, is_new)| *is_new || !only_new).enumerate() {
                path += &format!("H{}V{}", x(*seconds), y(before + 1));
            }
            format!("{path}H{}", x(end))
        };
        Some(Self {
            all: steps(false),
            new: steps(true),
            times: [0.0, 0.25, 0.5, 0.75, 1.0].map(|share| (duration(end * share), x(end * share))).into(),
            counts: [0, top / 2, top].map(|count| (count, y(count))).into(),
        })
    }
}

pub fn duration(seconds: f64) -> String {
    match seconds {
        ..120.0 => format!("{seconds:.1} s"),
        ..7200.0 => format!("{:.1} min", seconds / 60.0),
        _ => format!("{:.1} h", seconds / 3600.0),
    }
}
