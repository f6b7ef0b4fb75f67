"""A client for servers that use OpenAI's chat-completions protocol."""

import ipaddress
import json
import os
import re
import ssl
import threading
import urllib.request
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple, Self
from urllib.parse import unquote

import urllib3
from urllib3.exceptions import (
    HTTPError,
    InvalidHeader,
    LocationParseError,
    NewConnectionError,
    ProxyError,
    SSLError,
)

from mtsig_tui.errors import InputError
from mtsig_tui.messages import Option
from mtsig_tui.records import Record

ATTEMPTS = 6
_TIMEOUT_SECONDS = 300.0
_FIRST_PAUSE_SECONDS = 1.0
_LONGEST_PAUSE_SECONDS = 120.0
_LISTING_SECONDS = 5.0
_MOST_BYTES = 2**22
_LEAST_QUOTE = 4  # A word that has this many consecutive characters of the API key is hidden.
_BUSY = frozenset({408, 429, *range(500, 600)})
_ABOUT_THE_ENTRY = re.compile(
    r"context(?! deadline| cancel)|too long|too large|token limit|content.(?:filter|policy)"
    r"|moderation|flagged",
    re.IGNORECASE,
)
_BAD_GATEWAY = 502
_NO_TUNNEL = re.compile("Tunnel connection failed: 4(?!08|29)")  # A proxy's permanent refusal.
_NO_CREDIT = re.compile(r"insufficient.(?:quota|credit|balance)|credit balance", re.IGNORECASE)


class UnusableError(Exception):
    """One entry could not be scored, for the reason in the message. The others can go on."""


class RejectedError(UnusableError):
    """The server rejected the request, because of its texts or one of its settings."""


class Reply(Record):
    text: str
    model: str  # The server's name for the model.
    is_cut: bool
    prompt_tokens: int
    total_tokens: int


class Address(NamedTuple):
    """A server's URL, split into its base and its query."""

    base: str  # The URL without a final `/chat/completions`.
    query: str = ""  # Azure's `?api-version=…`, which goes with every request.


def checked_url(given: str | None) -> Address:
    """Return the address in `given` or OPENAI_BASE_URL; raise InputError if it is absent or bad.

    No error repeats the URL, as it may hold a password.
    """
    url = (given or os.environ.get("OPENAI_BASE_URL", "")).strip()
    if not url:
        raise InputError(
            "an LLM as the judge needs a server. Give its address with ",
            Option("llm-url"),
            ", such as http://localhost:8080/v1",
        )
    url, query = re.split(r"(?=\?api-version=[\w.-]+$)|$", url, maxsplit=1)
    with suppress(LocationParseError):
        parts = urllib3.util.parse_url(url)
        is_plain = parts.scheme in ("http", "https") and parts.host and parts.port != 0
        if is_plain and not re.search(r"[@?#\s]", url):
            return Address(parts.url.rstrip("/").removesuffix("/chat/completions"), query)
    raise InputError(
        Option("llm-url"),
        " must look like http://localhost:8080/v1; a key belongs in OPENAI_API_KEY",
    )


class Server:
    """A client for one model on a chat server.

    It follows no redirect, so the texts and the API key go only to the address that the user gave.
    """

    def __init__(self, address: Address, model: str, connections: int) -> None:
        self._url, self._query = address
        self._model = model
        self._key = os.environ.get("OPENAI_API_KEY", "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise InputError(
                "OPENAI_API_KEY contains a character that cannot be in an API key, such as a "
                "line break. Set the variable again"
            )
        self._headers = {"Content-Type": "application/json", "User-Agent": "mtsig"}
        if self._key:
            self._headers["Authorization"] = f"Bearer {self._key}"
        if self._key and self._query:  # Azure's deployments expect the key in this header.
            self._headers["api-key"] = self._key
        self._pool = _pool_for(self._url, connections)
        self.stopped = threading.Event()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stopped.set()
        self._pool.clear()

    def only_model(self) -> str:
        """Return the name of the server's model if it lists exactly one, or else "".

        A server with one model may accept any name for it, so the user's name proves nothing.
        """
        with suppress(HTTPError, ValueError, LookupError, TypeError, AttributeError):
            response = self._request("GET", "models", timeout=_LISTING_SECONDS)
            [model] = json.loads(_body(response))["data"]
            return self._as_name(model.get("root") or model["id"])
        return ""

    def ask(self, messages: Sequence[tuple[str, str]], settings: Mapping[str, object]) -> Reply:
        """Send one chat and return the reply. After a temporary failure, wait and try again."""
        chat = [{"role": role, "content": content} for role, content in messages]
        body = json.dumps({"model": self._model, "messages": chat, **settings}).encode()
        for attempt in range(1, ATTEMPTS):
            try:
                return self._ask_once(body)
            except _BusyError as busy:
                pause = busy.retry_after or _FIRST_PAUSE_SECONDS * 2 ** (attempt - 1)
            if self.stopped.wait(min(pause, _LONGEST_PAUSE_SECONDS)):
                raise UnusableError("cancelled")
        try:
            return self._ask_once(body)
        except _BusyError as busy:
            raise self._giving_up(busy) from None

    def _ask_once(self, body: bytes) -> Reply:
        try:
            response = self._request(
                "POST", "chat/completions", body=body, timeout=_TIMEOUT_SECONDS
            )
            data = _body(response)
        except HTTPError as error:
            raise self._unreachable(error) from None
        status = _status_within(data) if response.status == 200 else response.status
        if status == 200:
            return self._reply(data)
        refusal = self._refusal(status, data)
        if isinstance(refusal, _BusyError):
            refusal.has_started = response.status == 200
            with suppress(InvalidHeader):
                refusal.retry_after = urllib3.Retry().get_retry_after(response)
        raise refusal

    def _giving_up(self, busy: "_BusyError") -> Exception:
        """Return the exception to raise after the last attempt has failed."""
        problem = f"still {busy} after {ATTEMPTS} tries"
        if busy.has_started:  # The fault may lie in this entry alone.
            return UnusableError(f"the server {problem}")
        return InputError(
            f"{self._url} {problem}. Finished scores are kept; run this again later, or with a "
            "lower ",
            Option("llm-concurrency"),
        )

    def without_key(self, text: str) -> str:
        """Return the text with "…" for each word that quotes the API key, whole or in part."""
        pieces: set[str] = set()
        if self._key:
            last_start = max(len(self._key) - _LEAST_QUOTE, 0)
            pieces = {self._key[start : start + _LEAST_QUOTE] for start in range(last_start + 1)}
        words = []
        for word in text.split():
            quotes_the_key = any(piece in word for piece in pieces)
            words.append("…" if quotes_the_key else word)
        return " ".join(words)

    def _request(self, method: str, path: str, **options: Any) -> urllib3.BaseHTTPResponse:
        return self._pool.urlopen(
            method,
            f"{self._url}/{path}{self._query}",
            redirect=False,
            retries=False,
            headers=self._headers,
            preload_content=False,
            **options,
        )

    def _refusal(self, status: int, data: bytes) -> Exception:
        """Return the exception to raise for a reply with an error status."""
        server_message = _message_in(data)
        problem = f"answers {status}"
        if server_message and status != 401:
            problem += f" ({self.without_key(server_message)[:200]})"
        if status == 402 or _NO_CREDIT.search(data.decode(errors="replace")):
            return InputError(
                f"{self._url} {problem}: there is no credit left. Finished scores are kept"
            )
        if status in (400, 413, 422):
            return RejectedError(f"the server {problem}")
        if status == 451 or (status in (403, 500) and _ABOUT_THE_ENTRY.search(server_message)):
            return UnusableError(f"the server {problem}")
        if status in _BUSY:
            return _BusyError(problem)
        if status in (401, 403):
            return InputError(f"{self._url} {problem}; it refused the key, so check OPENAI_API_KEY")
        return InputError(
            f"{self._url} {problem}; check that it serves {self._model}, and that ",
            Option("llm-url"),
            " is right",
        )

    def _unreachable(self, error: HTTPError) -> Exception:
        """Return the exception to raise when no complete reply arrived."""
        cause = error.original_error if isinstance(error, ProxyError) else error
        if isinstance(cause, SSLError) and isinstance(cause.args[0], ssl.SSLEOFError):
            return _BusyError("cuts the connection")
        is_turned_away = isinstance(cause, NewConnectionError | SSLError)
        if isinstance(error, ProxyError) and (is_turned_away or _NO_TUNNEL.search(str(cause))):
            # The error's own text may hold the proxy's password.
            return InputError(
                f"{self._url} cannot be reached through your proxy. To connect directly, add its "
                "host to the variable no_proxy"
            )
        if is_turned_away:
            return InputError(
                f"{self._url} cannot be reached ({cause.__cause__ or cause}); start the server, "
                "or mend ",
                Option("llm-url"),
            )
        if isinstance(cause, urllib3.exceptions.TimeoutError):
            return _BusyError("does not answer in time")
        return _BusyError("cuts the connection")

    def _reply(self, data: bytes) -> Reply:
        try:
            reply = json.loads(data)
            choice = _first_choice(reply)
            usage = reply["usage"] if isinstance(reply.get("usage"), dict) else {}
            return Reply(
                self._text_of(choice),
                self._as_name(reply.get("model") or ""),
                choice.get("finish_reason") == "length",
                _count(usage.get("prompt_tokens")),
                _count(usage.get("total_tokens")),
            )
        except (ValueError, LookupError, TypeError, AttributeError):
            raise InputError(
                f"{self._url} does not answer as a chat server does; ",
                Option("llm-url"),
                " usually ends in /v1",
            ) from None

    def _text_of(self, choice: Mapping[str, Any]) -> str:
        message = choice.get("message")
        if not message or choice.get("finish_reason") == "content_filter":
            raise UnusableError("the server's content filter blocked the reply")
        if refusal := message.get("refusal"):
            raise UnusableError(
                f"the judge refused to answer ({self.without_key(str(refusal))[:200]})"
            )
        content = message.get("content") or ""
        if isinstance(content, list):  # The parts that are not of type "text" are reasoning.
            return "".join(part["text"] for part in content if part.get("type") == "text")
        return str(content)

    def _as_name(self, model: object) -> str:
        """Return the model's name in a form that is safe in a signature, with the API key hidden.

        A short key, such as "ollama", is no secret and is not hidden.
        """
        name = str(model).replace("|", "/")[-200:]
        if len(self._key) > 2 * _LEAST_QUOTE:
            return name.replace(self._key, "…")
        return name


def _first_choice(reply: Mapping[str, Any]) -> Mapping[str, Any]:
    """Return the reply's first choice. If a filter left none, return one marked as filtered."""
    if reply.keys().isdisjoint({"choices", "model", "usage"}):
        raise LookupError("choices")
    return next(iter(reply.get("choices") or ()), {"finish_reason": "content_filter"})


def _status_within(data: bytes) -> int:
    """Return the error status in the body of a 200 reply, or 200 if the body reports no error.

    A gateway sends 200 as soon as its model has started, even if the model then fails.
    """
    with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
        reply = json.loads(data)
        choice = (reply.get("choices") or [{}])[0]
        error = reply.get("error") or choice.get("error")
        if error or choice.get("finish_reason") == "error":
            code = str(error.get("code")) if isinstance(error, dict) else ""
            return int(code) if re.fullmatch("[45][0-9][0-9]", code) else _BAD_GATEWAY
    return 200


class _BusyError(Exception):
    """A temporary failure. The message completes "the server …", as in "cuts the connection"."""

    retry_after: float | None = None  # The seconds that the server asks us to wait.
    has_started = False  # The server took the request, and then its model failed.


def _pool_for(url: str, connections: int) -> urllib3.PoolManager:
    """Return a connection pool, through the environment's proxy unless the host is exempt.

    A local server is always exempt.
    """
    parts = urllib3.util.parse_url(url)
    proxy = urllib.request.getproxies().get(parts.scheme or "")
    host = (parts.host or "").strip("[]")
    is_exempt = urllib.request.proxy_bypass(parts.netloc or "") or _is_in_an_exempt_range(host)
    if not proxy or is_exempt or _is_this_machine(host):
        return urllib3.PoolManager(maxsize=connections)
    try:
        via = urllib3.util.parse_url(proxy if "://" in proxy else f"http://{proxy}")
        headers = urllib3.make_headers(proxy_basic_auth=via.auth and unquote(via.auth))
        return urllib3.ProxyManager(via.url, proxy_headers=headers, maxsize=connections)
    except (HTTPError, ValueError):
        raise InputError(f"{parts.scheme}_proxy must look like http://HOST:PORT") from None


def _is_in_an_exempt_range(host: str) -> bool:
    """Return whether the host is in a `no_proxy` range such as 10.0.0.0/8, which urllib ignores."""
    for entry in re.split(r"[,\s]+", urllib.request.getproxies().get("no", "")):
        with suppress(ValueError):
            if ipaddress.ip_address(host) in ipaddress.ip_network(entry, strict=False):
                return True
    return False


def _is_this_machine(host: str) -> bool:
    with suppress(ValueError):
        address = ipaddress.ip_address(host)
        return address.is_loopback or address.is_unspecified
    return f".{host}".rstrip(".").endswith(".localhost")


def _body(response: urllib3.BaseHTTPResponse) -> bytes:
    data = response.read(_MOST_BYTES)
    response.release_conn()
    return data


def _message_in(data: bytes) -> str:
    """Return the error messages in a JSON body, joined by spaces.

    Servers nest the message in many ways, and a gateway adds its provider's message.
    """

    def texts(value: object) -> list[str]:
        if isinstance(value, list):
            return [text for item in value for text in texts(item)]
        if isinstance(value, dict):
            keys = ("choices", "error", "message", "detail", "msg", "metadata", "raw", "reasons")
            return texts([value.get(key) for key in keys])
        return [value] if isinstance(value, str) else []

    with suppress(ValueError, RecursionError):
        return " ".join(texts(json.loads(data)))
    return ""


def _count(tokens: object) -> int:
    """Return a server's token count, or 0 if it is invalid, such as null, text or Infinity."""
    if isinstance(tokens, int | float) and 0 <= tokens < 2**31:
        return int(tokens)
    return 0
