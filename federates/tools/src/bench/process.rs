//! A child process that speaks in lines, and what it has used.

use std::{fs, path::Path, process::Stdio};

use anyhow::{Context, Result};
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines},
    process::{Child, ChildStdin, ChildStdout, Command},
};

/// Linux counts processor time for user space in hundredths of a second.
const TICKS_PER_SECOND: f64 = 100.0;

/// It is killed when dropped.
pub struct Process {
    child: Child,
    input: ChildStdin,
    output: Lines<BufReader<ChildStdout>>,
}

impl Process {
    pub fn spawn(program: &Path, arguments: &[&str]) -> Result<Self> {
        let mut child = Command::new(program)
            .args(arguments)
            .env("MUSTER_LOG", "warn")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .kill_on_drop(true)
            .spawn()
            .with_context(|| format!("cannot start {}", program.display()))?;
        let input = child.stdin.take().context("it has no input")?;
        let output = BufReader::new(child.stdout.take().context("it has no output")?).lines();
        Ok(Self { child, input, output })
    }

    pub async fn read_line(&mut self) -> Result<String> {
        self.output.next_line().await?.context("a process of the benchmark ended early")
    }

    pub async fn write_line(&mut self, line: &str) -> Result<()> {
        Ok(self.input.write_all(format!("{line}\n").as_bytes()).await?)
    }

    pub async fn kill(mut self) -> Result<()> {
        Ok(self.child.kill().await?)
    }

    /// Lets it end in good order where it can be asked to, which is on Unix.
    pub async fn stop(mut self) -> Result<()> {
        #[cfg(unix)]
        if self.signal(rustix::process::Signal::TERM).is_ok() {
            self.child.wait().await?;
            return Ok(());
        }
        self.kill().await
    }

    /// Kills it, and does not wait for its end.
    pub fn start_kill(&mut self) -> Result<()> {
        Ok(self.child.start_kill()?)
    }

    /// Stops it with its connections open, as if its machine had lost power. Only Unix can.
    pub fn freeze(&self) -> Result<()> {
        #[cfg(unix)]
        return self.signal(rustix::process::Signal::STOP);
        #[cfg(not(unix))]
        anyhow::bail!("cannot freeze a process of the benchmark")
    }

    #[cfg(unix)]
    fn signal(&self, signal: rustix::process::Signal) -> Result<()> {
        let pid =
            self.child.id().and_then(|id| rustix::process::Pid::from_raw(id.try_into().ok()?));
        Ok(rustix::process::kill_process(
            pid.context("a process of the benchmark has ended")?,
            signal,
        )?)
    }

    /// Known on Linux only.
    pub fn processor_seconds(&self) -> Option<f64> {
        let stat = self.read_proc("stat")?;
        // The user and system times are the 12th and 13th fields after the program's name.
        let times = stat.rsplit_once(')')?.1.split_whitespace().skip(11).take(2);
        Some(times.map(|ticks| ticks.parse::<f64>().ok()).sum::<Option<f64>>()? / TICKS_PER_SECOND)
    }

    /// Known on Linux only.
    pub fn peak_mebibytes(&self) -> Option<f64> {
        self.mebibytes("VmHWM:")
    }

    /// Known on Linux only.
    pub fn resident_mebibytes(&self) -> Option<f64> {
        self.mebibytes("VmRSS:")
    }

    fn mebibytes(&self, key: &str) -> Option<f64> {
        let status = self.read_proc("status")?;
        let line = status.lines().find_map(|line| line.strip_prefix(key))?;
        Some(line.split_whitespace().next()?.parse::<f64>().ok()? / 1024.0)
    }

    fn read_proc(&self, file: &str) -> Option<String> {
        fs::read_to_string(format!("/proc/{}/{file}", self.child.id()?)).ok()
    }
}
