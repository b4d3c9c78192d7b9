"""Who may ask for what. This is settled before any of a body is read."""

import hmac
import ipaddress
import re
import socket
from collections.abc import Iterable
from contextlib import suppress
from enum import IntEnum
from functools import lru_cache
from urllib.parse import urlsplit

from starlette.types import ASGIApp, Receive, Scope, Send

from newszoo.errors import InputError
from newszoo.serve.refusal import Refusal
from newszoo.serve.wire import failure, route_path

SHORTEST_TOKEN = 16


class Access(IntEnum):
    NONE, PREDICT, ADMIN = range(3)


_CONSOLE = r"GET /(console/[\w.-]*)?"
_MODEL = r"/models/[^/]+(/versions/[^/]+)?"
# Any other route needs the admin token, so a new one is closed until it is listed here.
_OPEN = {
    Access.PREDICT: re.compile(
        rf"POST (/v1{_MODEL}/predict|/v2{_MODEL}/infer|/v1/(embeddings|events|brief))"
        rf"|GET (/v1/models|/v[12]{_MODEL}|/v2{_MODEL}/ready|/v2|/v1/server|/metrics|/openapi\.json)"
    ),
    Access.NONE: re.compile(rf"{_CONSOLE}|GET /v2/health/(live|ready)"),
}


def needed(scope: Scope) -> Access:
    request = f"{scope['method']} {route_path(scope)}"
    return next((access for access, routes in _OPEN.items() if routes.fullmatch(request)), Access.ADMIN)


def check_tokens(token: str | None, admin_token: str | None, is_local: bool, trains: bool) -> None:
    if not is_local and not (admin_token or (token and not trains)):
        option = "NEWSZOO_ADMIN_TOKEN or --admin-token" if trains else "NEWSZOO_TOKEN or --token"
        raise InputError(f"An address that other machines can reach needs a token. Set {option} to a random text.")
    if trains and token and not admin_token:
        raise InputError("The token that predicts cannot train. Set NEWSZOO_ADMIN_TOKEN or --admin-token too.")
    if token and token == admin_token:
        raise InputError("The two tokens are the same, so whoever predicts could publish. Change one.")
    for each in filter(None, (token, admin_token)):
        if not re.fullmatch("[!-~]+", each):
            raise InputError("A token has a space or a character outside ASCII, which a header cannot carry.")
        if not is_local and len(each) < SHORTEST_TOKEN:
            raise InputError(f"A token is too easy to guess. Use {SHORTEST_TOKEN} random characters or more.")


class Guard:
    """A web page can reach any port through the user's browser, but with no token and under its own site's name."""

    def __init__(
        self, app: ASGIApp, local_only: bool, token: str | None, admin_token: str | None, hosts: Iterable[str]
    ) -> None:
        self.app, self._local_only = app, local_only
        given = ((Access.ADMIN, admin_token), (Access.PREDICT, token))
        self._tokens = [(access, text.encode()) for access, text in given if text]
        self._allowed = {_name_of(host.rpartition("//")[2]) for host in hosts} - {""}
        self._is_own = lru_cache(256)(self._is_own_host)

    def _is_own_host(self, host: str) -> bool:
        name = _name_of(host)
        with suppress(ValueError):
            return ipaddress.ip_address(name).is_loopback or not self._local_only or name in self._allowed
        return name in ("localhost", *self._allowed) or (not self._local_only and name == socket.gethostname().lower())

    def _access(self, authorization: bytes) -> Access:
        if not self._tokens:
            return Access.ADMIN
        scheme, _, given = authorization.partition(b" ")
        matches = [access for access, token in self._tokens if hmac.compare_digest(token, given.strip())]
        return matches[0] if matches and scheme.lower() == b"bearer" else Access.NONE

    def _check(self, scope: Scope) -> None:
        headers = dict(scope["headers"])
        host, origin = headers.get(b"host", b"localhost").decode("latin-1"), headers.get(b"origin")
        scope["access"] = access = self._access(headers.get(b"authorization", b""))
        if not (self._tokens and access) and not self._is_own(host):
            raise Refusal(403, "The Host is none of this server's names. Add it with --allow-host NAME.")
        if origin is not None:
            site = origin.decode("latin-1").partition("//")[2]
            is_foreign = site.lower() != host.lower() and _name_of(site) not in self._allowed
        else:
            # Images and scripts are fetched with no Origin. A link to the console is no request to the API.
            is_foreign = headers.get(b"sec-fetch-site", b"none") not in (b"none", b"same-origin")
            is_foreign = is_foreign and not re.fullmatch(_CONSOLE, f"{scope['method']} {route_path(scope)}")
        if is_foreign:
            raise Refusal(403, "The Origin is another site, whose pages may not call this server.")
        scope["needs"] = needs = needed(scope)
        if access < needs:
            if access == Access.NONE:
                raise Refusal(401, "The token is missing or wrong. Send the header Authorization: Bearer TOKEN.")
            raise Refusal(403, "This token can only predict. Use the admin token.")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self.app
        if scope["type"] == "http":
            try:
                self._check(scope)
            except Refusal as refusal:
                app = failure(scope, refusal)
        await app(scope, receive, send)


def _name_of(host: str) -> str:
    try:
        return urlsplit(f"//{host}").hostname or ""
    except ValueError:
        return ""
