//! Answers one agent's MCP requests, in every revision of the protocol, by asking the gate.

use super::identity::Identity;
use super::resources;
use crate::tools::{Gate, INSTRUCTIONS};
use crate::workspace::agents::{Agent, Caller, Progress};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, InitializeRequestParams,
    InitializeResult, ListResourceTemplatesResult, ListResourcesResult, ListToolsResult, MetaObject,
    PaginatedRequestParams, ProgressNotificationParam, ProtocolVersion, ReadResourceRequestParams,
    ReadResourceResponse, ServerCapabilities, ServerConfig, SubscriptionFilter, Tool,
};
use rmcp::service::{NotificationContext, RequestContext, SubscriptionContext};
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde_json::{Value, json};
use std::sync::Arc;

type Context = RequestContext<RoleServer>;
type Page = Option<PaginatedRequestParams>;

pub struct Handler<A> {
    pub gate: Arc<Gate>,
    pub agent: A,
}

impl<A: Identity> Handler<A> {
    fn agent(&self, context: &Context) -> Arc<Agent> {
        self.agent.agent(&self.gate.services.agents, || context.client_info().map(|client| client.name))
    }

    fn caller(&self, context: &Context) -> Caller {
        Caller { agent: self.agent(context), cancel: context.ct.clone(), on_progress: progress(context) }
    }
}

fn server_info() -> Implementation {
    Implementation::new("pillion", env!("CARGO_PKG_VERSION"))
}

/// The `_meta` of a result. From 2026-07-28 on there is no handshake, so each result names its server.
fn signature(context: &Context) -> Option<MetaObject> {
    let is_stateless = context.protocol_version()?.as_str() >= ProtocolVersion::V_2026_07_28.as_str();
    is_stateless.then(|| {
        MetaObject([("io.modelcontextprotocol/serverInfo".to_owned(), json!(server_info()))].into_iter().collect())
    })
}

/// Sends progress in order. A client that reads slowly gets only the latest.
fn progress(context: &Context) -> Option<Progress> {
    let (token, peer) = (context.meta.get_progress_token()?, context.peer.clone());
    let (sender, mut latest) = tokio::sync::watch::channel(String::new());
    tokio::spawn(async move {
        let mut step = 0.0;
        // `has_changed` fails once the call has ended, after which its token means nothing.
        while latest.changed().await.is_ok() && latest.has_changed().is_ok() {
            step += 1.0;
            let message = latest.borrow_and_update().clone();
            let _ =
                peer.notify_progress(ProgressNotificationParam::new(token.clone(), step).with_message(message)).await;
        }
    });
    Some(Arc::new(move |message| drop(sender.send(message))))
}

impl<A: Identity> ServerHandler for Handler<A> {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(
            ServerCapabilities::builder().enable_tools().enable_tool_list_changed().enable_resources().build(),
        )
        .with_server_info(server_info())
        .with_instructions(INSTRUCTIONS)
    }

    async fn initialize(
        &self,
        request: InitializeRequestParams,
        context: Context,
    ) -> Result<InitializeResult, ErrorData> {
        self.agent.greet(&self.gate.services.agents, &request.client_info.name);
        context.peer.set_peer_info(request.clone());
        self.negotiate_initialize(&request)
    }

    /// Before 2026-07-28 a client is told of changes unasked.
    async fn on_initialized(&self, context: NotificationContext<RoleServer>) {
        let Some(mut changes) = self.gate.list_changes() else { return };
        let left = self.agent.agent(&self.gate.services.agents, || None).left.clone();
        tokio::spawn(left.run_until_cancelled_owned(async move {
            while changes.changed().await.is_ok() && context.peer.notify_tool_list_changed().await.is_ok() {}
        }));
    }

    async fn listen(&self, context: SubscriptionContext) -> Result<(), ErrorData> {
        let tell = async {
            let mut changes =
                self.gate.list_changes().filter(|_| context.accepted().tools_list_changed == Some(true))?;
            loop {
                changes.changed().await.ok()?;
                context.sink().notify_tool_list_changed().await.ok()?;
            }
        };
        tokio::select! {
            Some(()) = tell => {}
            () = context.cancelled() => {}
        }
        Ok(())
    }

    /// rmcp checks `Mcp-Param-*` headers against this. Only a custom tool's schema can ask for them.
    fn get_tool(&self, name: &str) -> Option<Tool> {
        serde_json::from_value(json!(self.gate.custom_listing(name)?)).ok()
    }

    fn accepted_subscription_filter(&self, requested: &SubscriptionFilter) -> Option<SubscriptionFilter> {
        Some(requested.clone())
    }

    async fn list_tools(&self, _: Page, context: Context) -> Result<ListToolsResult, ErrorData> {
        self.agent(&context);
        let tools = serde_json::from_value(json!(Box::pin(self.gate.list()).await));
        let tools = tools.map_err(|error| ErrorData::internal_error(error.to_string(), None))?;
        let mut result = ListToolsResult::with_all_items(tools);
        result.meta = signature(&context);
        Ok(result)
    }

    async fn call_tool(&self, request: CallToolRequestParams, context: Context) -> Result<CallToolResponse, ErrorData> {
        let input = Value::Object(request.arguments.unwrap_or_default());
        // Boxed, like the other long waits: rmcp copies each request's future, whose size is that of the largest.
        let answer = Box::pin(self.gate.call(self.caller(&context), &request.name, input)).await;
        if answer.is_error && !self.gate.knows(&request.name) {
            return Err(ErrorData::invalid_params(answer.text, None));
        }
        let content = vec![ContentBlock::text(answer.text)];
        let mut result =
            if answer.is_error { CallToolResult::error(content) } else { CallToolResult::success(content) };
        result.structured_content = answer.structured;
        result.meta = signature(&context);
        Ok(result.into())
    }

    async fn list_resources(&self, _: Page, context: Context) -> Result<ListResourcesResult, ErrorData> {
        let mut result = ListResourcesResult::with_all_items(resources::list(&self.gate));
        result.meta = signature(&context);
        Ok(result)
    }

    async fn list_resource_templates(
        &self,
        _: Page,
        context: Context,
    ) -> Result<ListResourceTemplatesResult, ErrorData> {
        let mut result = ListResourceTemplatesResult::with_all_items(resources::templates());
        result.meta = signature(&context);
        Ok(result)
    }

    async fn read_resource(
        &self,
        request: ReadResourceRequestParams,
        context: Context,
    ) -> Result<ReadResourceResponse, ErrorData> {
        let mut result = Box::pin(resources::read(&self.gate, self.caller(&context), &request.uri)).await?;
        result.meta = signature(&context);
        Ok(result.into())
    }
}
