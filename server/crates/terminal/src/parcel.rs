//! The private, temporary folder in which a submission travels: its code, its driver and its markers.

use std::fs;
use std::hash::{BuildHasher, RandomState};
#[cfg(unix)]
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use tempfile::TempDir;

use crate::runtime::FOLDER;
use crate::{Ending, Error, Runtime, Submission, private};

const PREFIX: &str = "pillion-";
const SUMMARY_LINES: usize = 5;
const SUMMARY_WIDTH: usize = 100;
/// Ends a character, an escape sequence and a line that the output left unfinished. Binary data can open a control
/// string, which would hide the marker and the prompt from tmux and from us.
const END_OUTPUT: &str = "\x18\x1b\\\n";

/// How much of the code the pane shows.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Echo {
    Off,
    #[default]
    Summary,
    Full,
}

impl FromStr for Echo {
    type Err = Error;

    fn from_str(text: &str) -> Result<Echo, Error> {
        match text.trim().to_lowercase().as_str() {
            "off" => Ok(Echo::Off),
            "summary" => Ok(Echo::Summary),
            "full" => Ok(Echo::Full),
            _ => Err(Error::UnknownEcho(text.to_owned())),
        }
    }
}

pub(crate) enum Marker {
    Begin,
    End(Ending),
}

pub(crate) struct Parcel {
    folder: TempDir,
    /// Ends each marker. It is new for each submission, so no output can hold it by chance or from an earlier run.
    seal: String,
}

impl Parcel {
    /// `note` is a file that names the folder, so that the next caller removes it if this one is killed.
    pub fn pack(runtime: &Runtime, submission: &Submission, note: &Path) -> Result<Parcel, Error> {
        let code = submission.code.trim_prefix('\u{feff}').replace("\r\n", "\n");
        let code = code.trim_end();
        let script = (runtime.script)(code)?;

        if let Ok(left) = fs::read_to_string(note).map(PathBuf::from)
            && left.file_name().is_some_and(|name| name.to_string_lossy().starts_with(PREFIX))
            && private::check_folder(&left).is_ok()
        {
            fs::remove_dir_all(left)?;
        }
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(fs::Permissions::from_mode(0o700));
        let folder = builder.prefix(PREFIX).rand_bytes(8).tempdir_in(plain_temp_dir())?;
        private::write(note, &folder.path().to_string_lossy())?;

        let seal = format!(" {:08x} ---", RandomState::new().hash_one(()) as u32);
        let parcel = Parcel { folder, seal };
        let (agent, seal) = (printable(submission.agent, 60), &parcel.seal);
        let echo = echo(code, submission.echo);
        for (name, text) in [
            ("code", script + &parcel.address(runtime.trailer)),
            ("run", parcel.address(runtime.driver)),
            ("begin", format!("\n--- {agent} ---\n{echo}--- output{seal}\n")),
            ("done", format!("{END_OUTPUT}--- {agent}: done{seal}\n")),
            ("failed", format!("{END_OUTPUT}--- {agent}: failed{seal}\n")),
        ] {
            private::write(&parcel.folder.path().join(name), &text)?;
        }
        Ok(parcel)
    }

    /// Fills in the folder's path.
    pub fn address(&self, template: &str) -> String {
        template.replace(FOLDER, &self.folder.path().to_string_lossy())
    }

    /// Shortens the paths of the files in error messages: they are gone by the time that anyone reads them.
    pub fn unaddress(&self, output: &str) -> String {
        output.replace(&self.address(&format!("{FOLDER}/")), "")
    }

    pub fn marker(&self, line: &str) -> Option<Marker> {
        match line.trim_end().strip_suffix(&self.seal)?.rsplit(' ').next()? {
            "output" => Some(Marker::Begin),
            "done" => Some(Marker::End(Ending::Done)),
            "failed" => Some(Marker::End(Ending::Failed)),
            _ => None,
        }
    }
}

/// A folder whose path needs quoting in none of the languages.
fn plain_temp_dir() -> PathBuf {
    let is_plain = |path: &str| path.chars().all(|c| c.is_ascii_alphanumeric() || "/._-".contains(c));
    Some(std::env::temp_dir())
        .filter(|folder| folder.is_absolute() && folder.to_str().is_some_and(is_plain))
        .unwrap_or_else(|| "/tmp".into())
}

fn echo(code: &str, echo: Echo) -> String {
    let (lines, width) = match echo {
        Echo::Off => return String::new(),
        Echo::Summary => (SUMMARY_LINES, SUMMARY_WIDTH),
        Echo::Full => (usize::MAX, usize::MAX),
    };
    let mut text: String = code.lines().take(lines).map(|line| format!("| {}\n", printable(line, width))).collect();
    if let hidden @ 1.. = code.lines().count().saturating_sub(lines) {
        text.push_str(&format!("| ... {hidden} more\n"));
    }
    text
}

/// Shortens text, and keeps it from steering the person's terminal.
fn printable(text: &str, width: usize) -> String {
    let shown = text.chars().take(width).map(|c| if c.is_control() && c != '\t' { '\u{fffd}' } else { c });
    shown.chain(text.chars().nth(width).map(|_| '…')).collect()
}
