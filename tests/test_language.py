import re
from pathlib import Path
from string import Formatter

import qsync_tui
from qsync_tui.api import kinds
from qsync_tui.api.kinds import Cause, Kind, Likeness
from qsync_tui.display.advice import next_step
from qsync_tui.wording.messages import all_sentences, sentence_of, word

PACKAGE = Path(qsync_tui.__file__).parent
CHINESE = re.compile(r"[\u4e00-\u9fff]")
# Values, code, options and the names of commands and formats read the same in every language.
NOT_WORDS = re.compile(r"\{[^}]*\}|`[^`]*`|qsync( [a-z-]+)?|--[a-z-]+|\b[A-Z]{2,}\b|\w+[._]\w+")


def slots(pattern):
    return {name for _, name, _, _ in Formatter().parse(pattern) if name}


def test_every_sentence_is_translated_with_its_values():
    sentences = all_sentences().values()
    worded = [each for each in sentences if re.search(r"[A-Za-z]{3}", NOT_WORDS.sub("", each.en))]
    assert [each.code for each in worded if not CHINESE.search(each.zh)] == []
    assert [each.code for each in sentences if slots(each.en) != slots(each.zh)] == []


def test_every_kind_cause_and_status_has_a_word():
    shown = (
        kinds.Kind,
        kinds.Cause,
        kinds.Verdict,
        kinds.Status,
        kinds.RunStatus,
        kinds.AlertKind,
        kinds.Event,
        kinds.Action,
    )
    assert [name for names in shown for name in names if word(name).code not in all_sentences()] == []


def test_every_sentence_is_used():
    code = " ".join(path.read_text("utf-8") for kind in ("py", "html") for path in PACKAGE.rglob(f"*.{kind}"))
    used = set(re.findall(r"\.(\w*[A-Za-z0-9])", code))
    named = (name for name in all_sentences() if not name.startswith(("Word.", "Help.")))
    assert [name for name in named if name.partition(".")[2] not in used] == []


def test_each_likeness_has_its_sentence():
    assert [each for each in Likeness if not sentence_of(each.value)] == []


def test_each_cause_has_a_next_step():
    assert all(str(next_step(Kind.MISMATCH, cause)) for cause in Cause)
