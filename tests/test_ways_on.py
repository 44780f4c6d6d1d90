"""Every doubt and every hold shows a command that settles it, and that command exists."""

import re

import pytest
from typer.main import get_command

from qsync_tui.cli.root_command import app
from qsync_tui.wording.messages import Question, all_sentences

# These end in a sentence of `Way`.
WITH_A_WAY = {"Doubts.gap", "Hold.target_gap"}
STANDING_IN_THE_WAY = [
    sentence
    for code, sentence in all_sentences().items()
    if code.startswith(("Doubts.", "Hold.", "Way.")) and code not in WITH_A_WAY and not isinstance(sentence, Question)
]


def commands_in(text):
    return [(name, re.findall(r"--[a-z-]+", rest)) for name, rest in re.findall(r"qsync ([a-z-]+)([^.。]*)", text)]


@pytest.mark.parametrize("sentence", STANDING_IN_THE_WAY, ids=lambda sentence: sentence.code)
def test_a_doubt_or_a_hold_shows_a_real_command(sentence):
    shown = commands_in(sentence.en)
    assert shown
    assert commands_in(sentence.zh) == shown
    for name, options in shown:
        assert set(options) <= {option for each in get_command(app).commands[name].params for option in each.opts}
