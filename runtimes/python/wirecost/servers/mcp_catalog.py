"""What the MCP server offers under the arm key tools. Bench sends it, from arms/mcp/catalog."""

from typing import Any, TypedDict

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.server.mcpserver.tools import Tool


class ToolDefinition(TypedDict):
    name: str
    description: str
    input_schema: dict[str, Any]


class Resource(TypedDict):
    uri: str
    name: str
    mime_type: str
    text: str


class Prompt(TypedDict):
    name: str
    description: str
    text: str
    default_style: str


class Catalog(TypedDict):
    omit: list[str]
    tools: list[ToolDefinition]
    refusal: str
    resource: Resource
    prompt: Prompt


def tools(catalog: Catalog) -> list[Tool]:
    """Make each tool from a function, as the SDK's decorator does, and then give it the catalog's schema."""

    async def refuse() -> str:
        raise ToolError(catalog["refusal"])

    made = []
    for definition in catalog["tools"]:
        tool = Tool.from_function(
            refuse, name=definition["name"], description=definition["description"], structured_output=False
        )
        tool.parameters = definition["input_schema"]
        made.append(tool)
    return made


def complete(server: MCPServer, catalog: Catalog) -> None:
    """Add the resource and the prompt, and take away the tools to omit."""
    for name in catalog["omit"]:
        server.remove_tool(name)
    resource, prompt = catalog["resource"], catalog["prompt"]

    @server.resource(resource["uri"], name=resource["name"], mime_type=resource["mime_type"])
    async def read() -> str:
        return resource["text"]

    @server.prompt(prompt["name"], description=prompt["description"])
    async def get(style: str = "") -> str:
        return prompt["text"].replace("{style}", style or prompt["default_style"])
