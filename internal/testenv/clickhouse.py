"""ClickHouse's HTTP interface, as far as Weir uses it, before chdb, which cannot listen.

Usage: clickhouse.py PORT FOLDER. Each request runs in a session that has the URL's
settings. For tests only: it listens on loopback and checks no password. The user "reader"
has the profile readonly = 2, and the statement DISCONNECT closes all other connections.
"""
import contextlib
import itertools
import select
import socket
import sys
import threading
import uuid
import weakref
from collections import defaultdict
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

from chdb import _chdb

PORT, FOLDER = int(sys.argv[1]), sys.argv[2]
# The cluster "twice" has this node as both of its shards, since a server reads its own port's shard without a connection.
SHARD = f"<shard><replica><host>127.0.0.1</host><port>{PORT}</port></replica></shard>"
CONFIG = Path(FOLDER + ".xml")
CONFIG.write_text(f"<clickhouse><tcp_port>{PORT}</tcp_port><remote_servers><twice>{SHARD * 2}</twice></remote_servers></clickhouse>")
FOLDER += f"?config-file={CONFIG}"
KEEPER = _chdb.connect(FOLDER)  # the engine stops with its last session
CONNECTIONS = weakref.WeakSet()
IDLE = defaultdict(list)  # sessions, by the statements that set them up
WHOLE_ROWS = 1_000_000


class Session:
    def __init__(self, setup: tuple[str, ...]) -> None:
        self.chdb, self.tag = _chdb.connect(FOLDER), uuid.uuid4().hex
        for sql in (f"SET log_comment = '{self.tag}', max_result_rows = {WHOLE_ROWS}", *setup):
            self.run(sql)

    def run(self, sql: str, form: str = "TSV", params: dict | None = None) -> bytes:
        return checked(self.chdb.query(sql, form, params=params or {})).bytes()

    def stream(self, sql: str, form: str, params: dict) -> Iterator[bytes]:
        stream = checked(self.chdb.send_query(sql, form, params=params))
        try:
            for number in itertools.count():
                block = checked(self.chdb.streaming_fetch_result(stream))
                if block.rows_read() == 0:
                    return
                yield block.bytes().split(b"\n", 2 if number else 0)[-1]  # each comes with the header
        except GeneratorExit:
            self.chdb.streaming_cancel_query(stream)


def checked(result):
    if result.has_error():
        raise RuntimeError(result.error_message())
    return result


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def setup(self) -> None:
        super().setup()
        CONNECTIONS.add(self.connection)

    def do_POST(self) -> None:
        sql = self.rfile.read(int(self.headers["Content-Length"])).decode()
        self.started = False
        try:
            for block in self.disconnect_others() if sql == "DISCONNECT" else self.answer(sql):
                self.chunk(200, block)
            self.chunk(200, b"", last=True)
        except OSError:  # the client has left
            self.close_connection = True
        except Exception as error:
            text = error.object if isinstance(error, UnicodeDecodeError) else str(error).encode()
            # As from a server, an error that follows rows leaves the reply without an end.
            self.close_connection = self.started
            with contextlib.suppress(OSError):
                self.chunk(500, text, last=not self.started)

    def answer(self, sql: str) -> Iterator[bytes]:
        settings = dict(parse_qsl(urlsplit(self.path).query, keep_blank_values=True))
        params = {k[6:]: settings.pop(k) for k in list(settings) if k.startswith("param_")}
        form, database = settings.pop("default_format", "TSV"), settings.pop("database", "default")
        profile = ["SET readonly = 2"] if self.headers["X-ClickHouse-User"] == "reader" else []
        setup = (f"USE `{database}`", *profile, "SET " + ", ".join(f"{k} = '{v}'" for k, v in settings.items()))
        try:
            session = IDLE[setup].pop()
        except IndexError:
            session = Session(setup)
        done = threading.Event()
        if settings.get("cancel_http_readonly_queries_on_client_close") == "1":
            threading.Thread(target=self.cancel_on_close, args=(session.tag, done), daemon=True).start()
        try:
            # chdb's streams end at the first empty block, so only a result too long to hold is streamed.
            body = session.run(sql, form, params)
            done.set()
            IDLE[setup].append(session)
            yield body
        except RuntimeError as error:
            if "TOO_MANY_ROWS_OR_BYTES" not in str(error):
                raise
            yield from Session(("SET max_result_rows = 0", *setup)).stream(sql, form, params)
        finally:
            done.set()

    def cancel_on_close(self, tag: str, done: threading.Event) -> None:
        while not done.wait(0.05):
            if select.select([self.connection], [], [], 0)[0] and not done.is_set():
                Session(()).run(f"KILL QUERY WHERE Settings['log_comment'] = '{tag}' ASYNC")

    def disconnect_others(self) -> list[bytes]:
        for connection in set(CONNECTIONS) - {self.connection}:
            with contextlib.suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
        return []

    def chunk(self, status: int, data: bytes, last: bool = False) -> None:
        if not self.started:
            self.started = True
            self.send_response(status)
            self.send_header("Transfer-Encoding", "chunked")
            self.end_headers()
        self.wfile.write((b"%x\r\n%s\r\n" % (len(data), data) if data else b"") + (b"0\r\n\r\n" if last else b""))

    def log_message(self, *_) -> None:
        pass


ThreadingHTTPServer.request_queue_size = 128
ThreadingHTTPServer(("127.0.0.1", PORT), Handler).serve_forever()
