"""The set-up page's HTML. It has no script and loads nothing."""

import json
from collections.abc import Mapping
from html import escape
from typing import Any

from waveport.server.setup.manifest import PERMISSIONS, PURPOSES, permission_name

HEADERS = {
    "Cache-Control": "no-store",
    # No form-action: it would also block GitHub's redirect to a single sign-on.
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Referrer-Policy": "strict-origin",  # the token stands in the address
}

_STYLE = """
:root { color-scheme: light dark; font: 16px/1.5 system-ui, sans-serif }
body { max-width: 42rem; margin: 3rem auto; padding: 0 1rem }
h1 { font-size: 1.6rem; margin: 0 0 1rem }
header, small { opacity: .75 }
small, label { display: block }
label { font-weight: 600; margin-top: 1.25rem }
input:not([type=checkbox]) { box-sizing: border-box; width: 100%; padding: .5rem; font: inherit }
button, a.button { display: inline-block; margin-top: 1.5rem; padding: .6rem 1.2rem; border: 0;
  border-radius: 6px; background: #1f6f3f; color: #fff; font: inherit; font-weight: 600;
  text-decoration: none; cursor: pointer }
table { border-collapse: collapse; width: 100% }
th, td { padding: .4rem .75rem .4rem 0; border-top: 1px solid #8886; text-align: left;
  vertical-align: top }
th { white-space: nowrap }
code { overflow-wrap: anywhere }
[role=alert] { padding: .5rem .75rem; border-left: 4px solid #cf222e; background: #cf222e1a }
"""


def questions(token: str, github: str, answers: Mapping[str, str], problem: str = "") -> str:
    alert = f'<p role="alert">{escape(problem)}</p>' if problem else ""
    body = f"""
<p>This registers your own GitHub App on <code>{escape(github)}</code>, and keeps its key on this
server.</p>{alert}
<form method="post" action="setup">
<input type="hidden" name="token" value="{escape(token)}">
<label for="address">This server's public address</label>
<input id="address" name="address" type="url" required placeholder="https://waveport.example.com"
  value="{escape(answers.get("address", ""))}">
<small>GitHub sends its webhooks there, so it must be able to reach it.</small>
<label for="organization">Organization</label>
<input id="organization" name="organization" value="{escape(answers.get("organization", ""))}">
<small>It will own the App. Leave this empty for your personal account.</small>
<label><input type="checkbox" name="public"{" checked" * ("public" in answers)}>
Let other accounts install it</label>
<small>Anyone can then use this server and its language model, unless
<code>WAVEPORT_ALLOWED_OWNERS</code> names who may.</small>
<button>Continue</button>
</form>"""
    return _page("Set up waveport", body, step=1)


def permissions(target: str, manifest: Mapping[str, Any]) -> str:
    rows = "".join(
        f"<tr><th>{permission_name(key)}</th><td>{level}</td><td>{escape(PURPOSES[key])}</td></tr>"
        for key, level in PERMISSIONS.items()
    )
    body = f"""
<table>{rows}</table>
<p>Its webhook will be <code>{escape(manifest["hook_attributes"]["url"])}</code>. GitHub asks you
to name the App, then sends you back here.</p>
<form method="post" action="{escape(target)}">
<input type="hidden" name="manifest" value="{escape(json.dumps(manifest))}">
<button>Register on GitHub</button>
</form>"""
    return _page("What the App asks for", body, step=2)


def registered(slug: str, install_url: str, file: str) -> str:
    body = f"""
<p>Its key is in <code>{escape(file)}</code>, which only the server's user can read. Back that file
up. This page is now closed for good, and the server is starting.</p>
<p>Choose the repositories to review, then run <code>waveport doctor</code> beside the server.</p>
<a class="button" href="{escape(install_url)}">Install the App</a>"""
    return _page(f"{slug} is registered", body, step=3)


def refusal(title: str, advice: str) -> str:
    return _page(title, f'<p role="alert">{escape(advice)}</p>')


def _page(title: str, body: str, step: int = 0) -> str:
    return f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{escape(title)}</title>
<style>{_STYLE}</style>
<header>waveport{f" · step {step} of 3" if step else ""}</header>
<main><h1>{escape(title)}</h1>{body}
</main>
</html>
"""
