"""What the set-up page asks, and what is wrong or doubtful about an answer."""

import ipaddress
import re
from collections.abc import Mapping
from urllib.parse import urlsplit

from pydantic import BaseModel

from waveport.server.settings import OWNER_PATTERN

_ADDRESS = re.compile(
    r"https?://(?:[\w-]+(?:\.[\w-]+)*\.?|\[[0-9a-f:.]+\])(?::([0-9]{1,5}))?(?:/[\w.~-]+)*", re.ASCII
)
_SITE = re.compile(r"[^/]*//[^/]*")


class Answers(BaseModel):
    address: str = ""
    organization: str = ""
    public: bool = False

    @staticmethod
    def from_form(form: Mapping[str, str]) -> "Answers":
        typed = form.get("address", "").strip().rstrip("/").removesuffix("/webhook")
        return Answers(
            address=_SITE.sub(lambda site: site[0].lower(), typed, count=1),
            organization=form.get("organization", "").strip().removeprefix("@"),
            public="public" in form,
        )

    @property
    def problems(self) -> dict[str, str]:
        """By field."""
        problems = {}
        if not is_address(self.address):
            problems["address"] = "The address should be like https://waveport.example.com."
        if self.organization and not re.fullmatch(OWNER_PATTERN, self.organization):
            problems["organization"] = (
                "The organization should be its name as in a repository's address, such as acme."
            )
        return problems

    def warning(self, *, own_github: bool) -> str:
        """About a well-formed address. An Enterprise Server may well reach a private network."""
        host = urlsplit(self.address).hostname or ""
        try:
            number = ipaddress.ip_address(host)
            is_local, is_private = number.is_loopback or number.is_unspecified, not number.is_global
        except ValueError:
            is_local = f".{host}".rstrip(".").endswith(".localhost")
            is_private = "." not in host or host.endswith((".local", ".internal", ".lan"))
        if is_local or (is_private and not own_github):
            return (
                f"GitHub cannot reach {host}, so no pull request would be reviewed. Give a public"
                " address, or a tunnel's. You can also change it later, in the App's settings."
            )
        if self.address.startswith("http:"):
            return "Without https, what GitHub sends about your pull requests travels unencrypted."
        return ""


def is_address(text: str) -> bool:
    match = _ADDRESS.fullmatch(text)
    if match is None or not 0 < int(match[1] or 1) < 2**16:
        return False
    try:
        return bool(urlsplit(text).hostname)
    except ValueError:  # brackets around no IPv6 address
        return False
