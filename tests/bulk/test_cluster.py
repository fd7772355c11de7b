"""`tag --ray` on a real cluster of this machine."""

import ipaddress
import json
import os
import subprocess
import sys
import time

import psutil
import pyarrow
import pyarrow.parquet
import pytest

from ..dbpedia.servers import Scripted, serving
from ..util import TEXT, invoke


def is_loopback(address):
    return ipaddress.ip_address(address.removeprefix("::ffff:")).is_loopback


@pytest.mark.full
def test_a_cluster_that_loses_a_worker_writes_what_one_process_does(saved, tmp_path):
    (folder := tmp_path / "in").mkdir()
    rows = [{"id": i, "text": f"{TEXT} {i}"} for i in range(6000)]
    for i in range(0, 5000, 2500):
        lines = [*map(json.dumps, rows[i : i + 2500]), "broken"]
        (folder / f"{i}.jsonl").write_text("\n".join(lines))
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows[5000:]), folder / "last.parquet")
    alone = invoke("tag", folder, "--model", saved)
    assert [json.loads(line)["id"] for line in alone.stdout.splitlines()] == [*range(6000)]

    asked = []

    class Proxy(Scripted):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(404)

        do_POST = do_CONNECT = do_GET

    output, log = tmp_path / "out.jsonl", tmp_path / "log"
    command = [sys.executable, "-m", "spacy", "container", "tag", folder, "--model", saved]
    with serving(Proxy) as proxy, output.open("w") as stdout, log.open("w") as stderr:
        proxies = {"http_proxy": proxy.url, "https_proxy": proxy.url, "no_proxy": "127.0.0.1"}
        options = {"stdout": stdout, "stderr": stderr, "env": {**os.environ, **proxies}}
        driver = subprocess.Popen([*command, "--ray", "local"], **options)
        try:
            deadline = time.monotonic() + 120
            while not output.stat().st_size and driver.poll() is None:
                assert time.monotonic() < deadline, log.read_text()
                time.sleep(0.02)
            assert driver.poll() is None, log.read_text()
            family = psutil.Process(driver.pid).children(recursive=True)
            next(x for x in family if "ray::MapWorker" in " ".join(x.cmdline())).kill()
            assert output.read_text().count("\n") < 5000
            pids = {driver.pid, *(x.pid for x in family)}
            sockets = [x for x in psutil.net_connections("tcp") if x.pid in pids]
            assert driver.wait(240) == 1
        finally:
            driver.kill()
    assert output.read_text() == alone.stdout
    assert log.read_text().count("line 2501: invalid JSON") == 2
    assert sockets and all(is_loopback(x.laddr.ip) for x in sockets)
    assert asked == []
