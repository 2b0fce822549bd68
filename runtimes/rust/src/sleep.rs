//! Waits that end on time. Tokio's own timer counts whole milliseconds, and ends up to two of them late.

use std::time::{Duration, Instant};

/// Waits on tokio's timer, which would also wait for a deadline that has just passed.
pub async fn roughly_until(deadline: Instant) {
    if deadline > Instant::now() {
        tokio::time::sleep_until(deadline.into()).await;
    }
}

/// Leaves the last stretch to a timer of the kernel. It never spins, which would count as CPU time.
pub async fn until(deadline: Instant) {
    const LAST_STRETCH: Duration = Duration::from_millis(3);
    let left = || deadline.saturating_duration_since(Instant::now());
    // Linux may stretch a wait by up to a 200th of its length, so a long one takes several steps.
    while left() > 2 * LAST_STRETCH {
        roughly_until(deadline - LAST_STRETCH - left() / 200).await;
    }
    #[cfg(target_os = "linux")]
    let _ = on_kernel_timer(left()).await; // Without a free descriptor, tokio's timer is what is left.
    roughly_until(deadline).await;
}

#[cfg(target_os = "linux")]
async fn on_kernel_timer(length: Duration) -> std::io::Result<()> {
    use std::os::fd::{FromRawFd, OwnedFd};
    use tokio::io::{Interest, unix::AsyncFd};

    if length.is_zero() {
        return Ok(()); // That value would switch the timer off.
    }
    let setting = libc::itimerspec {
        it_interval: libc::timespec { tv_sec: 0, tv_nsec: 0 },
        it_value: libc::timespec { tv_sec: length.as_secs() as _, tv_nsec: length.subsec_nanos() as _ },
    };
    // SAFETY: the descriptor is new, so nothing else owns or closes it, and the setting outlives the call that reads it.
    let timer = unsafe {
        let descriptor = libc::timerfd_create(libc::CLOCK_MONOTONIC, libc::TFD_NONBLOCK | libc::TFD_CLOEXEC);
        if descriptor < 0 {
            return Err(std::io::Error::last_os_error());
        }
        libc::timerfd_settime(descriptor, 0, &setting, std::ptr::null_mut());
        AsyncFd::register_with_interest(OwnedFd::from_raw_fd(descriptor), Interest::READABLE)?
    };
    timer.readable().await.map(drop)
}
