"""ClickHouse's HTTP interface, as far as Weir uses it, before chdb, which cannot listen.

Usage: clickhouse.py PORT FOLDER. Each request runs in a session of its own, with the
URL's settings and parameters. For tests only: it listens on loopback and checks no
password. The user "reader" has the profile readonly = 2.
"""
import re
import select
import sys
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from chdb import _chdb

PORT, FOLDER = int(sys.argv[1]), sys.argv[2]
KEEPER = _chdb.connect(FOLDER)  # the engine stops with its last connection


def quote(text: str) -> str:
    return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'"


def run(session, sql: str, form: str = "TSV", params: dict | None = None) -> bytes:
    result = session.query(sql, form, params=params or {})
    if result.has_error():
        raise RuntimeError(result.error_message())
    return result.bytes()


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self) -> None:
        sql = self.rfile.read(int(self.headers["Content-Length"])).decode()
        settings = dict(parse_qsl(urlsplit(self.path).query, keep_blank_values=True))
        params = {k[6:]: settings.pop(k) for k in list(settings) if k.startswith("param_")}
        form, database = settings.pop("default_format", "TSV"), settings.pop("database", "default")
        settings["log_comment"] = tag = uuid.uuid4().hex
        done = threading.Event()
        if settings.get("cancel_http_readonly_queries_on_client_close") == "1":
            threading.Thread(target=self.cancel_on_close, args=(tag, done), daemon=True).start()
        session = _chdb.connect(FOLDER)
        try:
            run(session, f"USE `{database}`")
            if self.headers["X-ClickHouse-User"] == "reader":
                run(session, "SET readonly = 2")
            run(session, "SET " + ", ".join(f"{k} = {quote(v)}" for k, v in settings.items()))
            status, body = 200, run(session, sql, form, params)
        except Exception as error:
            text = error.object if isinstance(error, UnicodeDecodeError) else str(error).encode()
            status, body = 500, text
        finally:
            done.set()
            session.close()
        self.send_response(status)
        if code := status != 200 and re.search(rb"Code: (\d+)", body):
            self.send_header("X-ClickHouse-Exception-Code", code[1].decode())
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def cancel_on_close(self, tag: str, done: threading.Event) -> None:
        while not done.wait(0.05):
            if select.select([self.connection], [], [], 0)[0] and not done.is_set():
                session = _chdb.connect(FOLDER)
                run(session, f"KILL QUERY WHERE Settings['log_comment'] = '{tag}' ASYNC")
                session.close()

    def log_message(self, *_) -> None:
        pass


ThreadingHTTPServer.request_queue_size = 128
ThreadingHTTPServer(("127.0.0.1", PORT), Handler).serve_forever()
