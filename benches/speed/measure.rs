//! Measuring, and printing each figure beside its target.

use std::{
    fs,
    process::{Command, ExitCode, Stdio},
    sync::atomic::{AtomicBool, Ordering},
    time::{Duration, Instant},
};

static MISSED: AtomicBool = AtomicBool::new(false);

#[derive(Clone, Copy)]
pub enum Target {
    None,
    AtMost(f64),
    AtLeast(f64),
}

/// What one run of the binary cost.
pub struct Cost {
    pub wall: Duration,
    /// User and system time, over all cores.
    pub cpu: Duration,
    /// The most that was ever resident, mapped files included. It is never less than this
    /// process's own peak, so run commands before loading models here.
    pub peak_mb: f64,
    pub out: String,
}

/// Runs a command to its end. Status 1 only means that it found something.
#[expect(clippy::zombie_processes, reason = "wait4 reaps it, and also says what it used")]
pub fn run(mut command: Command) -> Cost {
    let [out, err] = [(); 2].map(|()| tempfile::NamedTempFile::new().unwrap());
    command.stdin(Stdio::null()).stdout(out.reopen().unwrap()).stderr(err.reopen().unwrap());
    let started = Instant::now();
    let child = command.spawn().unwrap();
    let mut status = 0;
    // SAFETY: `rusage` is plain integers, and both pointers outlive the call.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        assert!(libc::wait4(child.id() as i32, &mut status, 0, &mut usage) > 0);
        usage
    };
    let wall = started.elapsed();
    let [out, err] = [out, err].map(|file| fs::read_to_string(file.path()).unwrap());
    assert!(libc::WIFEXITED(status) && libc::WEXITSTATUS(status) < 2, "{command:?}\n{out}{err}");
    let unit = if cfg!(target_os = "macos") { 1.0 } else { 1024.0 };
    Cost { wall, cpu: cpu_of(&usage), peak_mb: usage.ru_maxrss as f64 * unit / 1e6, out }
}

fn cpu_of(usage: &libc::rusage) -> Duration {
    let times = [usage.ru_utime, usage.ru_stime];
    times.iter().map(|time| Duration::new(time.tv_sec as u64, time.tv_usec as u32 * 1000)).sum()
}

/// The wall time and the CPU time of work done in this process.
pub fn timed<T>(work: impl FnOnce() -> T) -> (Duration, Duration, T) {
    // SAFETY: as in `run`.
    let cpu = || unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_SELF, &mut usage);
        cpu_of(&usage)
    };
    let (started, before) = (Instant::now(), cpu());
    let result = work();
    (started.elapsed(), cpu() - before, result)
}

/// Prints the median of the samples, and returns it.
pub fn figure(
    name: &str,
    samples: impl IntoIterator<Item = f64>,
    unit: &str,
    target: Target,
) -> f64 {
    let mut samples: Vec<f64> = samples.into_iter().collect();
    samples.sort_by(f64::total_cmp);
    let median = samples[samples.len() / 2];
    let decimals = if median < 10.0 { 2 } else { usize::from(median < 100.0) };
    let range = match samples[..] {
        [least, .., most] => format!("[{least:.decimals$} - {most:.decimals$}]"),
        _ => String::new(),
    };
    let (goal, met) = match target {
        Target::None => (String::new(), true),
        Target::AtMost(most) => (format!("at most {most}"), median <= most),
        Target::AtLeast(least) => (format!("at least {least}"), median >= least),
    };
    let mark = if met { "" } else { ": MISSED" };
    let line = format!("  {name:58} {median:>8.decimals$} {unit:10} {range:18} {goal}{mark}");
    println!("{}", line.trim_end());
    MISSED.fetch_or(!met, Ordering::Relaxed);
    median
}

/// As [`figure`], in milliseconds.
pub fn time(name: &str, samples: impl IntoIterator<Item = Duration>, target: Target) -> f64 {
    figure(name, samples.into_iter().map(|sample| sample.as_secs_f64() * 1e3), "ms", target)
}

/// The time, CPU time and peak memory of several runs of one command.
pub fn costs(name: &str, runs: &[Cost], milliseconds: Target, megabytes: Target) -> f64 {
    let wall = time(name, runs.iter().map(|run| run.wall), milliseconds);
    time("  CPU time", runs.iter().map(|run| run.cpu), Target::None);
    figure("  peak memory", runs.iter().map(|run| run.peak_mb), "MB", megabytes);
    wall
}

pub fn conclude() -> ExitCode {
    if MISSED.load(Ordering::Relaxed) { ExitCode::FAILURE } else { ExitCode::SUCCESS }
}
