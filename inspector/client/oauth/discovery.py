"""Finding the authorization server that stands behind an MCP server."""

import re
from collections.abc import Iterable
from typing import NamedTuple
from urllib.parse import urlsplit

from inspector.client.http.web import is_loopback, same_origin
from inspector.client.oauth.steps import Ask, SignInFailed, Steps
from inspector.surface.jsontext import Json, as_array, as_text

_PARAMETER = re.compile(r'(?<![\w-])([\w-]++)\s*+=\s*+(?:"((?:[^"\\]|\\.)*+)"|([^\s,"]*+))')


class Authority(NamedTuple):
    resource: str
    """The MCP server, by the name under which tokens are asked for."""
    resource_scopes: list[str]
    metadata: dict[str, Json]

    @property
    def issuer(self) -> str:
        return self.text("issuer")

    def text(self, key: str) -> str:
        return as_text(self.metadata.get(key))

    def supports(self, key: str) -> list[str]:
        return _strings(self.metadata.get(f"{key}_supported"))


def read_challenge(header: str) -> dict[str, str]:
    """The parameters of a `WWW-Authenticate` header."""
    found = _PARAMETER.findall(header)
    return {name.lower(): re.sub(r"\\(.)", r"\1", quoted) or bare for name, quoted, bare in reversed(found)}


def require_secure(url: str, server_url: str) -> str:
    """Plain HTTP is for a server on this computer. A remote one may not send us to local ports."""
    try:
        parts = urlsplit(url)
        local, server_is_local = (is_loopback(urlsplit(each).hostname or "") for each in (url, server_url))
    except ValueError:
        raise SignInFailed(f"The server names {url}, which is not an address.") from None
    if local and not server_is_local:
        raise SignInFailed(f"A remote server may not send the sign-in to {url}, on this computer.")
    if not (parts.hostname and (parts.scheme == "https" or (parts.scheme == "http" and local))):
        cause = (
            f"Signing in would use {url or 'an empty address'}, which is neither https nor on this computer."
        )
        raise SignInFailed(cause, "The server and its authorization server must use https.")
    return url


def discover(server_url: str, challenge: dict[str, str]) -> Steps[Authority]:
    origin, path = _split(require_secure(server_url, server_url))
    places = [f"{origin}/.well-known/oauth-protected-resource{end}" for end in (path, "")]
    if named := challenge.get("resource_metadata"):
        places.insert(0, require_secure(named, server_url))
    described = yield from _first_document(places, "authorization_servers")
    resource = as_text(described.get("resource")) or origin + path
    if not (same_origin(resource, origin) and f"{path}/".startswith(f"{_split(resource)[1]}/")):
        raise SignInFailed(f"The server's metadata is for {resource}, which is another resource.")
    if issuers := _strings(described.get("authorization_servers")):
        metadata = yield from _metadata_of(require_secure(issuers[0], server_url))
    else:
        metadata = yield from _metadata_as_of_2025_03_26(origin)
    authority = Authority(resource, _strings(described.get("scopes_supported")), metadata)
    for key in ("authorization_endpoint", "token_endpoint"):
        require_secure(authority.text(key), server_url)
    if "S256" not in authority.supports("code_challenge_methods"):
        raise SignInFailed("The authorization server does not say that it supports PKCE with S256.")
    return authority


def _metadata_of(issuer: str) -> Steps[dict[str, Json]]:
    places = _metadata_places(issuer)
    metadata = yield from _first_document(places, "authorization_endpoint")
    if not metadata:
        raise SignInFailed(f"The authorization server has no metadata. Looked at: {', '.join(places)}.")
    # With or without a closing slash, an issuer has its metadata in the same place.
    if (claimed := as_text(metadata.get("issuer"))).removesuffix("/") != issuer.removesuffix("/"):
        raise SignInFailed(f"The metadata of {issuer} names another issuer: {claimed or 'none'}.")
    return metadata


def _metadata_as_of_2025_03_26(origin: str) -> Steps[dict[str, Json]]:
    """In that revision a server is its own authorization server, with default paths."""
    metadata = yield from _first_document(_metadata_places(origin), "authorization_endpoint")
    if metadata and not same_origin(claimed := as_text(metadata.get("issuer")), origin):
        raise SignInFailed(f"The metadata of {origin} names another issuer: {claimed or 'none'}.")
    return metadata or {
        "issuer": origin,
        "authorization_endpoint": f"{origin}/authorize",
        "token_endpoint": f"{origin}/token",
        "registration_endpoint": f"{origin}/register",
        "code_challenge_methods_supported": ["S256"],
    }


def _metadata_places(issuer: str) -> list[str]:
    origin, path = _split(issuer)
    inserted = [
        f"{origin}/.well-known/{name}{path}"
        for name in ("oauth-authorization-server", "openid-configuration")
    ]
    return list(dict.fromkeys([*inserted, f"{origin}{path}/.well-known/openid-configuration"]))


def _first_document(places: Iterable[str], field: str) -> Steps[dict[str, Json]]:
    for place in dict.fromkeys(places):
        answer = yield Ask(place)
        if answer.ok and field in answer.document:
            return answer.document
    return {}


def _split(url: str) -> tuple[str, str]:
    """The origin without any password, and the path without a closing slash."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2].lower()}", parts.path.rstrip("/")


def _strings(value: Json) -> list[str]:
    return [each for each in as_array(value) if isinstance(each, str)]
