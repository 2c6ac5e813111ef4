//! The modes, what each allows, and the switch between them.

use super::shell::PersonsCommand;
use anyhow::{Result, bail, ensure};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use std::fmt;
use tokio::sync::watch;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    /// Look-ups only
    #[default]
    Inspect,
    /// Look-ups and writing source files
    Edit,
    /// Look-ups and evaluating forms known to be pure reads
    Readonly,
    /// Look-ups and evaluating what the policy file allows; fixed once started
    Restricted,
    /// Everything
    Dev,
}

/// What a tool needs of the mode.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Needs {
    Nothing,
    Write,
    Evaluate,
    Dev,
}

impl Mode {
    pub fn allows(self, needs: Needs) -> bool {
        match needs {
            Needs::Nothing => true,
            Needs::Write => matches!(self, Self::Edit | Self::Dev),
            Needs::Evaluate => self == Self::Dev || self.is_guarded(),
            Needs::Dev => self == Self::Dev,
        }
    }

    /// Whether code must pass the guard before it is evaluated.
    pub fn is_guarded(self) -> bool {
        matches!(self, Self::Readonly | Self::Restricted)
    }

    /// Whether a call begun in this mode may go on in `next`. Any call begun in `dev` that needs
    /// more than a look-up may be running unchecked code: an edit's `verify` does.
    pub fn carries_over(self, next: Self, needs: Needs) -> bool {
        needs == Needs::Nothing || next == self || next == Self::Dev
    }
}

impl fmt::Display for Mode {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Inspect => "inspect",
            Self::Edit => "edit",
            Self::Readonly => "readonly",
            Self::Restricted => "restricted",
            Self::Dev => "dev",
        })
    }
}

/// Whether a person can change the mode of this process.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Steering {
    Fixed,
    Changeable,
}

pub struct Modes {
    current: watch::Sender<Mode>,
    before_dev: Mutex<Mode>,
    steering: Steering,
    command: PersonsCommand,
}

impl Modes {
    pub fn new(mode: Mode, steering: Steering, command: PersonsCommand) -> Self {
        let steering = if mode == Mode::Restricted { Steering::Fixed } else { steering };
        Self { current: watch::Sender::new(mode), before_dev: Mutex::default(), steering, command }
    }

    pub fn get(&self) -> Mode {
        *self.current.borrow()
    }

    pub fn watch(&self) -> watch::Receiver<Mode> {
        self.current.subscribe()
    }

    pub fn is_fixed(&self) -> bool {
        self.steering == Steering::Fixed
    }

    pub fn set(&self, mode: Mode) -> Result<()> {
        let current = self.get();
        if mode == current {
            return Ok(());
        }
        ensure!(!self.is_fixed(), "the mode is fixed at `{current}`; restart the server to change it");
        ensure!(
            mode != Mode::Restricted,
            "`restricted` is given at start: pillion serve --mode restricted --config POLICY.edn"
        );
        if mode == Mode::Dev {
            *self.before_dev.lock() = current;
        }
        self.current.send_replace(mode);
        Ok(())
    }

    /// The mode, or in `dev` the one before it.
    pub fn base(&self) -> Mode {
        if self.get() == Mode::Dev { *self.before_dev.lock() } else { self.get() }
    }

    /// The editors' toggle: to `dev`, and back to the mode before.
    pub fn set_evaluation(&self, on: bool) -> Result<()> {
        self.set(if on { Mode::Dev } else { self.base() })
    }

    /// The command that replaces this server by one in the same mode with these `flags`. None if a client runs it.
    pub fn restart_with(&self, flags: &str) -> Option<String> {
        let serve = self.command.with(&format!("serve --mode {} {flags}", self.get()));
        (!self.is_fixed()).then(|| format!("{} && {serve}", self.command.with("stop")))
    }

    /// Refuses `tool` in words that say how the person can allow it.
    pub fn check(&self, tool: &str, needs: Needs) -> Result<()> {
        let mode = self.get();
        if mode.allows(needs) {
            return Ok(());
        }
        let (does, wanted) =
            if needs == Needs::Write { ("writes files", Mode::Edit) } else { ("runs code", Mode::Dev) };
        let command = self.command.with(&format!("mode {wanted}"));
        let remedy = match (self.steering, wanted) {
            (Steering::Fixed, _) => format!("restart Pillion with `--mode {wanted}`: its command line fixes the mode."),
            (_, Mode::Dev) => format!("turn evaluation on in the editor, or to run:\n  {command}"),
            _ => format!("choose the `{wanted}` mode in the editor, or to run:\n  {command}"),
        };
        bail!("`{tool}` {does}, which the `{mode}` mode does not allow. Ask the person to {remedy}")
    }
}
