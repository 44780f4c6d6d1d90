"""Why an engine ended with no error message. One that can't load its libraries has no way to say so itself."""

import signal
import subprocess
import sys

from qsync_tui.wording.messages import Message
from qsync_tui.wording.sentences.engine_sentences import Running

# On a processor that it doesn't support, Polars warns, and then dies at the first instruction that is lacking.
_UNSUPPORTED = 70
_TRIAL = f"""
import warnings
warnings.filterwarnings("error", category=RuntimeWarning, module="polars")
try:
    import polars
except RuntimeWarning:
    raise SystemExit({_UNSUPPORTED})
import duckdb
"""
_LONGEST = 60  # seconds


def library_fault() -> Message | None:
    """Loads the libraries in a process of its own, and sees how that ends."""
    try:
        trial = subprocess.run(
            [sys.executable, "-P", "-c", _TRIAL], capture_output=True, timeout=_LONGEST, cwd="/", check=False
        )
    except (OSError, subprocess.TimeoutExpired):
        return None
    if trial.returncode in (_UNSUPPORTED, -signal.SIGILL):
        return Running.old_processor()
    if trial.returncode and (lines := trial.stderr.decode(errors="replace").splitlines()):
        return Running.cant_load(lines[-1])
    return None
