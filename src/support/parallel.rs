//! Doing two things at once.

/// Readers and rules recurse, and a thread gets as little as 1 MiB by default.
pub const STACK_SIZE: usize = 64 << 20;

/// With more objects than this, a second thread pays.
pub const MANY_OBJECTS: usize = 500;

/// Runs both, side by side where `is_large` says that a thread pays and the system gives one.
pub fn both<A, B: Send>(is_large: bool, here: impl FnOnce() -> A, beside: impl Fn() -> B + Sync) -> (A, B) {
    std::thread::scope(|scope| {
        let worker = || std::thread::Builder::new().stack_size(STACK_SIZE).spawn_scoped(scope, &beside).ok();
        let worker = is_large.then(worker).flatten();
        let first = here();
        match worker {
            Some(worker) => (first, worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))),
            None => (first, beside()),
        }
    })
}
