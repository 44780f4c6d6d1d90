"""The engine that a client starts: `python -m qsync_tui.engine CONFIG LOCK_FD READY_FD`."""

import gc
import json
import os
import sys
from pathlib import Path


def main() -> None:
    if os.fork():  # the client reaps this parent at once, and the engine is nobody's child
        os._exit(0)
    gc.disable()  # the imports make no garbage, and looking for it is a tenth of the start
    for unused in ("httpx._main", "soupsieve"):  # slow to load: httpx's command line, and Beautiful Soup's selectors
        sys.modules[unused] = None  # type: ignore[assignment]
    from qsync_tui.engine.place import Place
    from qsync_tui.engine.process import run_engine
    from qsync_tui.errors import QsyncError

    def tell(error: dict[str, object] | None = None) -> None:
        with os.fdopen(int(sys.argv[3]), "w") as pipe:
            pipe.write(json.dumps(error) + "\n")

    try:
        run_engine(Place(Path(sys.argv[1])), serving=False, on_ready=tell)
    except QsyncError as error:
        tell({"message": str(error), "exit_status": error.exit_status})
    os._exit(0)  # a notifier that hangs must not keep the lock


main()
