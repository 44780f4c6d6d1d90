"""An operation of an OpenAPI or Swagger document as a read, with an example for each parameter that it needs.

Only the times, the pages and what is required are sent. Any other filter could only leave rows out.
"""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote, urljoin

import jsonref
import yaml

from qsync_tui.basics.errors import UsageError
from qsync_tui.basics.text_files import read_text
from qsync_tui.config.checks import url_problem
from qsync_tui.grammars.headings import is_of_change
from qsync_tui.onboarding.credentials import variable_name
from qsync_tui.onboarding.parameters import END, START, could_be_time, edge_of, paging_role
from qsync_tui.onboarding.reads import Read, Setting
from qsync_tui.wording.messages import joined
from qsync_tui.wording.sentences.setup_sentences import OpenApi

_PAGE_SIZE = 100
_MOST_LISTED = 20
_DEEPEST_LIST = 3
_PART_OF_REQUEST = {"query": "query", "body": "json", "formData": "form"}


class Parameter(NamedTuple):
    name: str
    where: str
    required: bool
    schema: Mapping[str, Any]  # with the parameter's own description and example


@dataclass(frozen=True)
class Operation:
    method: str
    path: str
    details: Mapping[str, Any]
    shared: list[Any]  # the parameters of its path

    def __str__(self) -> str:
        return f"{self.method} {self.path}"

    @property
    def parameters(self) -> list[Parameter]:
        found = []
        for each in (*self.shared, *self.details.get("parameters", ())):
            if each["in"] == "body":
                found += _members(each["schema"], "body")
            else:
                schema = {**each, **_plain(each.get("schema", {}))}
                found.append(Parameter(each["name"], each["in"], bool(each.get("required")), schema))
        for kind, content in list(self.details.get("requestBody", {}).get("content", {}).items())[:1]:
            found += _members(content.get("schema", {}), "body" if "json" in kind else "formData")
        return found

    @property
    def lists_rows(self) -> bool:
        """A reply that the document doesn't describe counts, if it has pages."""
        replies = [reply for status, reply in self.details.get("responses", {}).items() if str(status) == "200"]
        schemas = [each.get("schema", {}) for reply in replies for each in (reply, *reply.get("content", {}).values())]
        has_pages = any(paging_role(each.name) for each in self.parameters)
        return has_pages or any(_holds_list(schema, _DEEPEST_LIST) for schema in schemas)


@dataclass(frozen=True)
class Wish:
    """What the operator said, beside the document."""

    name: str | None
    operation: str | None
    url: str | None
    values: Mapping[str, str]
    now: datetime


def read_of_document(path: Path, wish: Wish) -> Read:
    try:
        document = _document_at(path)
        operation = _chosen(list(_operations(document)), wish)
        return _read_of(document, operation, wish)
    except jsonref.JsonRefError as error:
        raise UsageError(OpenApi.bad_reference(path, error.reference.get("$ref"))) from None
    except (AttributeError, LookupError, TypeError, ValueError, RecursionError, yaml.YAMLError):
        raise UsageError(OpenApi.not_a_document(path)) from None


def _document_at(path: Path) -> Any:
    text = read_text(path)
    document = json.loads(text) if text.lstrip().startswith("{") else yaml.safe_load(text)
    if not document.keys() & {"openapi", "swagger"}:
        raise ValueError(path)
    return jsonref.replace_refs(document, loader=_no_other_document)


def _no_other_document(address: str) -> Any:
    """A reference never makes qsync open a file or an address."""
    raise LookupError(address)


def _operations(document: Any) -> Iterator[Operation]:
    for path, item in document["paths"].items():
        for method in ("get", "post"):
            if method in item:
                yield Operation(method.upper(), path, item[method], item.get("parameters", []))


def _chosen(operations: list[Operation], wish: Wish) -> Operation:
    if wish.operation:
        fitting = [each for each in operations if _is_called(each, wish.operation)]
    else:
        fitting = _likeliest(operations, wish.name)
    if len(fitting) == 1:
        return fitting[0]
    offered = fitting or _listings(operations) or operations
    raise UsageError(OpenApi.which_operation(joined(offered[:_MOST_LISTED], "\n  ")))


def _listings(operations: list[Operation]) -> list[Operation]:
    return [each for each in operations if each.method == "GET" and each.lists_rows]


def _likeliest(operations: list[Operation], name: str | None) -> list[Operation]:
    """Those that need no id in their path come first, and of them the one that is called as the strategy is."""
    listings = _listings(operations)
    gets = [each for each in operations if each.method == "GET"]
    whole = _without_ids(listings) or listings or _without_ids(gets)
    return [each for each in whole if each.path.rstrip("/").endswith(f"/{name}")] or whole


def _without_ids(operations: list[Operation]) -> list[Operation]:
    return [each for each in operations if "{" not in each.path]


def _is_called(operation: Operation, name: str) -> bool:
    names = [operation.details.get("operationId", ""), str(operation)]
    names += [operation.path] if operation.method == "GET" else []
    return name.casefold() in (each.casefold() for each in names)


def _plain(schema: Mapping[str, Any]) -> dict[str, Any]:
    """With its parts joined, and without "or null"."""
    choices = [each for each in schema.get("anyOf") or schema.get("oneOf") or () if each.get("type") != "null"]
    plain = dict(schema)
    for part in map(_plain, (*schema.get("allOf", ()), *choices[:1])):
        properties = {**part.get("properties", {}), **plain.get("properties", {})}
        plain = {**part, **plain, "properties": properties}
    if isinstance(plain.get("type"), list):
        plain["type"] = next(each for each in plain["type"] if each != "null")
    return plain


def _members(schema: Mapping[str, Any], where: str) -> list[Parameter]:
    plain = _plain(schema)
    members = plain.get("properties", {}).items()
    return [Parameter(name, where, name in plain.get("required", ()), _plain(each)) for name, each in members]


def _holds_list(schema: Mapping[str, Any], depth: int) -> bool:
    plain = _plain(schema)
    if plain.get("type") == "array":
        return bool(_plain(plain.get("items", {})).get("type", "object") == "object")
    return depth > 0 and any(_holds_list(each, depth - 1) for each in plain.get("properties", {}).values())


def _read_of(document: Any, operation: Operation, wish: Wish) -> Read:
    _check_named_parameters(operation, wish)
    read = Read(_server(document, wish.url), {"method": operation.method, "path": operation.path})
    for parameter, value in _values_to_send(operation.parameters, wish):
        _put(read, parameter, value)
    if "requestBody" in operation.details and "form" not in read.request:
        read.request.setdefault("json", {})
    _log_in(read, document, operation, wish.name or "")
    return read


def _check_named_parameters(operation: Operation, wish: Wish) -> None:
    names = [each.name for each in operation.parameters]
    if strange := wish.values.keys() - names:
        raise UsageError(OpenApi.no_parameter(operation, min(strange), joined(names)))


def _values_to_send(parameters: list[Parameter], wish: Wish) -> Iterator[tuple[Parameter, Any]]:
    times = {each.name: _time_example(each, wish.now) for each in _range_among(parameters)}
    examples = _paging_examples(parameters) | times
    for parameter in parameters:
        if parameter.name in wish.values:
            yield parameter, _typed(parameter, wish.values[parameter.name])
        elif parameter.name in examples:
            yield parameter, examples[parameter.name]
        elif parameter.required:
            yield parameter, _only_value(parameter, wish.name or "")


def _put(read: Read, parameter: Parameter, value: Any) -> None:
    if parameter.where == "path":
        read.request["path"] = read.request["path"].replace(f"{{{parameter.name}}}", quote(str(value), safe=""))
    elif parameter.where == "header":
        read.headers[parameter.name] = value if isinstance(value, str) else str(value)
    elif parameter.where in _PART_OF_REQUEST:
        read.request.setdefault(_PART_OF_REQUEST[parameter.where], {})[parameter.name] = value


def _typed(parameter: Parameter, text: str) -> Any:
    return int(text) if parameter.schema.get("type") == "integer" and text.isdecimal() else text


def _only_value(parameter: Parameter, strategy: str) -> Any:
    """Never an example, which would be somebody else's shop or account."""
    schema = parameter.schema
    if parameter.where == "header" and re.search("token|key|auth|secret", parameter.name, re.IGNORECASE):
        return Setting(f"${{{variable_name(strategy, parameter.name)}}}")
    values = [schema[name] for name in ("const", "default") if name in schema] or schema.get("enum", [])
    if len(values) != 1 or not isinstance(values[0], str | int):
        raise UsageError(OpenApi.needs_parameter(parameter.name))
    return values[0]


def _paging_examples(parameters: list[Parameter]) -> dict[str, Any]:
    by_role: dict[str | None, Parameter] = {}
    for each in filter(_could_page, parameters):
        by_role.setdefault(paging_role(each.name), each)
    examples: dict[str, Any] = {}
    if size := by_role.get("PAGE_SIZE"):
        examples[size.name] = int(min(_PAGE_SIZE, size.schema.get("maximum", _PAGE_SIZE)))
    if page := by_role.get("PAGE"):
        examples[page.name] = 0 if page.schema.get("default") == 0 else 1
    elif way := by_role.get("OFFSET") or by_role.get("NEXT"):
        examples[way.name] = 0
    return examples


def _could_page(parameter: Parameter) -> bool:
    kind = parameter.schema.get("type", "integer")
    is_count = kind == "integer" or not could_be_time(parameter.name)
    return is_count and kind != "boolean" and not _is_time(parameter)


def _is_time(parameter: Parameter) -> bool:
    if parameter.schema.get("format") in ("date", "date-time"):
        return True
    is_offset = parameter.schema.get("type") == "integer" and parameter.schema.get("default") in (0, 1)
    return could_be_time(parameter.name) and parameter.schema.get("type") in ("integer", "string") and not is_offset


def _range_among(parameters: list[Parameter]) -> list[Parameter]:
    """A range of update times if there is one, since it also brings the rows that have changed."""
    times = [each for each in parameters if _is_time(each) and each.where != "header"]
    times.sort(key=lambda each: (not each.required, not is_of_change(each.name)))
    start, end = _first_at(START, times), _first_at(END, times)
    if start and end:
        return [start, end]
    if start and start.schema.get("format") != "date":
        return [start]
    return [each for each in times if each.required]


def _first_at(edge: str, times: list[Parameter]) -> Parameter | None:
    return next((each for each in times if edge_of(each.name) == edge), None)


def _time_example(parameter: Parameter, start: datetime) -> Any:
    """Where the document doesn't say how a time is written, the probe tries the other ways."""
    moment = start + timedelta(days=1) if edge_of(parameter.name) == END else start
    if parameter.schema.get("type") == "integer":
        is_in_seconds = re.search(r"(?<!milli)second|(?<!毫)秒", str(parameter.schema.get("description")))
        return int(moment.timestamp()) * (1 if is_in_seconds else 1000)
    patterns = {"date": f"{moment:%Y-%m-%d}", "date-time": moment.isoformat(timespec="seconds")}
    return patterns.get(parameter.schema.get("format", ""), f"{moment:%Y-%m-%d %H:%M:%S}")


def _server(document: Any, given: str | None) -> str:
    own = _documented_server(document)
    address = given or own
    # A server that is given with no path takes the document's.
    if given and "/" not in given.rstrip("/").partition("://")[2]:
        address = urljoin(given, re.sub(r"^\w+://[^/]*", "", own))
    if url_problem(address):
        raise UsageError(OpenApi.needs_url())
    return address.rstrip("/")


def _documented_server(document: Any) -> str:
    server: Any = next(iter(document.get("servers") or ()), {})
    address: str = server.get("url") or document.get("basePath", "")
    for name, variable in server.get("variables", {}).items():
        address = address.replace(f"{{{name}}}", str(variable["default"]))
    if not document.get("host"):
        return address
    scheme = "http" if document.get("schemes") == ["http"] else "https"
    return f"{scheme}://{document['host']}{address}"


def _log_in(read: Read, document: Any, operation: Operation, strategy: str) -> None:
    """The first way that the operation takes, with a variable for each secret."""

    def variable(label: str) -> Setting:
        return Setting(f"${{{variable_name(strategy, label)}}}")

    schemes = document.get("components", {}).get("securitySchemes") or document.get("securityDefinitions", {})
    for name in next(iter(operation.details.get("security", document.get("security")) or ()), {}):
        scheme = schemes[name]
        own_account = scheme.get("flows", {}).get("clientCredentials")
        if scheme["type"] == "apiKey" and scheme["in"] == "cookie":
            read.headers["Cookie"] = Setting(f"{scheme['name']}={variable(scheme['name'])}")
        elif scheme["type"] == "apiKey":
            _put(read, Parameter(scheme["name"], scheme["in"], True, {}), variable(scheme["name"]))
        elif "basic" in (scheme["type"], scheme.get("scheme", "").lower()):
            read.auth = {"type": "basic", "username": variable("user"), "password": variable("password")}
        elif own_account:
            read.auth = {"type": "oauth2", "token_url": Setting(urljoin(f"{read.url}/", own_account["tokenUrl"]))}
            read.auth |= {label: variable(label) for label in ("client_id", "client_secret")}
        else:
            read.auth = {"type": "bearer", "token": variable("token")}
