//! Pairs of SQL files, named as Migratus names them: `20200131120000-create-invoice.up.sql`.

use super::entity::kebab;
use super::{Generated, Generator, Spec, create};
use crate::features::edit::Edit;
use anyhow::{Result, ensure};
use minijinja::{Value, context};
use parking_lot::Mutex;

/// The id that was given last, since its files may not be written yet.
static LAST_ID: Mutex<u64> = Mutex::new(0);

impl Generator<'_> {
    pub(super) fn migration(&self, spec: &Spec) -> Result<Generated> {
        ensure!(spec.up.is_some() || spec.down.is_none(), "`down` needs an `up`");
        let name = kebab(spec.name.trim())?;
        let sql = |text: &Option<String>| text.as_deref().unwrap_or_default().trim().to_owned();
        let context = context! { name => name.as_str(), up => sql(&spec.up), down => sql(&spec.down) };
        let note = if spec.up.is_some() { "`migrate` applies it." } else { "Fill the files in before `migrate`." };
        Ok(Generated { edits: self.templated_migration(&name, "migration", &context)?, note: note.to_owned() })
    }

    pub(super) fn templated_migration(&self, name: &str, template: &str, context: &Value) -> Result<Vec<Edit>> {
        let stem = format!("{}/{}-{}", self.layout.migrations_path, self.next_id()?, name.replace('_', "-"));
        let file = |direction: &&str| {
            let sql = self.templates.render(&format!("{template}.{direction}.sql"), context)?;
            Ok(create(format!("{stem}.{direction}.sql"), sql))
        };
        ["up", "down"].iter().map(file).collect()
    }

    /// The time in UTC, or more when that would not sort after every migration there is.
    fn next_id(&self) -> Result<u64> {
        let now: u64 = jiff::Timestamp::now().strftime("%Y%m%d%H%M%S").to_string().parse()?;
        let files = self.workspace.resolve(&self.layout.migrations_path)?.read_dir().into_iter().flatten().flatten();
        let ids = files.filter_map(|file| file.file_name().to_str()?.split_once('-')?.0.parse::<u64>().ok());
        let mut last = LAST_ID.lock();
        *last = ids.fold(*last, u64::max).saturating_add(1).max(now);
        Ok(*last)
    }
}
