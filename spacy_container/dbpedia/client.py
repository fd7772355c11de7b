"""Send queries to a SPARQL endpoint politely, and give up quickly while it is down."""

import json
import os
import time
from importlib.metadata import version
from typing import Any, NamedTuple
from urllib.parse import urljoin, urlsplit

import requests
import urllib3

RETRIED_STATUSES = {408, 429, 500, 502, 503, 504}
FIRST_PAUSE = 0.25
# A longer Retry-After is sat out as an outage, so that documents keep flowing.
MAX_PAUSE = 10.0
OUTAGE_PAUSE = 60.0
MAX_REDIRECTS = 3
MAX_REPLY_BYTES = 100_000_000


class Reply(NamedTuple):
    """Rows of variables' values. `cut` at the row limit, or `timed_out`, means there are more."""

    rows: list[dict[str, str]]
    cut: bool
    timed_out: bool


class _Failure(Exception):
    """`retry_after` is None where trying again cannot help."""

    def __init__(self, cause: str, retry_after: float | None = None) -> None:
        super().__init__(cause)
        self.retry_after = retry_after


class Client:
    """Raises `ConnectionError` on any failure, and then again at once until a pause has passed."""

    def __init__(self, url: str, timeout: float, retries: int, rate: float) -> None:
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname:
            raise ValueError(f"endpoint must be an http or https URL, not {url!r}.")
        if timeout <= 0 or retries < 0 or rate <= 0:
            raise ValueError(
                "The endpoint needs timeout > 0, retries >= 0 and requests_per_second > 0, but "
                f"got {timeout}, {retries} and {rate}."
            )
        self.url = url
        self.timeout = timeout
        self.retries = retries
        self.rate = rate
        self._next_request = 0.0
        # The error that began the present outage, and when to try again.
        self._outage: ConnectionError | None = None
        self._resume = 0.0
        self._session: tuple[int, requests.Session] | None = None

    def select(self, query: str) -> Reply:
        if time.monotonic() < self._resume:
            raise ConnectionError(str(self._outage)) from self._outage
        attempt = 0
        while True:
            try:
                return self._send(query)
            except _Failure as failure:
                cause, wait = str(failure), failure.retry_after
            if wait is None or wait > MAX_PAUSE or attempt == self.retries:
                raise self.give_up(cause, wait or 0.0)
            time.sleep(max(wait, min(MAX_PAUSE, FIRST_PAUSE * 2**attempt)))
            attempt += 1

    def give_up(self, cause: str, retry_after: float = 0.0) -> ConnectionError:
        """Pause, and return the error to raise. The first of an outage is the others' cause."""
        error = ConnectionError(f"The endpoint at {urlsplit(self.url).hostname} failed: {cause}.")
        error.__cause__, self._outage = self._outage, self._outage or error
        self._resume = time.monotonic() + max(OUTAGE_PAUSE, retry_after)
        return error

    def mark_working(self) -> None:
        """End an outage, once a whole answer has come."""
        self._outage = None

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_session": None, "_next_request": 0.0, "_resume": 0.0}

    def _send(self, query: str) -> Reply:
        url = self.url
        for _ in range(MAX_REDIRECTS + 1):
            response, body = self._post(url, query)
            if not response.is_redirect:
                return self._read(response, body)
            target = urljoin(url, response.headers["Location"])
            if not _is_same_service(url, target):
                raise _Failure(f"it redirects to {target}; to use that, set it as `endpoint`")
            url = target
        raise _Failure("it redirects in a loop")

    def _post(self, url: str, query: str) -> tuple[requests.Response, bytearray]:
        time.sleep(max(0.0, self._next_request - time.monotonic()))
        self._next_request = time.monotonic() + 1 / self.rate
        deadline, body = time.monotonic() + self.timeout, bytearray()
        try:
            with self._own_session().post(
                url, {"query": query}, timeout=self.timeout, allow_redirects=False, stream=True
            ) as response:
                # `timeout` alone would let a reply trickle in for ever.
                while chunk := response.raw.read1(1 << 16, decode_content=True):
                    body += chunk
                    if time.monotonic() > deadline:
                        raise requests.Timeout
                    if len(body) > MAX_REPLY_BYTES:
                        raise _Failure("its reply is too large")
        except (requests.Timeout, urllib3.exceptions.TimeoutError):
            # Not retried: a server that is this slow needs no more work, and documents are waiting.
            raise _Failure(f"no reply within {self.timeout:g} s") from None
        except (requests.RequestException, urllib3.exceptions.HTTPError) as error:
            raise _Failure(f"the connection failed ({type(error).__name__})", 0.0) from None
        return response, body

    def _read(self, response: requests.Response, body: bytearray) -> Reply:
        status = response.status_code
        if status in RETRIED_STATUSES:
            raise _Failure(f"status {status}", _retry_after(response))
        if status not in (200, 206):
            raise _Failure(f"status {status}")
        try:
            bindings = json.loads(body)["results"]["bindings"]
            rows = [{name: str(term["value"]) for name, term in x.items()} for x in bindings]
        except (ValueError, LookupError, TypeError, AttributeError):
            raise _Failure("its reply is not SPARQL results in JSON", 0.0) from None
        cut = "X-SPARQL-MaxRows" in response.headers
        return Reply(rows, cut, "X-SQL-State" in response.headers or (status == 206 and not cut))

    def _own_session(self) -> requests.Session:
        """A forked worker must not write to its parent's sockets."""
        if self._session is None or self._session[0] != os.getpid():
            self._session = os.getpid(), requests.Session()
            self._session[1].headers.update(
                {
                    "Accept": "application/sparql-results+json",
                    "User-Agent": f"spacy_container/{version('spacy_container')} (entity linker)",
                }
            )
        return self._session[1]


def _retry_after(response: requests.Response) -> float:
    try:
        return urllib3.Retry().parse_retry_after(response.headers.get("Retry-After", "0"))
    except urllib3.exceptions.InvalidHeader:
        return 0.0


def _is_same_service(url: str, target: str) -> bool:
    """Users' names go only to the host that they named, and never from https to http."""
    old, new = urlsplit(url), urlsplit(target)
    return old.netloc == new.netloc and new.scheme in (old.scheme, "https")
