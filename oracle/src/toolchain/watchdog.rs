//! One thread that kills compilers which run too long or grow too large, so that callers can simply block.
//!
//! Time is the processor time of a process group, plus the time during which all of it sleeps. Waiting for a busy
//! processor or a slow disk does not count, so a slow machine causes no false hang.

use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

use rustc_hash::FxHashMap;
use rustix::process::{Pid, Signal, kill_process_group};

const TICK: Duration = Duration::from_millis(50);
const MEMORY_LIMIT: u64 = 2 << 30;

#[derive(Default)]
struct Watched {
    limit: Duration,
    /// Most jobs end within a tick, and cost no look at `/proc`.
    outlived_a_tick: bool,
    cpu_at_last_tick: Option<Duration>,
    spent: Duration,
    killed_for: Option<String>,
}

#[derive(Default)]
struct Usage {
    cpu: Duration,
    memory: u64,
    busy: bool,
}

fn watched() -> MutexGuard<'static, FxHashMap<Pid, Watched>> {
    static GROUPS: LazyLock<Mutex<FxHashMap<Pid, Watched>>> = LazyLock::new(|| {
        thread::spawn(|| {
            loop {
                thread::sleep(TICK);
                tick();
            }
        });
        Mutex::default()
    });
    GROUPS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Runs `wait`, killing the process group if it passes a limit meanwhile. Also returns why it was killed, if it was.
pub fn guard<T>(group: Pid, limit: Duration, wait: impl FnOnce() -> T) -> (T, Option<String>) {
    watched().insert(group, Watched { limit, ..Watched::default() });
    let result = wait();
    (result, watched().remove(&group).and_then(|entry| entry.killed_for))
}

fn tick() {
    let mut any_slow = false;
    for entry in watched().values_mut() {
        any_slow |= std::mem::replace(&mut entry.outlived_a_tick, true);
    }
    if !any_slow {
        return;
    }
    let usages = usage_by_group();
    for (group, entry) in watched().iter_mut().filter(|(_, entry)| entry.outlived_a_tick) {
        let Some(usage) = usages.get(&group.as_raw_nonzero().get()) else { continue };
        let used = usage.cpu.saturating_sub(entry.cpu_at_last_tick.replace(usage.cpu).unwrap_or(usage.cpu));
        entry.spent += if usage.busy { used } else { used.max(TICK) };
        if usage.memory > MEMORY_LIMIT {
            entry.killed_for = Some(format!("used more than {} GiB of memory", MEMORY_LIMIT >> 30));
        } else if entry.spent > entry.limit {
            entry.killed_for = Some(format!("did not finish in {:.1} s", entry.limit.as_secs_f64()));
        } else {
            continue;
        }
        // The group may have ended since it was measured.
        let _ = kill_process_group(*group, Signal::KILL);
    }
}

fn usage_by_group() -> FxHashMap<i32, Usage> {
    let mut groups = FxHashMap::<i32, Usage>::default();
    for stat in procfs::process::all_processes().into_iter().flatten().filter_map(|process| process.ok()?.stat().ok()) {
        let usage = groups.entry(stat.pgrp).or_default();
        let ticks = stat.utime + stat.stime + stat.cutime.unsigned_abs() + stat.cstime.unsigned_abs();
        usage.cpu += Duration::from_millis(ticks * 1000 / procfs::ticks_per_second());
        usage.memory += stat.rss * procfs::page_size();
        usage.busy |= matches!(stat.state, 'R' | 'D');
    }
    groups
}
