//! How a tool is declared. Every list of tools, for any client or page, is derived from this.

use super::Call;
use crate::features::listing::{Listing, schema};
use crate::workspace::mode::Needs;
use anyhow::{Result, anyhow};
use futures::future::BoxFuture;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::sync::OnceLock;

/// What a call may do to the world, for MCP's hints.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    Reads,
    /// Adds or starts something, and destroys nothing.
    Adds,
    Changes,
}

/// Implemented by a tool's input type, whose fields' doc comments describe them to the model.
pub trait Tool: DeserializeOwned + JsonSchema + Send + 'static {
    const NAME: &'static str;
    const DESCRIPTION: &'static str;
    const NEEDS: Needs;
    const EFFECT: Effect = if matches!(Self::NEEDS, Needs::Nothing) { Effect::Reads } else { Effect::Changes };
    /// Whether it may reach beyond the workspace: code that it runs can, and so can a download.
    const IS_OPEN_WORLD: bool = !matches!(Self::NEEDS, Needs::Nothing);
    /// The input that the audit log gives as the code. Each tool that takes values from a guarded REPL names one.
    const AUDITED: Option<&'static str> = None;
    /// The name after `#` in VS Code's chat.
    const CHAT_REFERENCE: Option<&'static str> = None;
    /// How to get the rest of an answer that was cut.
    const NARROW: &'static str = "Ask for less at a time.";

    /// An error becomes the answer, with `isError` set.
    fn run(self, call: &Call) -> impl Future<Output = Result<String>> + Send;
}

pub struct Declaration {
    pub name: &'static str,
    pub description: &'static str,
    pub needs: Needs,
    pub effect: Effect,
    is_open_world: bool,
    pub audited: Option<&'static str>,
    pub chat_reference: Option<&'static str>,
    pub narrow: &'static str,
    derive_schema: fn() -> Value,
    handler: for<'a> fn(Value, &'a Call) -> BoxFuture<'a, Result<String>>,
}

pub const fn declare<T: Tool>() -> Declaration {
    Declaration {
        name: T::NAME,
        description: T::DESCRIPTION,
        needs: T::NEEDS,
        effect: T::EFFECT,
        is_open_world: T::IS_OPEN_WORLD,
        audited: T::AUDITED,
        chat_reference: T::CHAT_REFERENCE,
        narrow: T::NARROW,
        derive_schema: schema::plain::<T>,
        handler: |input, call| {
            Box::pin(async move {
                let input: T = serde_path_to_error::deserialize(input).map_err(|error| bad_input(T::NAME, error))?;
                input.run(call).await
            })
        },
    }
}

fn bad_input(tool: &str, error: impl std::fmt::Display) -> anyhow::Error {
    anyhow!("bad input for `{tool}`: {}", crate::text::shorten(&error.to_string(), 400))
}

impl Declaration {
    pub fn schema(&self) -> &'static Value {
        static SCHEMAS: OnceLock<Vec<(&str, OnceLock<Value>)>> = OnceLock::new();
        let schemas = SCHEMAS.get_or_init(|| {
            let toolsets = <super::Toolset as clap::ValueEnum>::value_variants();
            toolsets.iter().flat_map(|toolset| toolset.tools()).map(|tool| (tool.name, OnceLock::new())).collect()
        });
        let (_, schema) = schemas.iter().find(|(name, _)| *name == self.name).expect("every tool is in a toolset");
        schema.get_or_init(self.derive_schema)
    }

    /// `input` as the schema has it, where its meaning is clear.
    pub fn coerce(&self, mut input: Value) -> Result<Value> {
        if input.is_null() {
            input = json!({});
        }
        schema::coerce(&mut input, self.schema()).map_err(|error| bad_input(self.name, error))?;
        Ok(input)
    }

    pub async fn run(&self, input: Value, call: &Call) -> Result<String> {
        (self.handler)(input, call).await
    }

    pub fn listing(&self) -> Listing {
        let mut annotations = match self.effect {
            Effect::Reads => json!({"readOnlyHint": true}),
            Effect::Adds => json!({"destructiveHint": false}),
            Effect::Changes => json!({"destructiveHint": true}),
        };
        annotations["openWorldHint"] = self.is_open_world.into();
        let (name, description) = (self.name.to_owned(), self.description.to_owned());
        Listing { name, description, input_schema: self.schema().clone(), annotations }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Answer {
    pub text: String,
    pub is_error: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub structured: Option<Value>,
}
