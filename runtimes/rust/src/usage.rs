//! What the process has used: CPU time, memory and allocations.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};

use serde::Serialize;

/// Totals since the start. The sizes are zero on a system without Linux's /proc.
#[derive(Serialize)]
pub struct Usage {
    pub cpu_ns: u64,
    rss_bytes: u64,
    peak_rss_bytes: u64,
    allocs: u64,
    alloc_bytes: u64,
}

pub fn read() -> Usage {
    let mut cpu = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the call writes only to the structure that it is given.
    unsafe { libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &mut cpu) };
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let size = |name| status.split_once(name).and_then(|(_, rest)| rest.split_whitespace().next()?.parse().ok());
    Usage {
        cpu_ns: cpu.tv_sec as u64 * 1_000_000_000 + cpu.tv_nsec as u64,
        rss_bytes: size("VmRSS:").unwrap_or(0) << 10,
        peak_rss_bytes: size("VmHWM:").unwrap_or(0) << 10,
        allocs: TALLIES.iter().map(|tally| tally.count.load(Relaxed)).sum(),
        alloc_bytes: TALLIES.iter().map(|tally| tally.bytes.load(Relaxed)).sum(),
    }
}

pub fn reset_peak() {
    let _ = std::fs::write("/proc/self/clear_refs", "5"); // Elsewhere there is no peak to reset.
}

/// Hands the allocator's free memory back to the system.
pub fn trim() {
    #[cfg(target_env = "gnu")]
    // SAFETY: any thread may call this at any time.
    unsafe {
        libc::malloc_trim(0);
    }
}

/// A thread's allocations. It fills a cache line, so that counting costs a few nanoseconds on any number of cores.
#[repr(align(128))]
struct Tally {
    count: AtomicU64,
    bytes: AtomicU64,
}

static TALLIES: [Tally; 64] = [const { Tally { count: AtomicU64::new(0), bytes: AtomicU64::new(0) } }; 64];

fn count(bytes: usize) {
    static THREADS: AtomicUsize = AtomicUsize::new(0);
    thread_local! {
        static OWN: &'static Tally = &TALLIES[THREADS.fetch_add(1, Relaxed) % TALLIES.len()];
    }
    OWN.with(|tally| {
        tally.count.fetch_add(1, Relaxed);
        tally.bytes.fetch_add(bytes as u64, Relaxed);
    });
}

/// The system's allocator, which a Rust program has unless it chooses another, with a count.
struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: every call goes to `System` as it came, and `count` does not allocate.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(layout.size());
        unsafe { System.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        count(layout.size());
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn realloc(&self, old: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        count(size);
        unsafe { System.realloc(old, layout, size) }
    }

    unsafe fn dealloc(&self, old: *mut u8, layout: Layout) {
        unsafe { System.dealloc(old, layout) }
    }
}
