//! What the server offers under the arm key tools. Bench sends it, as arms/mcp/catalog describes.

use std::sync::Arc;

use rmcp::handler::server::tool::{ToolRoute, ToolRouter};
use rmcp::model::{self, CallToolResult, ContentBlock, GetPromptResult, JsonObject, ReadResourceResult};
use rmcp::model::{PromptArgument, PromptMessage, ResourceContents, Role};
use serde::Deserialize;
use wirecost::control::or_default;

#[derive(Deserialize)]
pub struct Catalog {
    #[serde(deserialize_with = "or_default")]
    omit: Vec<String>,
    tools: Vec<Tool>,
    refusal: String,
    pub resource: Resource,
    pub prompt: Prompt,
}

#[derive(Deserialize)]
struct Tool {
    name: String,
    description: String,
    input_schema: Arc<JsonObject>,
}

#[derive(Deserialize)]
pub struct Resource {
    pub uri: String,
    name: String,
    mime_type: String,
    text: String,
}

#[derive(Deserialize)]
pub struct Prompt {
    pub name: String,
    description: String,
    text: String,
    default_style: String,
}

impl Catalog {
    /// Adds each tool at the cost of one that `#[tool]` defines, whose texts are static and whose schema is shared.
    pub fn add_to<Server: Send + Sync + 'static>(&'static self, router: &mut ToolRouter<Server>) {
        for name in &self.omit {
            router.remove_route(name);
        }
        for Tool { name, description, input_schema } in &self.tools {
            let tool = model::Tool::new(name.as_str(), description.as_str(), input_schema.clone());
            router.add_route(ToolRoute::new_dyn(tool, |_| {
                Box::pin(async { Ok(CallToolResult::error(vec![ContentBlock::text(&self.refusal)]).into()) })
            }));
        }
    }
}

impl Resource {
    pub fn listed(&self) -> model::Resource {
        model::Resource::new(&self.uri, &self.name).with_mime_type(&self.mime_type)
    }

    pub fn read(&self) -> ReadResourceResult {
        ReadResourceResult::new(vec![ResourceContents::text(&self.text, &self.uri).with_mime_type(&self.mime_type)])
    }
}

impl Prompt {
    pub fn listed(&self) -> model::Prompt {
        model::Prompt::new(&self.name, Some(&self.description), Some(vec![PromptArgument::new("style")]))
    }

    pub fn filled(&self, arguments: Option<&JsonObject>) -> GetPromptResult {
        let style = arguments.and_then(|arguments| arguments.get("style")?.as_str()).unwrap_or(&self.default_style);
        GetPromptResult::new(vec![PromptMessage::new_text(Role::User, self.text.replace("{style}", style))])
    }
}
