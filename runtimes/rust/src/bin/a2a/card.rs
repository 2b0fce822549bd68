//! Describes the agent at the address that each client came by, which a server behind a relay or a Service cannot
//! know in advance.

use std::sync::Arc;

use a2a::*;
use a2a_server::{AgentCardProducer, ServiceParams, agent_card::agent_card_router};
use axum::extract::Request;
use axum::middleware::{Next, from_fn};
use wirecost::host::Config;

tokio::task_local! {
    /// The SDK's handler tells the card's producer nothing of the request.
    static AUTHORITY: String;
}

#[derive(Clone, Copy)]
pub struct Cards {
    scheme: &'static str,
    skills: usize,
}

impl Cards {
    pub fn new(config: &Config) -> Self {
        let scheme = if config.tls.is_some() { "https" } else { "http" };
        Self { scheme, skills: config.options.get("skills").parse().unwrap_or(1) }
    }

    pub fn router(self) -> axum::Router {
        agent_card_router(Arc::new(self)).route_layer(from_fn(|request: Request, next: Next| {
            // HTTP/2 has the host in its address.
            let host = request.headers().get("host").and_then(|host| host.to_str().ok());
            let authority = host.or(request.uri().authority().map(|authority| authority.as_str()));
            AUTHORITY.scope(authority.unwrap_or("localhost").to_owned(), next.run(request))
        }))
    }

    /// Adds a skill that the public card does not tell of.
    pub fn extended(self, params: &ServiceParams) -> AgentCard {
        let mut card = self.public(params.get("host").and_then(|hosts| hosts.first()).map_or("localhost", |host| host));
        card.skills.push(skill("ask", "Ask", "Asks a question half-way."));
        card
    }

    /// Like the other agents' cards, it declares credentials and leaves their enforcement to the SDK.
    fn public(self, authority: &str) -> AgentCard {
        let base = format!("{}://{authority}", self.scheme);
        let fillers = (1..self.skills).map(|i| format!("skill-{i}")).map(|id| skill(&id, &id, "Is only listed."));
        let key = ApiKeySecurityScheme { location: "header".into(), name: "X-API-Key".into(), description: None };
        let bearer = HttpAuthSecurityScheme { scheme: "Bearer".into(), description: None, bearer_format: None };
        let schemes = [("apiKey", SecurityScheme::ApiKey(key)), ("bearer", SecurityScheme::HttpAuth(bearer))];
        AgentCard {
            name: "wirecost".into(),
            description: "Does next to nothing, so that the protocol can be measured.".into(),
            version: "1.0.0".into(),
            supported_interfaces: vec![
                AgentInterface::new(format!("{base}/"), TRANSPORT_PROTOCOL_JSONRPC),
                AgentInterface::new(base, TRANSPORT_PROTOCOL_HTTP_JSON),
            ],
            capabilities: AgentCapabilities {
                streaming: Some(true),
                push_notifications: Some(true),
                extended_agent_card: Some(true),
                extensions: None,
            },
            default_input_modes: ["text/plain", "application/json", "application/octet-stream"].map(Into::into).into(),
            default_output_modes: vec!["text/plain".into()],
            skills: [skill("work", "Work", "Returns the text with its length.")].into_iter().chain(fillers).collect(),
            security_requirements: Some(schemes.iter().map(|(name, _)| [(name.to_string(), vec![])].into()).collect()),
            security_schemes: Some(schemes.map(|(name, scheme)| (name.into(), scheme)).into()),
            provider: None,
            documentation_url: None,
            icon_url: None,
            signatures: None,
        }
    }
}

impl AgentCardProducer for Cards {
    fn card(&self) -> AgentCard {
        AUTHORITY.with(|authority| self.public(authority))
    }
}

fn skill(id: &str, name: &str, description: &str) -> AgentSkill {
    AgentSkill {
        id: id.into(),
        name: name.into(),
        description: description.into(),
        tags: vec!["benchmark".into()],
        examples: None,
        input_modes: None,
        output_modes: None,
        security_requirements: None,
    }
}
