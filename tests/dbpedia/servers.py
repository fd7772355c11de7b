"""SPARQL endpoints on loopback: a real Virtuoso, and a small one that fails as it is told."""

import shutil
import socket
import subprocess
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs

from pyoxigraph import QueryResultsFormat, RdfFormat, Store, parse, serialize

from ..util import ROOT
from .util import GRAPH

VIRTUOSO = shutil.which("virtuoso-t", path=ROOT / ".virtuoso/bin") or shutil.which("virtuoso-t")
EMPTY = b'{"head": {"vars": []}, "results": {"bindings": []}}'
VIRTUOSO_INI = """
[Database]
DatabaseFile = virtuoso.db
[TempDatabase]
DatabaseFile = temp.db
[Parameters]
ServerPort = 127.0.0.1:{sql}
DisableUnixSocket = 1
DirsAllowed = .
[HTTPServer]
ServerPort = 127.0.0.1:{http}
[SPARQL]
ResultSetMaxRows = {max_rows}
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@contextmanager
def virtuoso(folder, max_rows):
    """Serve the test graph, and yield the endpoint's URL."""
    sql, http = free_port(), free_port()
    (folder / "virtuoso.ini").write_text(VIRTUOSO_INI.format(sql=sql, http=http, max_rows=max_rows))
    serialize(parse(path=GRAPH), folder / "graph.nt", RdfFormat.N_TRIPLES)
    command = [VIRTUOSO, "+foreground", "+configfile", "virtuoso.ini"]
    with subprocess.Popen(command, cwd=folder, stderr=subprocess.PIPE, text=True) as server:
        try:
            assert any("Server online" in line and str(sql) in line for line in server.stderr)
            load = "DB.DBA.TTLP_MT(file_to_string_output('graph.nt'), '', 'http://dbpedia.org');"
            isql = VIRTUOSO.removesuffix("virtuoso-t") + "isql"
            subprocess.run(
                [isql, f"127.0.0.1:{sql}", "dba", "dba", f"exec={load}"], check=True, timeout=60
            )
            yield f"http://127.0.0.1:{http}/sparql"
        finally:
            server.kill()


@contextmanager
def serving(handler):
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        server.url = f"http://127.0.0.1:{server.server_port}"
        try:
            yield server
        finally:
            server.shutdown()


class Scripted(BaseHTTPRequestHandler):
    """Gives the server's `faults` in turn, as (status, headers, body), and then true answers."""

    store = Store()
    store.load(path=GRAPH)

    def do_POST(self):
        [query] = parse_qs(self.rfile.read(int(self.headers["Content-Length"])).decode())["query"]
        self.server.queries.append(query)
        answer = self.store.query(query).serialize(format=QueryResultsFormat.JSON)
        status, headers, body = next(self.server.faults, (200, {}, answer))
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        with suppress(ConnectionError):
            while body == "trickle":
                self.wfile.write(b" ")
                threading.Event().wait(0.01)
            self.wfile.write(body)

    def log_message(self, *args):
        pass


class Clock:
    """Stands in for the `time` module, so that pauses are noted but take no time."""

    def __init__(self):
        self.pauses = []

    def sleep(self, seconds):
        self.pauses.append(seconds)

    def monotonic(self):
        return time.monotonic() + sum(self.pauses)
