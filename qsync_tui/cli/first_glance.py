"""The config and the language, found before the command line is parsed. The config may be broken."""

import os
import re
import sys
from contextlib import suppress
from pathlib import Path

from qsync_tui.wording.messages import chosen_language, speak

_OPTION = re.compile(r"\0(?:--config[=\0]|-c\0?)([^\0]+)")
_SETTING = re.compile(rb"""(?m)^(?:\xef\xbb\xbf|\xff\xfe|\xfe\xff)?["']?language["']? *: *["']?(\w+)""")


def default_config() -> Path:
    return Path(os.environ.get("QSYNC_CONFIG") or "qsync.yaml")


def likely_config() -> Path:
    named = _OPTION.findall("\0".join(sys.argv))
    return Path(named[-1]) if named else default_config()


def choose_language() -> None:
    setting = None
    with suppress(OSError):
        setting = _SETTING.search(likely_config().read_bytes().replace(b"\0", b""))
    speak(chosen_language(setting and setting[1].decode()))
