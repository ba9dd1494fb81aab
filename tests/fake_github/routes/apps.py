"""The App, its installation, and who may do what in a repository."""

from datetime import UTC, datetime

from tests.fake_github import payloads
from tests.fake_github.credentials import allows
from tests.fake_github.routing import ApiError, Response, found, require, route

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
        "id": github.installation_id,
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
    if request.parameters["installation_id"] != str(github.installation_id):
        raise ApiError(404, "Not Found")
    for name, level in body.get("permissions", {}).items():
        require(allows(github.app.permissions, f"{name}:{level}"), f"{name} is not granted")
    wanted = body.get("repositories", []) + body.get("repository_ids", [])
    scope = [repo for repo in github.repositories.values() if {repo.name, repo.id} & set(wanted)]
    require(len(scope) == len(wanted), "A repository does not exist or is not accessible")
    token = github.issue_token(github.app, body.get("permissions"), scope or None)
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
