"""The App, its installation, and who may do what in a repository."""

from datetime import UTC, datetime

from tests.fake_github import payloads
from tests.fake_github.credentials import allows
from tests.fake_github.routing import ApiError, Response, by_id, found, require, route

REPO = "/repos/{owner}/{repo}"
ROLES = {"maintain": "write", "triage": "read"}


@route("apps/get-authenticated", "GET", "/app", "jwt")
def get_app(request):
    return payloads.app(request.github.app) | {"events": request.github.app.events}


@route("apps/create-from-manifest", "POST", "/app-manifests/{code}/conversions", "nothing")
def convert_manifest(request):
    app = request.github.app
    manifest = found(app.manifests.pop(request.parameters["code"], None))
    app.permissions, app.events = manifest["default_permissions"], manifest["default_events"]
    app.webhook_url = manifest["hook_attributes"]["url"]
    credentials = {"pem": app.private_key, "webhook_secret": app.webhook_secret}
    page = {"html_url": f"https://github.example/apps/{app.slug}"}
    return Response(payloads.app(app) | credentials | page, 201)


@route("apps/get-webhook-config-for-app", "GET", "/app/hook/config", "jwt")
def get_webhook(request):
    return {"url": found(request.github.app.webhook_url), "content_type": "json"}


@route("apps/list-webhook-deliveries", "GET", "/app/hook/deliveries", "jwt")
def list_deliveries(request):
    """Newest first, and paged by a cursor."""
    size = min(int(request.query.get("per_page", 30)), 100)
    cursor = int(request.query.get("cursor", 2**63))
    older = sorted((a for a in request.github.attempts if a.id < cursor), key=lambda a: -a.id)
    headers = {}
    if older[size:]:
        following = f"{request.path}?per_page={size}&cursor={older[size - 1].id}"
        headers["Link"] = f'<{request.github.url}{following}>; rel="next"'
    return Response([_attempt(each) for each in older[:size]], headers=headers)


def _attempt(attempt):
    wrong = f"Invalid HTTP Response: {attempt.status}" if attempt.status else "failed to connect"
    return {
        "id": attempt.id,
        "guid": attempt.delivery.id,
        "delivered_at": attempt.delivered_at,
        "redelivery": attempt.redelivery,
        "status": "OK" if 200 <= attempt.status < 300 else wrong,
        "status_code": attempt.status,
        "event": attempt.delivery.event,
        "action": attempt.delivery.payload.get("action"),
    }


@route(
    "apps/redeliver-webhook-delivery", "POST", "/app/hook/deliveries/{delivery_id}/attempts", "jwt"
)
def redeliver(request):
    github = request.github
    github.redeliver(by_id(github.attempts, request.parameters["delivery_id"]).delivery)
    return Response({}, 202)


@route("apps/list-installations", "GET", "/app/installations", "jwt")
def list_installations(request):
    """One for each owner. They share an id, and `installation_details` overrides the rest."""
    github = request.github
    usual = {"id": github.installation_id, "permissions": github.app.permissions}
    return request.page(
        sorted({repository.owner for repository in github.repositories.values()}),
        lambda owner: usual | {"account": payloads.user(owner), **github.installation_details},
    )


@route(
    "apps/list-repos-accessible-to-installation",
    "GET",
    "/installation/repositories",
    "metadata:read",
)
def list_repositories(request):
    repositories = list(request.github.repositories.values())
    return request.page(repositories, payloads.repository, "repositories")


@route("apps/get-repo-installation", "GET", f"{REPO}/installation", "jwt")
def get_installation(request):
    github = request.github
    return {
        "id": request.repository.installation_id,
        "account": payloads.user(request.repository.owner),
        "app_id": github.app.id,
        "app_slug": github.app.slug,
        "permissions": github.app.permissions,
    }


@route(
    "apps/create-installation-access-token",
    "POST",
    "/app/installations/{installation_id}/access_tokens",
    "jwt",
)
def create_token(request):
    github, body = request.github, request.body
    installation = int(request.parameters["installation_id"])
    if installation not in github.installations - github.uninstalled:
        raise ApiError(404, "Not Found")
    for name, level in body.get("permissions", {}).items():
        require(allows(github.app.permissions, f"{name}:{level}"), f"{name} is not granted")
    wanted = body.get("repositories", []) + body.get("repository_ids", [])
    scope = [repo for repo in github.repositories.values() if {repo.name, repo.id} & set(wanted)]
    require(len(scope) == len(wanted), "A repository does not exist or is not accessible")
    token = github.issue_token(github.app, body.get("permissions"), scope or None)
    token.installation = installation
    expires = datetime.fromtimestamp(token.expires, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    answer = {"token": token.secret, "expires_at": expires, "permissions": token.permissions}
    return Response(answer, 201)


@route("repos/get", "GET", REPO, "metadata:read")
def get_repository(request):
    return payloads.repository(request.repository)


@route(
    "repos/get-collaborator-permission-level",
    "GET",
    f"{REPO}/collaborators/{{username}}/permission",
    "metadata:read",
)
def get_permission(request):
    login = request.parameters["username"]
    role = request.repository.permission_of(login)
    return {"permission": ROLES.get(role, role), "role_name": role, "user": payloads.user(login)}
