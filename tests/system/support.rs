use std::{
    collections::BTreeMap,
    io::{BufRead, BufReader, Lines},
    process::{Child, ChildStderr, ChildStdout, Command, ExitStatus, Output, Stdio},
    thread,
    time::{Duration, Instant},
};

/// Only a failing test waits this long.
pub const PATIENCE: Duration = Duration::from_secs(60);

pub fn muster(arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_muster"));
    command.args(arguments.split(' ')).env("MUSTER_LOG", "error");
    for name in ["RTI", "FEDERATION", "NAME", "START", "CREDENTIALS", "CREDENTIALS_FILE", "TRUST"] {
        command.env_remove(format!("MUSTER_{name}"));
    }
    command.env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY");
    command
}

pub fn stdout_of(arguments: &str) -> String {
    let Output { status, stdout, stderr } = muster(arguments).output().unwrap();
    assert!(status.success(), "{}", String::from_utf8_lossy(&stderr));
    String::from_utf8(stdout).unwrap()
}

/// The exit status and the standard error of a command that fails.
pub fn failure_of(arguments: &str) -> (i32, String) {
    let output = muster(arguments).output().unwrap();
    (output.status.code().unwrap(), String::from_utf8(output.stderr).unwrap())
}

pub fn figures_of(arguments: &str) -> BTreeMap<String, f64> {
    stdout_of(arguments).lines().map(figure).collect()
}

/// The line must be `name value unit`.
pub fn figure(line: &str) -> (String, f64) {
    match line.split(' ').collect::<Vec<_>>()[..] {
        [name, value, _unit] => (name.to_owned(), value.parse().unwrap()),
        _ => panic!("{line:?} is no figure"),
    }
}

#[track_caller]
pub fn eventually<T>(mut look: impl FnMut() -> Result<T, String>) -> T {
    let start = Instant::now();
    loop {
        match look() {
            Ok(found) => return found,
            Err(seen) => assert!(start.elapsed() < PATIENCE, "still {seen}"),
        }
        thread::sleep(Duration::from_millis(20));
    }
}

/// It is killed when dropped.
pub struct Process {
    child: Child,
    pub lines: Lines<BufReader<ChildStdout>>,
}

impl Process {
    pub fn spawn(command: &mut Command) -> Self {
        let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
        Self { lines: BufReader::new(child.stdout.take().unwrap()).lines(), child }
    }

    /// A command that serves, and its address.
    pub fn listening(arguments: &str) -> (Self, String) {
        let mut command = muster(&format!("{arguments} --listen 127.0.0.1:0"));
        if arguments.starts_with("rti") && !arguments.contains("--fedpro ") {
            command.args(["--fedpro", "off"]);
        }
        if arguments.starts_with("rti") && !arguments.contains("--console ") {
            command.args(["--console", "off"]);
        }
        let mut process = Self::spawn(&mut command);
        let line = process.lines.next().unwrap().unwrap();
        (process, line.strip_prefix("listening grpc ").unwrap().into())
    }

    /// Its command must have piped it.
    pub fn take_stderr(&mut self) -> ChildStderr {
        self.child.stderr.take().unwrap()
    }

    #[cfg(unix)]
    pub fn signal(&self, signal: rustix::process::Signal) {
        rustix::process::kill_process(rustix::process::Pid::from_child(&self.child), signal)
            .unwrap();
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// Reads standard output up to a line that holds this text.
    #[track_caller]
    pub fn line_with(&mut self, text: &str) -> String {
        self.lines.by_ref().map(Result::unwrap).find(|it| it.contains(text)).expect(text)
    }

    pub fn is_running(&mut self) -> bool {
        self.child.try_wait().unwrap().is_none()
    }

    pub fn wait(&mut self) -> ExitStatus {
        eventually(|| self.child.try_wait().unwrap().ok_or("running".into()))
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
