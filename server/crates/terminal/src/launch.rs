//! Writes the script that starts a runtime in its pane.

use std::env;
use std::path::Path;

use crate::tmux::quote;
use crate::{Error, Runtime, private};

/// The script leaves here what it ran, or nothing when it found no program.
pub(crate) const REPORT: &str = "program";

/// What any process has on its PATH. Other entries were put there on purpose, as by activating an environment.
const SYSTEM_PATH: [&str; 6] = ["/usr/local/sbin", "/usr/local/bin", "/usr/sbin", "/usr/bin", "/sbin", "/bin"];

/// A pane has the environment of whoever started the tmux server. These follow the caller instead.
const CARRIED: [&str; 5] = ["VIRTUAL_ENV", "CONDA_PREFIX", "CONDA_DEFAULT_ENV", "JAVA_HOME", "JULIA_PROJECT"];

/// Gives the pane's command line. It has several words, so tmux runs it with no shell or expansion of its own.
pub(crate) fn prepare(runtime: &Runtime, workspace: &Path, folder: &Path) -> Result<Vec<String>, Error> {
    let text = |path: &Path| path.to_string_lossy().into_owned();
    let inherited = env::var("PATH").unwrap_or_default();
    let preferred: Vec<_> = inherited.split(':').filter(|e| e.starts_with('/') && !SYSTEM_PATH.contains(e)).collect();
    let chosen = setting(&runtime.variable());
    let variables = [
        ("workspace", text(workspace)),
        ("report", text(&folder.join(REPORT))),
        ("preferred", preferred.join(":")),
        ("inherited", setting("PATH").unwrap_or_else(|| "/usr/bin".to_owned())),
        ("utf8", if cfg!(target_os = "macos") { "UTF-8" } else { "C.UTF-8" }.to_owned()),
        ("chosen", chosen.clone().unwrap_or_default()),
    ];
    let mut lines: Vec<_> = variables.iter().map(|(name, value)| format!("{name}={}", quote(value))).collect();
    lines.extend(CARRIED.iter().filter_map(|name| Some(format!("export {name}={}", quote(&setting(name)?)))));
    lines.push(format!("PILLION_SETUP={}", quote(&text(folder))));
    lines.push(format!("export PILLION_SETUP {}", runtime.exports));
    for (name, contents) in runtime.setup {
        private::write(&folder.join(name), contents)?;
    }
    let commands = chosen.as_deref().map_or_else(|| runtime.commands.to_vec(), |command| vec![command]);
    lines.push(format!("set -- {}", commands.into_iter().map(quote).collect::<Vec<_>>().join(" ")));
    lines.push(include_str!("launch.sh").to_owned());

    let script = folder.join("launch.sh");
    private::write(&script, &lines.join("\n"))?;
    private::write(&folder.join(REPORT), runtime.name)?;
    // The login shell may be fish or another that quotes in its own way, so the path reaches it in a variable.
    // tmux sets SHELL when the caller has none.
    let login = r#"export PILLION_LAUNCH="$1"; exec "${2:-$SHELL}" -l -c 'exec /bin/sh "$PILLION_LAUNCH"'"#;
    let shell = setting("SHELL").unwrap_or_default();
    Ok(["/bin/sh", "-c", login, "sh", &text(&script), &shell].map(str::to_owned).into())
}

/// An environment variable, unless it is blank.
pub(crate) fn setting(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.trim().is_empty())
}
