"""The OpenAPI document that describes the routes."""

import json
from typing import Any

from aws_lambda_powertools.event_handler import APIGatewayHttpResolver
from pydantic import TypeAdapter

from feedweir import __version__
from feedweir.rest.problems import MEDIA_TYPE, Problem

_SCHEMES = {
    "token": {"type": "http", "scheme": "bearer", "description": "For `feedweir serve`, which prints it."},
    "tenantKey": {
        "type": "http",
        "scheme": "bearer",
        "description": "A tenant's key, from `feedweir key add`. It reaches only that tenant's data.",
    },
    "sigv4": {
        "type": "apiKey",
        "in": "header",
        "name": "Authorization",
        "description": "On AWS: Signature Version 4, for the service execute-api.",
        "x-amazon-apigateway-authtype": "awsSigv4",
    },
}
_PROBLEM = {"description": "A problem", "content": {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}}
_ANY_FILE = {"required": True, "content": {"application/octet-stream": {"schema": {"type": "string"}}}}


def document(private: APIGatewayHttpResolver, public: APIGatewayHttpResolver) -> dict[str, Any]:
    """Have Powertools generate the document from the routes, and add what Powertools cannot know."""
    found: dict[str, Any]
    found, open_to_all = (
        json.loads(app.get_openapi_json_schema(title="feedweir", version=__version__)) for app in (private, public)
    )
    paths, schemas = found["paths"], found["components"]["schemas"]
    for path, operations in open_to_all["paths"].items():
        paths[path] = {method: {**operation, "security": []} for method, operation in operations.items()}
    for operations in paths.values():
        for operation in operations.values():
            operation["responses"].pop("422", None)
            operation["responses"] |= {"4XX": _PROBLEM, "5XX": _PROBLEM}
    adding = paths["/feeds"]["post"]["responses"]
    adding["201"]["content"] = paths["/feeds/{id}"]["get"]["responses"]["200"]["content"]  # Only a 202 is a search.
    adding["200"] = {**adding["201"], "description": "It was there already"}
    later = {**paths["/discover"]["post"]["responses"]["200"], "description": "Still searching; see Location"}
    for searching in (paths["/feeds"]["post"], paths["/discover"]["post"], paths["/discover/{id}"]["get"]):
        searching["responses"]["202"] = later
    for taking_a_file in ("/opml", "/push/{id}/{token}"):
        paths[taking_a_file]["post"]["requestBody"] = _ANY_FILE
    del schemas["HTTPValidationError"], schemas["ValidationError"]
    schemas["Problem"] = TypeAdapter(Problem).json_schema(mode="serialization")
    found["components"]["securitySchemes"] = _SCHEMES
    return {**found, "security": [{name: []} for name in _SCHEMES]}
