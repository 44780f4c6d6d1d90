"""The engine that a client starts: `python -m qsync_tui.engine CONFIG`. See `launch.py`."""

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

        _, handed, _, _ = socket.recv_fds(socket.socket(fileno=os.dup(0)), 2, 2)
        if handed:
            lock, listener = handed
            run_engine(Place(Path(sys.argv[1])), lock, socket.socket(fileno=listener), serving=False)
    finally:
        os._exit(0)  # its clients have been told of any error, and a notifier that hangs must not keep the lock


main()
