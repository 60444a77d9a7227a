"""The cookies of one attempt. Each goes back only to the origin that set it, whatever domain it names."""

import httpx

from inspector.servers.secrets import Masker, in_text, masked

_MOST_COOKIES = 100


class Cookies:
    def __init__(self, masker: Masker) -> None:
        self._masker = masker
        self._jars: dict[tuple[str, bytes, int | None], httpx.Cookies] = {}
        self._known: set[str] = set()

    def clear(self) -> None:
        self._jars.clear()

    def add_to(self, request: httpx.Request) -> None:
        """They join those of the user's own `Cookie` header, and replace any of the same name."""
        if not (jar := self._jars.get(_origin(request.url))):
            return
        own = request.headers.pop("Cookie", "")
        jar.set_cookie_header(request)
        returned = _pairs(request.headers.get("Cookie", ""))
        names = {pair.partition("=")[0] for pair in returned}
        pairs = [pair for pair in _pairs(own) if pair.partition("=")[0] not in names] + returned
        if pairs:
            request.headers["Cookie"] = "; ".join(pairs)

    def take_from(self, request: httpx.Request, response: httpx.Response) -> None:
        if "set-cookie" not in response.headers:
            return
        jar = self._jars.setdefault(_origin(request.url), httpx.Cookies())
        if len(jar) >= _MOST_COOKIES:
            return
        response.request = request
        jar.extract_cookies(response)
        for name, value in ((cookie.name, cookie.value or "") for cookie in jar.jar):
            if value not in self._known and len(self._known) < _MOST_COOKIES:
                self._known.add(value)
                self._masker.add(f"{name}={value}", in_items=False)  # The value alone may be too short.
                # One such as `region=eu-west-1` may well be in an innocent description.
                self._masker.add(value, in_items=in_text(value, masked) != value)


def _origin(url: httpx.URL) -> tuple[str, bytes, int | None]:
    return url.scheme, url.raw_host, url.port


def _pairs(header: str) -> list[str]:
    return [pair.strip() for pair in header.split(";") if pair.strip()]
