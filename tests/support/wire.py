"""The stand-in's answers as HTTP, so that botocore does all its usual work on a call."""

import base64
import io
import json
from xml.sax.saxutils import escape

from botocore.awsrequest import AWSResponse
from urllib3 import HTTPResponse


def response(call, answer):
    if "Body" in answer:
        return _response(200, answer["Body"].read())
    if call.service != "s3":
        return _response(200, json.dumps(answer, default=lambda raw: base64.b64encode(raw).decode()).encode())
    return _response(200, b"" if call.operation == "PutObject" else _xml("Result", answer).encode())


def refusal(call, code):
    body = _xml("Error", {"Code": code}) if call.service == "s3" else json.dumps({"__type": code, "message": code})
    return _response(400, body.encode())


def _xml(name, value):
    if isinstance(value, list):
        return "".join(_xml(name, each) for each in value)
    if isinstance(value, dict):
        return f"<{name}>{''.join(_xml(*pair) for pair in value.items())}</{name}>"
    return f"<{name}>{escape(value) if isinstance(value, str) else json.dumps(value)}</{name}>"


def _response(status, body):
    raw = HTTPResponse(io.BytesIO(body), preload_content=False)
    return AWSResponse("", status, {"content-length": str(len(body))}, raw)
