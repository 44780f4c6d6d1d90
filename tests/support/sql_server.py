"""A stand-in for SQL Server, with as much of its protocol (TDS 7.4) as pymssql needs to log in and read a row."""

import struct
import threading
from socketserver import StreamRequestHandler, ThreadingTCPServer

_BATCH, _REPLY, _LOGIN, _PRELOGIN = 0x01, 0x04, 0x10, 0x12
_LATIN_COLLATION = bytes.fromhex("0904d00034")


def _token(kind, body):
    return struct.pack("<BH", kind, len(body)) + body


def _done(status=0):
    return struct.pack("<BHHQ", 0xFD, status, 0, 0)


def _name(text):
    return bytes([len(text)]) + text.encode("utf-16-le")


def _result(name, kind, value):
    return struct.pack("<BHIH", 0x81, 1, 0, 0) + kind + _name(name) + b"\xd1" + value + _done()


_VERSION_AND_NO_TLS = struct.pack(">BHHBHHB6sB", 0, 11, 6, 1, 17, 1, 0xFF, b"\x0f", 2)
_WELCOME = _token(0xE3, b"\x07\x05" + _LATIN_COLLATION + b"\x00")
_WELCOME += _token(0xAD, b"\x01" + bytes.fromhex("74000004") + _name("") + bytes.fromhex("0f000000")) + _done()
_WRONG_PASSWORD = _token(0xAA, struct.pack("<IBBH", 18456, 1, 14, 2) + "no".encode("utf-16-le") + bytes(6)) + _done(2)


class SqlServer(ThreadingTCPServer):
    """Its one row has `id char(6)`. A statement that names `busy` waits until `release` is set."""

    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Session)
        self.url = f"mssql://reader:secret@127.0.0.1:{self.server_address[1]}/books"
        self.statements, self.logins, self.refuses_logins, self.count = [], 0, False, 1
        self.release = threading.Event()
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def answer(self, kind, body):
        if kind == _PRELOGIN:
            return _VERSION_AND_NO_TLS
        if kind == _LOGIN:
            self.logins += 1
            return _WRONG_PASSWORD if self.refuses_logins else _WELCOME
        if kind != _BATCH:
            return _done(0x20)  # acknowledges a cancellation
        statement = body[int.from_bytes(body[:4], "little") :].decode("utf-16-le")
        self.statements.append(statement)
        if "busy" in statement:
            self.release.wait()
        if statement.startswith("select count(*)"):
            return _result("", b"\x38", struct.pack("<i", self.count))
        if statement.startswith("select"):
            return _result("id", b"\xaf\x06\x00" + _LATIN_COLLATION, b"\x06\x00V-7   ")
        return _done()


class _Session(StreamRequestHandler):
    def handle(self):
        while header := self.rfile.read(8):
            kind, _, size = struct.unpack(">BBH", header[:4])
            reply = self.server.answer(kind, self.rfile.read(size - 8))
            self.wfile.write(struct.pack(">BBH4x", _REPLY, 1, len(reply) + 8) + reply)
