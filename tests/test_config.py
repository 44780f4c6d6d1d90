import pytest

from qsync_tui.basics.errors import UsageError
from qsync_tui.config import templates
from qsync_tui.config.mappings import change_mapping
from qsync_tui.config.template_language import RenderError
from qsync_tui.connectors.registry import read_config
from qsync_tui.grammars.exact_json import dumps, loads

BASE = """\
timezone: Asia/Shanghai
connections:
  api: {url: "http://127.0.0.1:1", auth: {type: bearer, token: hunter2-literal}}
strategies:
  flows:
    connection: api
    request: {path: /list, query: {page: "{{PAGE}}"}}
    key: code
"""


@pytest.fixture
def load(tmp_path):
    def load(text, encoding="utf-8"):
        (tmp_path / "qsync.yaml").write_bytes(text.encode(encoding))
        return read_config(tmp_path / "qsync.yaml")

    return load


def problems(load, text):
    with pytest.raises(UsageError) as raised:
        load(text)
    return [line.partition("qsync.yaml:")[2] for line in str(raised.value).split("\n")]


def test_every_problem_is_reported_at_once_with_its_line_and_a_hint(load):
    text = BASE + "    pagng: {}\n    paging: {size: 500, max_size: 200}\n    key: id\n    depends_on: other\n"
    text += "  other: {file: a.csv, depends_on: flows}\n  third: {file: a.csv, crontab: nightly}\n"
    found = problems(load, text)
    assert found[:3] == [
        "9: strategies.flows.pagng: unknown setting. Did you mean paging?",
        "10: strategies.flows.paging.size: 500 is over max_size, 200. Lower it.",
        "11: key is repeated; it is also on line 8. Keep one.",
    ]
    assert "a cycle of dependencies" in found[3]
    assert found[4].startswith("14: strategies.third.crontab: 'nightly' is not a crontab")


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("token:", "tokn:", "auth.tokn: unknown setting. Did you mean token?"),
        ("hunter2-literal}", "hunter2-literal: x: y}", "not valid YAML"),
        ("{type: bearer, token: hunter2-literal}", "hunter2-literal", "expected a group of settings"),
        ("Asia/Shanghai", "Asia/Shanghia", "Did you mean Asia/Shanghai?"),
        ("    connection: api", "    crontab: 0 */5 7-23 * * ?\n    connection: api", "write '*/5 7-23 * * *'"),
        ("{type: bearer, token: hunter2-literal}", "{type: login, request: {}, token: '{{RPLY.a}}'}", "mean REPLY?"),
        ("timezone: Asia/Shanghai", "", "timezone: this setting is required"),
        ("connection: api", "connection: apii", "Did you mean api?"),
        ('"{{PAGE}}"', "{{PAGE}}", "a template needs quotes"),
        ("{{PAGE}}", "{{PAEG}}", "unknown variable PAEG. Did you mean PAGE?"),
        ("{{PAGE}}", "{{PAGE|nope}}", "not a valid template"),
        ("{{PAGE}}", "{{LAST_SYNC_TIME|ms}}", "window: is required"),
        ("key: code", "key: code\n    window: {start: 2026-01-01, period: month}", "never uses {{PERIOD}}"),
        ("key: code", "key: code\n    mapped: {kind: kinds}", "kinds is not defined"),
        ("key: code", "key: code\n    preset: skus", "Presets come with a connection's vendor"),
        ("http://127.0.0.1:1", "ftp://x", "expected an address"),
    ],
)
def test_a_mistake_is_named_and_no_secret_is_shown(load, old, new, words):
    found = "\n".join(problems(load, BASE.replace(old, new)))
    assert words in found
    assert "hunter2" not in found


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gb18030"])
def test_codes_are_text_as_typed(load, encoding):
    config = load(BASE + "mappings:\n  kinds: {010: no, 1.10: 12:30, 收款: null, on: 1e5}\n", encoding)
    assert config.mappings["kinds"] == {"010": "no", "1.10": "12:30", "收款": "null", "on": "1e5"}


def test_a_request_is_sent_as_it_is_written(load):
    config = load(BASE.replace("query: {", 'json: {a: 1, b: "1", c: 010, d: no, e: true, f: 1.10, g: null, '))
    body = templates.render(config.strategy("flows").request.body, {"PAGE": None})
    assert dumps(body) == '{"a":1,"b":"1","c":"010","d":"no","e":true,"f":1.10,"g":null}'


@pytest.mark.parametrize(
    ("template", "rendered"),
    [
        ("{{text}}", '"1e5"'),
        ("{{amount}}", "12345678901234567.80"),
        ("¥{{amount}}", '"¥12345678901234567.80"'),
        ("{{cents / 100}}", "12.34"),
        ("{{text|decimal}}", "100000"),
        ("{{markup}}", '"{{7*7}} ${HOME}"'),
        ("{{box.items}}", "[1]"),
        ("{{amount|round(1)}}", "12345678901234567.8"),
        ("{{text ~ '-' ~ none}}", '"1e5-"'),
        ("{{none|trim}}", "null"),
        ({"$text": {"n": "{{amount}}"}}, '"{\\"n\\":12345678901234567.80}"'),
        ({"$each": "box.items", "$item": {"n": "{{item}}"}}, '[{"n":1}]'),
    ],
)
def test_templates_keep_types_and_never_reread_their_output(template, rendered):
    row = loads(
        '{"text":"1e5","amount":12345678901234567.80,"cents":1234,"markup":"{{7*7}} ${HOME}","box":{"items":[1]}}'
    )
    assert dumps(templates.render(template, row)) == rendered


@pytest.mark.parametrize(
    "template", ["{{amount|int}}", "{{'%.2f' % 1}}", "{{amount * 2}}", "{{nothing}}", "{{amount.__class__}}"]
)
def test_a_template_that_would_alter_a_value_is_refused(template):
    with pytest.raises(RenderError):
        templates.render(template, {"amount": "1200.50"})


def test_one_bad_value_does_not_hide_the_others_of_its_entry(load):
    found = problems(load, BASE.replace("connection: api", "connection: nope\n    paging: {size: many}\n    fields: 3"))
    assert [line.partition(": ")[0] for line in found] == ["6", "7", "8"]


def test_a_value_cannot_leave_its_place_in_a_path():
    assert templates.evaluate("/doc/{{key}}", {"key": "../a?b"}, in_path=True) == "/doc/..%2Fa%3Fb"


@pytest.mark.parametrize(
    ("table", "after"),
    [
        (
            "  kinds:  # central\n    收款: IN  # money in\n# end\n",
            '  kinds:  # central\n    收款: IN  # money in\n    手续费: "010"\n# end\n',
        ),
        ("  kinds: {收款: IN}  # central\n", '  kinds: {收款: IN, 手续费: "010"}  # central\n'),
        ("  kinds: {}\n", '  kinds: {手续费: "010"}\n'),
        ("  kinds:\n", '  kinds: {手续费: "010"}\n'),
        ("  kinds:\n    a: b", '  kinds:\n    a: b\n    手续费: "010"'),
    ],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_adding_a_mapping_disturbs_nothing_else(load, table, after, newline):
    config = load(f"{BASE}mappings:\n{table}".replace("\n", newline))
    change_mapping(config, "kinds", {"手续费": "010"})
    assert config.path.read_bytes().decode() == f"{BASE}mappings:\n{after}".replace("\n", newline)


@pytest.mark.parametrize("table", ["{010: a, 10: b}", "\n    010: a  # first\n    10: b"])
def test_any_text_can_be_mapped_changed_and_taken_out(load, table):
    texts = [
        "null",
        "~",
        "1.10",
        "no",
        "<<",
        "a: b",
        "a, b",
        "#",
        " x ",
        "'",
        '"',
        "\\",
        "{{ x }}",
        "a\nb",
        "\x1b",
        "\x85",
    ]
    texts += ["- a", "*a", "[", "收款：", "😀", "\u2028", "\ufeffa", "2026-05-11", "?", "a?b", "=", "\t"]
    config = load(f"{BASE}mappings:\n  kinds: {table}\n")
    change_mapping(config, "kinds", {"010": None, "10": "c"} | {text: text for text in texts}, replace=True)
    config = read_config(config.path)
    assert config.mappings["kinds"] == {"10": "c"} | {text: text for text in texts}
    change_mapping(config, "kinds", dict.fromkeys(texts), replace=True)
    assert read_config(config.path).mappings["kinds"] == {"10": "c"}


def test_a_change_that_an_alias_would_spread_is_refused(load):
    text = f"{BASE}mappings:\n  kinds: &both {{a: b}}\n  others: *both\n"
    config = load(text)
    with pytest.raises(UsageError, match="by hand"):
        change_mapping(config, "kinds", {"c": "d"})
    assert config.path.read_text() == text


def test_a_mapping_file_as_excel_saves_it(load, tmp_path):
    (tmp_path / "kinds.csv").write_bytes("类型对照;\r\n收款;010\r\n;\r\n付款;020".encode("gb18030"))
    text = BASE + "mappings: {kinds: kinds.csv}\n"
    change_mapping(load(text), "kinds", {"a;b": "030"})
    assert load(text).mappings["kinds"] == {"收款": "010", "付款": "020", "a;b": "030"}
    with pytest.raises(UsageError, match="already mapped to 010"):
        change_mapping(load(text), "kinds", {"收款": "011"})
