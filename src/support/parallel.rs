//! The one place that starts threads.

use std::io;
use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread::{Builder, Scope, ScopedJoinHandle};

/// Readers and rules recurse, and a thread gets as little as 1 MiB by default.
const STACK_SIZE: usize = 64 << 20;

/// With more objects than this, a second thread pays.
pub const MANY_OBJECTS: usize = 500;

fn start<'s, T: Send + 's>(
    scope: &'s Scope<'s, '_>,
    work: impl FnOnce() -> T + Send + 's,
) -> io::Result<ScopedJoinHandle<'s, T>> {
    Builder::new().stack_size(STACK_SIZE).spawn_scoped(scope, work)
}

fn finish<T>(worker: ScopedJoinHandle<T>) -> T {
    worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

/// Runs `work` with a stack that is large enough. `None` where it panicked.
pub fn on_large_stack<T: Send>(work: impl FnOnce() -> T + Send) -> io::Result<Option<T>> {
    std::thread::scope(|scope| Ok(start(scope, work)?.join().ok()))
}

/// Runs both, side by side where `is_large` says that a thread pays and the system gives one.
pub fn both<A, B: Send>(is_large: bool, here: impl FnOnce() -> A, beside: impl Fn() -> B + Sync) -> (A, B) {
    std::thread::scope(|scope| {
        let worker = is_large.then(|| start(scope, &beside).ok()).flatten();
        (here(), worker.map_or_else(&beside, finish))
    })
}

/// What `work` makes of each item, in their order. It takes `jobs` at a time, or as many as the
/// system gives threads for.
pub fn each<T: Sync, R: Send>(items: &[T], jobs: usize, work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let next = AtomicUsize::new(0);
    let take_turns = || {
        let positions = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        positions.map_while(|at| Some((at, work(items.get(at)?)))).collect::<Vec<_>>()
    };
    let mut done = std::thread::scope(|scope| {
        let workers: Vec<_> =
            (1..jobs.min(items.len())).map_while(|_| start(scope, take_turns).ok()).collect();
        let mut done = take_turns();
        done.extend(workers.into_iter().flat_map(finish));
        done
    });
    done.sort_by_key(|(at, _)| *at);
    done.into_iter().map(|(_, result)| result).collect()
}

pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, NonZeroUsize::get)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn items_are_worked_on_side_by_side_and_come_back_in_order() {
        let meeting = std::sync::Barrier::new(3);
        let tenfold = |item: &usize| {
            meeting.wait();
            item * 10
        };
        assert_eq!(each(&[1, 2, 3, 4, 5, 6], 3, tenfold), [10, 20, 30, 40, 50, 60]);
    }
}
