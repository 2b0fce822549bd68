"""What the MCP server offers under the arm key tools. Bench sends it, from arms/mcp/catalog."""

from inspect import Parameter, Signature
from types import GenericAlias
from typing import Annotated, Any, Literal, TypedDict

from pydantic import Field, create_model

from .mcp_library import Function, Library
from .mcp_tools import named


class Schema(TypedDict, total=False):
    """The part of JSON Schema that the catalog uses."""

    type: str
    description: str
    default: object
    enum: list[str]
    minimum: int
    maximum: int
    maxLength: int
    items: "Schema"
    properties: dict[str, "Schema"]
    required: list[str]


class ToolDefinition(TypedDict):
    name: str
    description: str
    input_schema: Schema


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


def add(library: Library, catalog: Catalog) -> None:
    """Add each tool as a typed function, from which the library derives a schema of its own, as it does for users."""
    resource, prompt = catalog["resource"], catalog["prompt"]

    def read() -> str:
        return resource["text"]

    def get(style: str = "") -> str:
        return prompt["text"].replace("{style}", style or prompt["default_style"])

    async def read_on_loop() -> str:
        return read()

    async def get_on_loop(style: str = "") -> str:
        return get(style)

    for tool in catalog["tools"]:
        library.add_tool(_typed_function(tool, library.tool_error, catalog["refusal"]))
    reader = named(read if library.plain else read_on_loop, resource["name"], None)
    library.add_resource(reader, resource["uri"], resource["mime_type"])
    library.add_prompt(named(get if library.plain else get_on_loop, prompt["name"], prompt["description"]))


def _typed_function(tool: ToolDefinition, error: type[Exception], refusal: str) -> Function:
    def refuse(**_: object) -> str:
        raise error(refusal)

    fields = _fields(tool["input_schema"])
    parameters = [
        Parameter(name, Parameter.KEYWORD_ONLY, annotation=hint, default=Parameter.empty if default is ... else default)
        for name, (hint, default) in fields.items()
    ]
    vars(refuse)["__signature__"] = Signature(parameters, return_annotation=str)
    refuse.__annotations__ = {**{name: hint for name, (hint, _) in fields.items()}, "return": str}
    return named(refuse, tool["name"], tool["description"])


def _fields(schema: Schema) -> dict[str, Any]:
    """Return the type hint and the default of each property. As in pydantic, a required one has the default `...`."""
    fields = {}
    for name, part in schema["properties"].items():
        default = ... if name in schema.get("required", ()) else part.get("default")
        hint = _hint(name, part) | None if default is None else _hint(name, part)
        limits = Field(
            description=part.get("description"),
            ge=part.get("minimum"),
            le=part.get("maximum"),
            max_length=part.get("maxLength"),
        )
        fields[name] = Annotated[hint, limits], default
    return fields


def _hint(name: str, schema: Schema) -> Any:  # noqa: ANN401 - a type hint has no type of its own
    if "enum" in schema:
        return Literal[tuple(schema["enum"])]
    if schema["type"] == "array":
        return GenericAlias(list, _hint(name, schema["items"]))
    if schema["type"] == "object":
        return create_model(name.title(), **_fields(schema))
    return {"string": str, "integer": int, "number": float, "boolean": bool}[schema["type"]]
