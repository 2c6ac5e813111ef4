//! The `project` toolset: explains errors, maps modules, generates code and queries the database.

mod describe_module;
mod explain_error;
mod generate;
mod migrate;
mod query_db;
mod sql_preview;
mod validate_schema;

use super::{Call, Declaration, declare};
use crate::features::project::live::Asking;

pub const TOOLS: &[Declaration] = &[
    declare::<explain_error::ExplainError>(),
    declare::<describe_module::DescribeModule>(),
    declare::<generate::Generate>(),
    declare::<validate_schema::ValidateSchema>(),
    declare::<sql_preview::SqlPreview>(),
    declare::<query_db::QueryDb>(),
    declare::<migrate::Migrate>(),
];

fn asking<'a>(call: &'a Call, repl: Option<&'a str>) -> Asking<'a> {
    Asking { reloader: &call.services.reloader, repls: &call.services.repls, caller: &call.caller, repl }
}
