"""Carries cookies along one request's redirects, which is how some publishers let a visitor in."""

from typing import TYPE_CHECKING, Any

from urllib3 import HTTPHeaderDict, HTTPResponse

if TYPE_CHECKING:
    from http.cookiejar import CookieJar


class Cookies:
    """Loads Python's cookie jar only once there is a cookie, since few requests meet one."""

    def __init__(self) -> None:
        self._jar: CookieJar | None = None

    def keep(self, url: str, headers: HTTPHeaderDict) -> None:
        if "set-cookie" in headers:
            from http.cookiejar import CookieJar

            self._jar = self._jar or CookieJar()
            self._jar.extract_cookies(HTTPResponse(headers=headers), _request(url))  # type: ignore[arg-type]

    def header_for(self, url: str) -> str:
        if not self._jar:
            return ""
        self._jar.add_cookie_header(request := _request(url))
        return str(request.get_header("Cookie", ""))


def _request(url: str) -> Any:
    from urllib.request import Request

    return Request(url)
