//! Runs a program so that it, and all that it starts, can be ended at any moment.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Output};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

const LONGEST_POLL: Duration = Duration::from_millis(15);

/// Whether the user, or a CI system, has asked this process to end.
pub struct Interrupt(Arc<AtomicBool>);

/// A handler cannot be taken back, so one set serves every [`Interrupt`].
static SIGNALS: Mutex<Option<Signals>> = Mutex::new(None);

#[derive(Default)]
struct Signals {
    came: Arc<AtomicBool>,
    ends_process: Arc<AtomicBool>,
    watchers: usize,
}

impl Signals {
    fn register() -> io::Result<Self> {
        let signals = Self::default();
        for &signal in signal_hook::consts::TERM_SIGNALS.iter().chain(system::HANG_UP) {
            signal_hook::flag::register(signal, Arc::clone(&signals.came))?;
            signal_hook::flag::register_conditional_default(signal, Arc::clone(&signals.ends_process))?;
        }
        Ok(signals)
    }
}

impl Drop for Interrupt {
    fn drop(&mut self) {
        if let Some(signals) = &mut *SIGNALS.lock().unwrap_or_else(PoisonError::into_inner) {
            signals.watchers -= 1;
            signals.ends_process.store(signals.watchers == 0, Ordering::SeqCst);
        }
    }
}

impl Interrupt {
    /// Until it is dropped, those signals do not end the process by themselves.
    pub fn watch() -> Result<Self> {
        let mut signals = SIGNALS.lock().unwrap_or_else(PoisonError::into_inner);
        let signals = match &mut *signals {
            Some(signals) => signals,
            unset => unset.insert(Signals::register().context("Ctrl-C cannot be caught")?),
        };
        signals.watchers += 1;
        signals.ends_process.store(false, Ordering::SeqCst);
        Ok(Self(Arc::clone(&signals.came)))
    }

    pub fn came(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }

    pub fn check(&self) -> Result<()> {
        ensure!(!self.came(), "interrupted, so nothing was changed");
        Ok(())
    }
}

/// Runs it to its end, unless an interrupt comes. Its output waits in files with no name, which need no reader.
pub fn output(command: &mut Command) -> Result<Output> {
    let interrupt = &Interrupt::watch()?;
    let (mut stdout, mut stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
    command.stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
    let name = Path::new(command.get_program()).file_name().unwrap_or_default().to_owned();
    let status =
        run(command, None, interrupt).with_context(|| format!("{} could not be started", name.display()))?;
    interrupt.check()?;
    let read = |file: &mut File| {
        let mut bytes = Vec::new();
        file.rewind().and_then(|()| file.read_to_end(&mut bytes)).map(|_| bytes)
    };
    Ok(Output { status: status.unwrap_or_default(), stdout: read(&mut stdout)?, stderr: read(&mut stderr)? })
}

/// `None` where it had to be stopped, at the deadline or on an interrupt.
pub fn run(
    command: &mut Command,
    deadline: Option<Instant>,
    interrupt: &Interrupt,
) -> io::Result<Option<ExitStatus>> {
    let mut child = system::start(command)?;
    let status =
        wait(&mut child, || interrupt.came() || deadline.is_some_and(|deadline| Instant::now() >= deadline));
    system::end(&mut child);
    child.wait()?;
    status
}

fn wait(child: &mut Child, gives_up: impl Fn() -> bool) -> io::Result<Option<ExitStatus>> {
    let started = Instant::now();
    loop {
        let status = child.try_wait()?;
        if status.is_some() || gives_up() {
            return Ok(status);
        }
        std::thread::sleep((started.elapsed() / 8).min(LONGEST_POLL));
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
