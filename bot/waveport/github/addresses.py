"""Where the API and the pages are on github.com, a ghe.com tenant, or Enterprise Server."""

from urllib.parse import urlsplit

_ENTERPRISE_PATH = "/api/v3"


def api_url(web: str) -> str:
    scheme, host, *_ = urlsplit(web)
    if _is_cloud(host):
        return f"{scheme}://api.{host.removeprefix('api.')}"
    return f"{scheme}://{host}{_ENTERPRISE_PATH}"


def web_url(api: str) -> str:
    scheme, host, *_ = urlsplit(api)
    return f"{scheme}://{host.removeprefix('api.') if _is_cloud(host) else host}"


def is_own_server(web: str) -> bool:
    return not _is_cloud(urlsplit(web).netloc)


def _is_cloud(host: str) -> bool:
    return host in ("github.com", "api.github.com") or host.endswith(".ghe.com")
