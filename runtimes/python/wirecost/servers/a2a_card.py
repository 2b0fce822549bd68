"""The agent's card. It declares the same as the Go agent's."""

from a2a import types
from a2a.server.context import ServerCallContext
from a2a.server.routes import create_agent_card_routes
from starlette.datastructures import URL
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from .. import control, sdk
from .a2a_guard import API_KEY_HEADER, TOKEN_PATH
from .host import Host


class Cards:
    """Describes the agent at the address that each client came by, which a server behind a relay cannot know."""

    def __init__(self, host: Host) -> None:
        self._host = host

    def route(self) -> Route:
        async def endpoint(request: Request) -> Response:
            caching = sdk.if_supported(create_agent_card_routes, cache_control="max-age=300")
            (own,) = create_agent_card_routes(self.public(request.url.netloc), **caching)
            response: Response = await own.endpoint(request)
            return response

        return Route("/.well-known/agent-card.json", endpoint)

    def public(self, authority: str) -> types.AgentCard:
        base = f"{'https' if self._host.config['tls'] else 'http'}://{authority}"
        addresses = {"JSONRPC": base + "/", "HTTP+JSON": base}
        if self._host.grpc_address:
            _, port = control.split_address(self._host.grpc_address)
            addresses["GRPC"] = control.join_address(URL(base).hostname or "", port)
        flow = types.ClientCredentialsOAuthFlow(token_url=base + TOKEN_PATH, scopes={"work": "Run jobs"})
        others = (_skill(f"skill-{n}", "Is only listed.") for n in range(1, int(self._host.options.get("skills", 1))))
        return types.AgentCard(
            name="wirecost",
            description="Does next to nothing, so that the protocol can be measured.",
            version="1.0.0",
            supported_interfaces=[
                types.AgentInterface(url=address, protocol_binding=binding, protocol_version=version)
                for version in ("1.0", "0.3")
                for binding, address in addresses.items()
            ],
            capabilities=types.AgentCapabilities(streaming=True, push_notifications=True, extended_agent_card=True),
            default_input_modes=["text/plain", "application/json", "application/octet-stream"],
            default_output_modes=["text/plain"],
            skills=[_skill("Work", "Returns the text with its length."), *others],
            security_schemes={
                "apiKey": types.SecurityScheme(
                    api_key_security_scheme=types.APIKeySecurityScheme(location="header", name=API_KEY_HEADER)
                ),
                "bearer": types.SecurityScheme(http_auth_security_scheme=types.HTTPAuthSecurityScheme(scheme="Bearer")),
                "oauth2": types.SecurityScheme(
                    oauth2_security_scheme=types.OAuth2SecurityScheme(flows=types.OAuthFlows(client_credentials=flow))
                ),
            },
            security_requirements=[
                types.SecurityRequirement(schemes={name: types.StringList(list=scopes)})
                for name, scopes in (("apiKey", []), ("bearer", []), ("oauth2", ["work"]))
            ],
        )

    async def extended(self, _: types.AgentCard, context: ServerCallContext) -> types.AgentCard:
        """Add a skill that the public card does not tell of."""
        card = self.public(context.state.get("headers", {}).get("host", self._host.address))
        card.skills.append(_skill("Ask", "Asks a question half-way."))
        return card


def _skill(name: str, description: str) -> types.AgentSkill:
    return types.AgentSkill(id=name.lower(), name=name, description=description, tags=["benchmark"])
