"""The set-up page's HTML. It has no script and loads nothing."""

import json
from collections.abc import Mapping
from html import escape
from typing import Any
from urllib.parse import urlencode

from waveport.server.setup.answers import Answers
from waveport.server.setup.manifest import PERMISSIONS, PURPOSES, permission_name
from waveport.server.setup.progress import Progress, Registered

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
[role=status] { padding: .5rem .75rem; border-left: 4px solid #bf8700; background: #bf87001a }
label + [role=alert], td p { margin: .25rem 0 }
[aria-invalid] { border: 2px solid #cf222e }
h2 { font-size: 1.15rem; margin: 2rem 0 .5rem }
"""


def questions(
    progress: Progress, github: str, answers: Answers, problems: Mapping[str, str]
) -> str:
    def field(name: str, label: str, attributes: str, help_text: str) -> str:
        alert, described_by = "", f"{name}-help"
        if problem := problems.get(name):
            alert = f'<p role="alert" id="{name}-problem">{escape(problem)}</p>'
            described_by = f"{name}-problem {described_by}"
            attributes += ' aria-invalid="true"' + " autofocus" * (name == next(iter(problems)))
        return f"""
<label for="{name}">{label}</label>{alert}
<input id="{name}" name="{name}" value="{escape(getattr(answers, name))}" {attributes}
  aria-describedby="{described_by}">
<small id="{name}-help">{help_text}</small>"""

    address = field(
        "address",
        "This server's public address",
        'inputmode="url" required placeholder="https://waveport.example.com"',
        "GitHub sends its webhooks there, so it must be able to reach it.",
    )
    owner = "It will own the App. Leave this empty for your personal account."
    body = f"""{_under_way(progress)}
<p>This registers your own GitHub App on <code>{escape(github)}</code>, and keeps its key on this
server.</p>
<form action="setup">
<input type="hidden" name="token" value="{escape(progress.token)}">{address}
{field("organization", "Organization", "", owner)}
<label><input type="checkbox" name="public"{" checked" * answers.public}>
Let other accounts install it</label>
<small>Anyone can then use this server and its language model, unless
<code>WAVEPORT_ALLOWED_OWNERS</code> names who may.</small>
<button>Continue</button>
</form>"""
    return _page("Set up waveport", body, step=1)


def permissions(progress: Progress, target: str, manifest: Mapping[str, Any], warning: str) -> str:
    answers, token = progress.answers, {"token": progress.token}
    rows = "".join(
        f"<tr><th>{permission_name(key)}</th><td>{level}</td><td>{escape(PURPOSES[key])}</td></tr>"
        for key, level in PERMISSIONS.items()
    )
    doubt = warning and f'<p role="status">{escape(warning)}</p>'
    by_way_of = f"setup/register?{urlencode(token | {'organization': answers.organization})}"
    body = f"""{_under_way(progress)}
<table>
<tr><th>Webhook</th><td><code>{escape(manifest["hook_attributes"]["url"])}</code>{doubt}</td></tr>
<tr><th>Owner</th><td>{escape(answers.organization) or "Your personal account"}</td></tr>
<tr><th>Who can install it</th><td>{"Any account" if answers.public else "Its owner"}</td></tr>
</table>
<p><a href="setup?{escape(urlencode(token))}">Change these answers</a></p>
<h2>Permissions</h2>
<table>{rows}</table>
<p>GitHub asks you to name the App, then sends you back here.</p>
<form method="post" action="{escape(target)}">
<input type="hidden" name="manifest" value="{escape(json.dumps(manifest))}">
<button formaction="{escape(by_way_of)}">Register on GitHub</button>
</form>"""
    return _page("What the App asks for", body, step=2)


def _under_way(progress: Progress) -> str:
    notice = """
<p role="status">This set-up has been to GitHub before, and no App has come back. If GitHub's page
is open in another tab, finish there. If you left it without creating the App, go on here.</p>"""
    return notice * progress.went_to_github


def registered(app: Registered, file: str) -> str:
    body = f"""
<p>Its key is in <code>{escape(file)}</code>, which only the server's user can read. Back that file
up. The set-up is over, and this page can register no other App.</p>
<p>Choose the repositories to review, then run <code>waveport doctor</code> beside the server.</p>
<a class="button" href="{escape(app.html_url)}/installations/new">Install the App</a>"""
    return _page(f"{app.slug} is registered", body, step=3)


def closed() -> str:
    body = """
<p>Its App is registered, so there is nothing to do on this page. Run <code>waveport doctor</code>
beside the server to see whether the App is installed and working.</p>"""
    return _page("This server is set up", body)


def second_app(slug: str, apps_url: str) -> str:
    body = f"""
<p role="alert">This server already uses the App {escape(slug)}, so it did not take the one that you
have just created.</p>
<p>Delete the new one {_among(apps_url)}, and install {escape(slug)}.</p>"""
    return _page("A second App was created", body)


def locked() -> str:
    advice = "No App is registered yet. Open the link that waveport serve printed when it started."
    return refusal("This page needs its token", advice)


def stranded(apps_url: str) -> str:
    body = f"""
<p role="alert">This return from GitHub belongs to no set-up that this server knows.</p>
<p>If an App was created, delete it {_among(apps_url)}. Then start again from the link that
<code>waveport serve</code> printed.</p>"""
    return _page("No App is registered yet", body)


def code_refused(reason: str, apps_url: str) -> str:
    body = f"""
<p role="alert">{escape(reason)}. Its code works once, within an hour.</p>
<p>If an App was created, delete it {_among(apps_url)}. Then start again from the link that
<code>waveport serve</code> printed.</p>"""
    return _page("GitHub did not hand over the key", body)


def _among(apps_url: str) -> str:
    return f'in <a href="{escape(apps_url)}">the list of Apps on GitHub</a>'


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
