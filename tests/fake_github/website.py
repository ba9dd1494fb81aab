"""The pages on which a person registers an App from a manifest."""

import json
import re
import secrets
from html import escape
from urllib.parse import parse_qsl, urlencode

from tests.fake_github.routing import Response

NEW_APP = re.compile(r"(/organizations/[\w-]+)?/settings/apps/new")


def accept_manifest(github, manifest, state):
    """Where GitHub sends the browser once the person has agreed."""
    assert manifest["url"] and manifest["hook_attributes"]["url"]
    code = secrets.token_hex(20)
    github.app.manifests[code] = manifest
    return f"{manifest['redirect_url']}?{urlencode({'code': code, 'state': state})}"


def serve_website(request):
    if request.method != "POST" or not NEW_APP.fullmatch(request.path):
        return Response(status=404)
    manifest = json.loads(dict(parse_qsl(request.content.decode()))["manifest"])
    back = accept_manifest(request.github, manifest, request.query["state"])
    page = f"""<title>Create GitHub App</title>
<p id="referrer">{escape(request.headers.get("Referer", ""))}</p>
<a href="{escape(back)}">Create GitHub App</a>"""
    return Response(page.encode(), headers={"Content-Type": "text/html"})
