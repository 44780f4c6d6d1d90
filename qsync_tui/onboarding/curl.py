"""A curl command as a read. It is parsed, never run, and one that would read a local file is refused."""

import argparse
import re
from base64 import b64decode
from contextlib import suppress
from typing import Any, NoReturn
from urllib.parse import parse_qsl, quote, unquote, urlsplit

from qsync_tui.basics.errors import UsageError
from qsync_tui.config.checks import url_problem
from qsync_tui.config.templates import AS_TEXT
from qsync_tui.grammars import exact_json
from qsync_tui.onboarding.reads import Read, by_name
from qsync_tui.onboarding.shell import VARIABLE_MARK, words_of
from qsync_tui.wording.sentences.setup_sentences import Curl

_OF_FILES = "-T --upload-file -K --config -E --cert --key --cacert --capath --netrc-file"
# They change how curl shows or retries a reply, and not what it asks.
_FLAGS = "-s --silent -S --show-error -L --location -v --verbose -i --include -f --fail --fail-with-body -g --globoff"
_FLAGS += " --compressed --http1.1 --http2 --location-trusted --no-progress-meter -N --no-buffer -4 --basic"
_WITH_A_VALUE = "-o --output -m --max-time --connect-timeout --retry -w --write-out -c --cookie-jar -D --dump-header"
_AS_HEADERS = {"cookie": "Cookie", "user_agent": "User-Agent", "referer": "Referer"}
# A browser's own, and those that would make the server answer "not modified", or with a part of the reply.
_NEEDLESS_HEADER = re.compile(
    r"sec-.*|if-.*|accept(-encoding)?|content-(length|type)|connection|priority|pragma|cache-control|dnt|te|range"
    r"|upgrade-insecure-requests"
)
_WRITES = re.compile(
    r"(batch)?(save|create|add|insert|update|edit|modify|delete|remove|submit|cancel|approve|void|import|upload)"
)
_READS = re.compile(r"list|query|search|page|find|get")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(Curl.lacks_value())  # argparse's own words may quote a secret


class _Data(argparse.Action):
    """The parts of a body, in order, whichever option gave each."""

    def __call__(self, parser: Any, namespace: Any, value: Any, option: str | None = None) -> None:
        if option == "--data-urlencode":
            name, equals, text = value.partition("=")
            if "@" in name:
                raise UsageError(Curl.reads_file(option))
            value = f"{name}={quote(text, safe='')}" if equals else quote(name, safe="")
        elif value.startswith("@") and option != "--data-raw":
            raise UsageError(Curl.reads_file(option))
        namespace.data = [*namespace.data, value]


class _Refused(argparse.Action):
    def __call__(self, parser: Any, namespace: Any, value: Any, option: str | None = None) -> None:
        raise UsageError(self.const(option))


def _parser() -> _Parser:
    parser = _Parser(add_help=False, allow_abbrev=False)
    add = parser.add_argument
    add("addresses", nargs="*")
    add("--url", action="append", default=[])
    add("--request", "-X")
    add("--header", "-H", action="append", default=[])
    add("--data", "-d", "--data-raw", "--data-binary", "--data-ascii", "--data-urlencode", "--json", action=_Data)
    for names in (("--user", "-u"), ("--cookie", "-b"), ("--user-agent", "-A"), ("--referer", "-e"), ("--proxy", "-x")):
        add(*names)
    add("--oauth2-bearer")
    add("--get", "-G", action="store_true")
    add("--insecure", "-k", action="store_true")
    add(*_FLAGS.split(), action="store_true")
    add(*_WITH_A_VALUE.split())
    add(*_OF_FILES.split(), action=_Refused, const=Curl.reads_file)
    add("-n", "--netrc", action=_Refused, const=Curl.reads_file, nargs=0)
    add("-F", "--form", "--form-string", action=_Refused, const=Curl.multipart)
    parser.set_defaults(data=[])
    return parser


def read_of_curl(command: str) -> Read:
    options = _options_in(command)
    address = _address(options.addresses)
    server = f"{address.scheme}://{address.netloc.rpartition('@')[2]}"
    read = Read(server, _request(options, address.path, address.query), _headers(options), proxy=options.proxy)
    read.auth = _auth(read.headers, options.user or unquote(address.netloc.rpartition("@")[0]))
    if read.proxy and "://" not in read.proxy:
        read.proxy = f"http://{read.proxy}"
    if options.insecure:
        read.notes.append(Curl.insecure())
    return read


def _options_in(command: str) -> argparse.Namespace:
    words = words_of(command)
    if not words or words[0] not in ("curl", "curl.exe"):
        raise UsageError(Curl.not_curl())
    options, unknown = _parser().parse_known_intermixed_args(words[1:])
    if strange := [word for word in unknown if word.startswith("-")]:
        name = strange[0].partition("=")[0]
        raise UsageError(Curl.unknown_option(name if name.startswith("--") else name[:2]))
    options.addresses = [*options.addresses, *options.url, *unknown]
    return options


def _address(given: list[str]) -> Any:
    if len(given) != 1:
        raise UsageError(Curl.one_address(len(given)))
    if given[0].lower().startswith("file:"):
        raise UsageError(Curl.reads_file("file:"))
    whole = given[0] if "://" in given[0] else f"http://{given[0]}"
    without_user = re.sub(r"(?<=://)[^/?]*@", "", whole, count=1)
    if url_problem(without_user) or VARIABLE_MARK in urlsplit(without_user).netloc:
        raise UsageError(Curl.bad_address())
    return urlsplit(whole)


def _request(options: argparse.Namespace, path: str, query: str) -> dict[str, Any]:
    data = "&".join(options.data)
    if options.get:
        query, data = f"{query}&{data}", ""
    method = (options.request or ("POST" if data else "GET")).upper()
    request = {"method": method, "path": path or "/"}
    if parameters := _parameters(query):
        request["query"] = parameters
    request |= _body(data)
    _check_reads(request)
    return request


def _check_reads(request: dict[str, Any]) -> None:
    """The probe sends it many times, which a write must never be."""
    if request["method"] not in ("GET", "POST"):
        raise UsageError(Curl.not_a_read(request["method"]))
    action = request["path"].rstrip("/").rpartition("/")[2]
    words = re.findall(r"[A-Za-z][a-z]*", action)
    if any(_WRITES.fullmatch(word.lower()) for word in words) and not _READS.search(action.lower()):
        raise UsageError(Curl.not_a_read(action))
    if isinstance(body := request.get("json"), dict) and str(body.get("query")).lstrip().startswith("mutation"):
        raise UsageError(Curl.not_a_read("mutation"))


def _body(data: str) -> dict[str, Any]:
    if not data:
        return {}
    if data.lstrip().startswith(("{", "[")):
        try:
            return {"json": exact_json.loads(data.replace(VARIABLE_MARK, r"\u0000"))}
        except (ValueError, RecursionError):
            raise UsageError(Curl.bad_json()) from None
    if "=" not in data or data.lstrip().startswith("<"):
        raise UsageError(Curl.other_body())
    return {"form": _parameters(data)}


def _parameters(text: str) -> dict[str, Any]:
    try:
        pairs = parse_qsl(text, keep_blank_values=True, errors="strict")
    except UnicodeDecodeError:
        raise UsageError(Curl.not_utf8()) from None
    return by_name((name, _opened(value)) for name, value in pairs)


def _opened(value: str) -> Any:
    """Many systems take all their parameters as JSON inside one."""
    with suppress(ValueError, RecursionError):
        if value.startswith('{"'):
            return {AS_TEXT: exact_json.loads(value)}
    return value


def _check_names_no_file(options: argparse.Namespace) -> None:
    if any(header.startswith("@") for header in options.header):
        raise UsageError(Curl.reads_file("-H"))
    if options.cookie and "=" not in options.cookie:
        raise UsageError(Curl.reads_file("-b"))


def _headers(options: argparse.Namespace) -> dict[str, str]:
    _check_names_no_file(options)
    headers = {name: getattr(options, option) for option, name in _AS_HEADERS.items()}
    headers["Authorization"] = options.oauth2_bearer and f"Bearer {options.oauth2_bearer}"
    for header in options.header:
        name, _, value = header.partition(":")
        if not _NEEDLESS_HEADER.fullmatch(name.strip().lower()) or "vnd." in value:  # which asks for an API's version
            headers[name.strip()] = value.strip()
    return {name: value for name, value in headers.items() if value}


def _auth(headers: dict[str, str], login: str) -> dict[str, str]:
    """Takes the header that it stands for out of `headers`."""
    name = next((name for name in headers if name.lower() == "authorization"), "")
    scheme, _, credential = headers.get(name, "").partition(" ")
    if scheme.lower() == "bearer" and credential:
        del headers[name]
        return {"type": "bearer", "token": credential.strip()}
    if scheme.lower() == "basic":
        with suppress(ValueError):
            login = b64decode(credential, validate=True).decode()
            del headers[name]
    username, _, password = login.partition(":")
    return {"type": "basic", "username": username, "password": password} if login else {}
