//! Work on a second thread.

use std::thread::ScopedJoinHandle;

/// What a thread returned. If it panicked, so does this.
pub fn join<T>(thread: ScopedJoinHandle<T>) -> T {
    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

/// Does both at once, and `here` on this thread, to which a database connection is bound.
pub fn beside<A: Send, B>(there: impl FnOnce() -> A + Send, here: impl FnOnce() -> B) -> (A, B) {
    std::thread::scope(|scope| {
        let (there, here) = (scope.spawn(there), here());
        (join(there), here)
    })
}
