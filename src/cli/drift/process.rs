//! Runs a program so that it, and all that it starts, can be ended at any moment.

use std::io;
use std::process::{Child, Command, ExitStatus};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

const POLL: Duration = Duration::from_millis(15);

/// Whether the user, or a CI system, has asked this process to end.
pub struct Interrupt(Arc<AtomicBool>);

impl Interrupt {
    /// From here on, those signals no longer end the process by themselves.
    pub fn watch() -> Result<Self> {
        let flag = Arc::new(AtomicBool::new(false));
        for &signal in signal_hook::consts::TERM_SIGNALS.iter().chain(system::HANG_UP) {
            signal_hook::flag::register(signal, Arc::clone(&flag)).context("Ctrl-C cannot be caught")?;
        }
        Ok(Self(flag))
    }

    pub fn came(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

/// `None` where it had to be stopped, at the deadline or on an interrupt.
pub fn run(
    command: &mut Command,
    deadline: Instant,
    interrupt: &Interrupt,
) -> io::Result<Option<ExitStatus>> {
    let mut child = system::start(command)?;
    let status = wait(&mut child, || interrupt.came() || Instant::now() >= deadline);
    system::end(&mut child);
    child.wait()?;
    status
}

fn wait(child: &mut Child, gives_up: impl Fn() -> bool) -> io::Result<Option<ExitStatus>> {
    loop {
        let status = child.try_wait()?;
        if status.is_some() || gives_up() {
            return Ok(status);
        }
        std::thread::sleep(POLL);
    }
}

#[cfg(unix)]
mod system {
    use std::os::unix::process::CommandExt;

    use nix::sys::signal::{Signal, killpg};
    use nix::unistd::Pid;

    use super::{Child, Command, Duration, Instant, io, wait};

    pub const HANG_UP: &[i32] = &[signal_hook::consts::SIGHUP];
    /// For Terraform to close its providers and tunnels by itself.
    const GRACE: Duration = Duration::from_secs(2);

    /// Providers are Terraform's children, and ignore Ctrl-C. A group of their own takes them all in.
    pub fn start(command: &mut Command) -> io::Result<Child> {
        command.process_group(0).spawn()
    }

    pub fn end(child: &mut Child) {
        let group = Pid::from_raw(child.id().cast_signed());
        // It fails where nothing of the group is left.
        if killpg(group, Signal::SIGINT).is_ok() {
            let asked = Instant::now();
            let _ = wait(child, || asked.elapsed() > GRACE);
            let _ = killpg(group, Signal::SIGKILL);
        }
    }
}

#[cfg(not(unix))]
mod system {
    use super::{Child, Command, io};

    pub const HANG_UP: &[i32] = &[];

    pub fn start(command: &mut Command) -> io::Result<Child> {
        command.spawn()
    }

    pub fn end(child: &mut Child) {
        if matches!(child.try_wait(), Ok(None)) {
            // Only this ends the providers too. Where it fails, the child at least must go.
            let _ = Command::new("taskkill").args(["/T", "/F", "/PID", &child.id().to_string()]).output();
            let _ = child.kill();
        }
    }
}
