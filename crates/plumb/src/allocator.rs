//! The allocator, set to keep little more memory than is in use.

use mimalloc::sys::mi_option_purge_delay;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const AT_ONCE: std::ffi::c_long = 0;
const NEVER: std::ffi::c_long = -1;

pub fn start() {
    // By default it waits a second, in which a large run has filled as much again. Even the
    // shortest wait keeps about 4 MB more, and saves about 1% of plumb's own CPU time.
    mimalloc::option_set(mi_option_purge_delay, AT_ONCE);
    // With the `no_thp` feature it asks for no huge pages, which add over 10 MB to every run. That
    // also forbids them to the process, and programs and providers must not inherit that.
    #[cfg(target_os = "linux")]
    let _ = nix::sys::prctl::set_thp_disable(false);
}

/// For when much has been freed, and a large block is next.
pub fn give_back() {
    mimalloc::collect(true);
}

/// The system is about to take everything back in one go.
pub fn finish() {
    mimalloc::option_set(mi_option_purge_delay, NEVER);
}
