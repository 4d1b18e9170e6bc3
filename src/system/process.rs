//! Child processes of this program, and the messages to and from them.

use std::io::{self, Read, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;
use rustix::process::{Resource, Rlimit, setrlimit};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::deadline::Deadline;

/// The path of this program. It stays good when the binary is replaced while it runs.
pub const OWN_PROGRAM: &str = "/proc/self/exe";
/// A child gets this long beyond its own alarm, so that the alarm is what normally ends it.
const GRACE: Duration = Duration::from_secs(2);
/// A parent that waits for an answer looks at its deadline this often.
const DEADLINE_POLL: Duration = Duration::from_millis(20);
const LENGTH_BYTES: usize = size_of::<u64>();
/// A message's length comes from another process, so no more than this is set aside on its word.
const MAX_RESERVED_BYTES: u64 = 16 << 20;
const MAX_LAST_WORDS_BYTES: u64 = 4096;

/// One end of the socket between a parent and its child.
pub struct Channel(UnixStream);

/// A child process, which is killed when this is dropped.
pub struct Helper {
    process: Child,
    pub channel: Channel,
    /// A child that says nothing for this long counts as hung.
    patience: Duration,
}

/// How a child ended without answering.
pub enum Death {
    OutOfTime,
    /// `last_words` is the start of its standard error, if that was piped.
    Ended {
        status: ExitStatus,
        last_words: String,
    },
}

impl Channel {
    /// Opens the channel from the child's side.
    pub fn to_parent() -> io::Result<Channel> {
        let socket = io::stdin().as_fd().try_clone_to_owned()?;
        Ok(Channel(socket.into()))
    }

    pub fn send(&mut self, message: &impl Serialize) -> io::Result<()> {
        let mut bytes = postcard::to_extend(message, vec![0; LENGTH_BYTES]).map_err(io::Error::other)?;
        let length = (bytes.len() - LENGTH_BYTES) as u64;
        bytes[..LENGTH_BYTES].copy_from_slice(&length.to_le_bytes());
        self.0.write_all(&bytes)
    }

    pub fn receive<T: DeserializeOwned>(&mut self) -> io::Result<T> {
        let mut length = [0; LENGTH_BYTES];
        self.0.read_exact(&mut length)?;
        let length = u64::from_le_bytes(length);
        let mut bytes = Vec::with_capacity(length.min(MAX_RESERVED_BYTES) as usize);
        (&mut self.0).take(length).read_to_end(&mut bytes)?;
        postcard::from_bytes(&bytes).map_err(io::Error::other)
    }

    /// Waits at most this long, and tells whether there is something to read. A signal can end the wait early.
    pub fn wait_for_message(&self, most: Duration) -> io::Result<bool> {
        let mut socket = [PollFd::new(&self.0, PollFlags::IN)];
        let timeout = Timespec::try_from(most).map_err(io::Error::other)?;
        match poll(&mut socket, Some(&timeout)) {
            Ok(ready) => Ok(ready > 0),
            Err(Errno::INTR) => Ok(false),
            Err(error) => Err(error.into()),
        }
    }

    /// Blocks until the other end is closed, and reads nothing.
    pub fn wait_for_hangup(&self) {
        let mut socket = [PollFd::new(&self.0, PollFlags::RDHUP)];
        while poll(&mut socket, None) == Err(Errno::INTR) {}
    }
}

impl Helper {
    /// The command that runs `program` in one of its helper roles.
    pub fn command(program: &Path, role: &str) -> Command {
        let mut command = Command::new(program);
        command.arg0("kerncast").arg(role).stdout(Stdio::null());
        command
    }

    /// Starts a child that may take `seconds` for each answer.
    pub fn spawn(command: &mut Command, seconds: u32) -> io::Result<Helper> {
        let (own_end, child_end) = UnixStream::pair()?;
        let patience = Duration::from_secs(seconds.into()) + GRACE;
        own_end.set_read_timeout(Some(patience))?;
        own_end.set_write_timeout(Some(patience))?;
        let process = command.stdin(OwnedFd::from(child_end)).spawn();
        // The command holds the child's end, which would keep its death from showing.
        command.stdin(Stdio::null());
        Ok(Helper { process: process?, channel: Channel(own_end), patience })
    }

    /// After an error, which a passed deadline is too, the child is of no more use.
    pub fn ask<T: DeserializeOwned>(&mut self, question: &impl Serialize, deadline: &Deadline) -> io::Result<T> {
        self.channel.send(question)?;
        let start = Instant::now();
        while !self.channel.wait_for_message(DEADLINE_POLL)? {
            if deadline.has_passed() || start.elapsed() > self.patience {
                return Err(io::ErrorKind::WouldBlock.into());
            }
        }
        self.channel.receive()
    }

    /// Finds out why [`Helper::ask`] failed with `error`.
    pub fn post_mortem(mut self, error: &io::Error) -> Death {
        if error.kind() == io::ErrorKind::WouldBlock {
            return Death::OutOfTime;
        }
        let mut last_words = Vec::new();
        if let Some(stderr) = self.process.stderr.take() {
            let _ = stderr.take(MAX_LAST_WORDS_BYTES).read_to_end(&mut last_words);
        }
        let _ = self.process.kill();
        match self.process.wait() {
            Ok(status) if status.signal() != Some(libc::SIGALRM) => {
                Death::Ended { status, last_words: String::from_utf8_lossy(&last_words).into_owned() }
            }
            _ => Death::OutOfTime,
        }
    }
}

impl Drop for Helper {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

/// Ends this process unless it is dropped in time.
pub struct Alarm(());

impl Alarm {
    pub fn after(seconds: u32) -> Alarm {
        // SAFETY: `alarm` has no preconditions.
        unsafe { libc::alarm(seconds) };
        Alarm(())
    }
}

impl Drop for Alarm {
    fn drop(&mut self) {
        // SAFETY: `alarm` has no preconditions.
        unsafe { libc::alarm(0) };
    }
}

pub fn set_limit(resource: Resource, limit: u64) {
    // This fails only where a lower limit holds already.
    let _ = setrlimit(resource, Rlimit { current: Some(limit), maximum: Some(limit) });
}

/// Ends this process at once, whatever its other threads are doing.
pub fn exit_now(has_failed: bool) -> ! {
    // SAFETY: `_exit` has no preconditions. Unlike `exit`, it runs no destructor of LLVM's under a running compilation.
    unsafe { libc::_exit(i32::from(has_failed)) }
}

/// The most memory that this process has held so far.
pub fn peak_memory_bytes() -> u64 {
    // SAFETY: all zeros is a valid `rusage`, and it is live for the call.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_SELF, &mut usage);
        usage
    };
    usage.ru_maxrss as u64 * 1024
}
