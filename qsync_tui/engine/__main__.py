"""The engine that a client starts: `python -m qsync_tui.engine CONFIG LOCK_FD SOCKET_FD`."""

import gc
import os
import sys


def main() -> None:
    if os.fork():  # the parent exits at once, which detaches the engine from the client
        os._exit(0)
    gc.disable()  # the imports make no garbage, and looking for it is a tenth of the start
    try:
        import socket
        from pathlib import Path

        from qsync_tui.engine.place import Place
        from qsync_tui.engine.process import run_engine

        run_engine(Place(Path(sys.argv[1])), int(sys.argv[2]), socket.socket(fileno=int(sys.argv[3])), serving=False)
    finally:
        os._exit(0)  # its clients have been told of any error, and a notifier that hangs must not keep the lock


main()
