//! The processes of a run. Each leads a process group, so that what it starts ends with it.

use std::{
    collections::BTreeSet,
    io::{self, BufRead, BufReader, Read, Write},
    path::Path,
    process::{self, Command, ExitStatus, Stdio},
    sync::{Arc, Mutex, mpsc},
    thread,
    time::Duration,
};

const LONGEST_LINE: u64 = 64 << 10;

/// Starts processes, and tells their groups to a reaper, which outlives a launcher that is killed.
pub struct Nursery {
    reaper: Arc<Mutex<process::Child>>,
    /// The labels' width.
    width: usize,
    /// Each thread that passes output on holds a sender.
    output: (mpsc::Sender<()>, mpsc::Receiver<()>),
}

/// Its group is killed when it is dropped.
pub struct Child {
    process: process::Child,
    reaper: Arc<Mutex<process::Child>>,
}

impl Nursery {
    pub fn new(muster: &Path, width: usize) -> io::Result<Self> {
        let mut command = Command::new(muster);
        command.arg("reap").stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        let reaper = Arc::new(Mutex::new(in_own_group(&mut command).spawn()?));
        Ok(Self { reaper, width, output: mpsc::channel() })
    }

    /// `listener` is shown each line of its standard output.
    pub fn spawn(
        &self,
        label: &str,
        command: &mut Command,
        listener: impl FnMut(&str) + Send + 'static,
    ) -> io::Result<Child> {
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child =
            Child { process: in_own_group(command).spawn()?, reaper: self.reaper.clone() };
        child.tell_reaper('+');
        let prefix = format!("{label:0$} | ", self.width);
        self.pass_on(child.process.stdout.take(), io::stdout(), prefix.clone(), listener)?;
        self.pass_on(child.process.stderr.take(), io::stderr(), prefix, |_| {})?;
        Ok(child)
    }

    pub fn say(&self, text: &str) {
        let _ = writeln!(io::stderr(), "{:1$} | {2}", "run", self.width, crate::printable(text));
    }

    /// Waits for the last lines, unless a process that has left its group still holds a pipe.
    pub fn close(self) {
        let (sender, lines) = self.output;
        drop(sender);
        let _ = lines.recv_timeout(Duration::from_secs(2));
        self.reaper.lock().into_iter().for_each(|mut reaper| drop(reaper.wait()));
    }

    fn pass_on(
        &self,
        from: Option<impl Read + Send + 'static>,
        mut to: impl Write + Send + 'static,
        prefix: String,
        mut listener: impl FnMut(&str) + Send + 'static,
    ) -> io::Result<()> {
        let (mut from, running) =
            (BufReader::new(from.expect("it is piped")), self.output.0.clone());
        let work = move || {
            let (_running, mut line) = (running, Vec::new());
            while let Ok(1..) = from.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut line) {
                let text = String::from_utf8_lossy(line.trim_ascii_end());
                // If no one reads, the child still must not block.
                let _ = to.write_all(format!("{prefix}{text}\n").as_bytes());
                listener(&text);
                line.clear();
            }
        };
        thread::Builder::new().spawn(work).map(drop)
    }
}

impl Child {
    pub fn status(&mut self) -> Option<ExitStatus> {
        self.process.try_wait().ok()?
    }

    pub fn ask_to_stop(&mut self) {
        #[cfg(unix)]
        signal_group(self.process.id(), rustix::process::Signal::TERM);
        #[cfg(not(unix))]
        let _ = self.process.kill();
    }

    fn tell_reaper(&self, sign: char) {
        if let Ok(mut reaper) = self.reaper.lock()
            && let Some(pipe) = &mut reaper.stdin
        {
            let _ = pipe.write_all(format!("{sign}{}\n", self.process.id()).as_bytes());
        }
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        kill_group(self.process.id());
        let _ = self.process.kill();
        let _ = self.process.wait();
        self.tell_reaper('-');
    }
}

/// Whether a process that was asked to stop has done so as it should.
pub fn has_stopped_well(status: ExitStatus) -> bool {
    #[cfg(unix)]
    return {
        let term = rustix::process::Signal::TERM.as_raw();
        std::os::unix::process::ExitStatusExt::signal(&status) == Some(term)
            // As a shell or Java reports that signal.
            || [Some(0), Some(128 + term)].contains(&status.code())
    };
    #[cfg(not(unix))]
    return status.code().is_some();
}

/// The reaper's whole work: at the end of its input, it kills the groups that are still listed.
pub fn reap() {
    let mut groups = BTreeSet::new();
    for line in io::stdin().lines().map_while(Result::ok) {
        match line.split_at_checked(1).map(|(sign, id)| (sign, id.parse::<u32>())) {
            Some(("+", Ok(id))) => _ = groups.insert(id),
            Some(("-", Ok(id))) => _ = groups.remove(&id),
            _ => {}
        }
    }
    groups.into_iter().for_each(kill_group);
}

fn in_own_group(command: &mut Command) -> &mut Command {
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(command, 0);
    command
}

fn kill_group(_leader: u32) {
    #[cfg(unix)]
    signal_group(_leader, rustix::process::Signal::KILL);
}

#[cfg(unix)]
fn signal_group(leader: u32, signal: rustix::process::Signal) {
    // To the system, group 1 means every process.
    let leader = i32::try_from(leader).ok().filter(|it| *it > 1);
    if let Some(leader) = leader.and_then(rustix::process::Pid::from_raw) {
        let _ = rustix::process::kill_process_group(leader, signal);
    }
}
