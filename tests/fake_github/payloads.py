"""The JSON that GitHub gives for each thing: its commonly used fields, and no others."""

import hashlib
import zlib


def number_for(name):
    return zlib.crc32(name.encode())


def user(login):
    kind = "Bot" if login.endswith("[bot]") else "User"
    return {"login": login, "id": number_for(login), "type": kind}


def app(app):
    return {"id": app.id, "slug": app.slug, "name": app.slug, "permissions": app.permissions}


def repository(repo, owner=None):
    """With `owner`, that person's fork of it."""
    name = f"{owner or repo.owner}/{repo.name}"
    return {
        "id": number_for(name) if owner else repo.id,
        "name": repo.name,
        "full_name": name,
        "owner": user(owner) if owner else user(repo.owner) | {"type": "Organization"},
        "private": repo.private,
        "visibility": "private" if repo.private else "public",
        "fork": owner is not None,
        "default_branch": repo.default_branch,
        "html_url": repo.html_url.replace(repo.full_name, name),
    }


def pull_request(pr):
    head_repository = repository(pr.repository, pr.author if pr.fork else None)
    return {
        "id": pr.id,
        "node_id": f"PR_{pr.id}",
        "number": pr.number,
        "html_url": pr.html_url,
        "title": pr.title,
        "body": pr.body,
        "state": pr.state,
        "draft": pr.draft,
        "labels": [{"name": name} for name in pr.labels],
        "merged_at": None,
        "updated_at": pr.updated_at,
        "user": user(pr.author),
        "head": {"ref": pr.branch, "sha": pr.head_sha, "repo": head_repository},
        "base": {"ref": pr.base, "sha": pr.base_sha, "repo": repository(pr.repository)},
    }


def issue(pr):
    return {
        "number": pr.number,
        "state": pr.state,
        "user": user(pr.author),
        "pull_request": {"html_url": pr.html_url},
    }


def changed_file(repo, file):
    shown = repo.shows_patch(file)
    additions, deletions = (file.count(sign) if shown else 0 for sign in "+-")
    return {
        "sha": file.sha,
        "filename": file.path,
        "status": file.status,
        "additions": additions,
        "deletions": deletions,
        "changes": additions + deletions,
        **({"patch": file.patch} if shown else {}),
        **({"previous_filename": file.old_path} if file.status == "renamed" else {}),
    }


def _comment(comment, prefix, html_url):
    return {
        "id": comment.id,
        "node_id": f"{prefix}_{comment.id}",
        "html_url": html_url,
        "body": comment.body,
        "user": user(comment.author),
    }


def issue_comment(pr, comment):
    ours = pr.github.app
    return _comment(comment, "IC", f"{pr.html_url}#issuecomment-{comment.id}") | {
        "created_at": comment.created_at,
        "performed_via_github_app": app(ours) if comment.author == ours.login else None,
    }


def review_comment(pr, thread, comment):
    first = thread.comments[0]
    return _comment(comment, "PRRC", f"{pr.html_url}#discussion_r{comment.id}") | {
        "created_at": comment.created_at,
        "pull_request_review_id": comment.review_id,
        "path": thread.path,
        "side": thread.side,
        "line": thread.line,
        "start_line": thread.start_line,
        "original_line": thread.original_line,
        "original_start_line": thread.original_start_line,
        "commit_id": thread.original_commit if thread.outdated else pr.head_sha,
        "original_commit_id": thread.original_commit,
        **({} if comment is first else {"in_reply_to_id": first.id}),
    }


def review(pr, review):
    return _comment(review, "PRR", f"{pr.html_url}#pullrequestreview-{review.id}") | {
        "state": review.state,
        "commit_id": review.commit_id,
        "submitted_at": review.created_at,
    }


def _pull_requests_at(repo, sha):
    """A fork's pull request is never listed."""
    return [
        {
            "id": pr.id,
            "number": pr.number,
            "head": {"ref": pr.branch, "sha": sha, "repo": {"id": repo.id, "name": repo.name}},
            "base": {
                "ref": pr.base,
                "sha": pr.base_sha,
                "repo": {"id": repo.id, "name": repo.name},
            },
        }
        for pr in repo.pull_requests.values()
        if pr.head_sha == sha and pr.state == "open" and not pr.fork
    ]


def check_suite(repo, sha, owner):
    return {
        "id": number_for(f"{owner.id}{sha}"),
        "head_sha": sha,
        "app": app(owner),
        "pull_requests": _pull_requests_at(repo, sha),
    }


def check_run(repo, check):
    return {
        "id": check.id,
        "name": check.name,
        "head_sha": check.head_sha,
        "external_id": check.external_id,
        "html_url": f"{repo.html_url}/runs/{check.id}",
        "details_url": check.details_url,
        "status": check.status,
        "conclusion": check.conclusion,
        "started_at": check.started_at,
        "completed_at": check.completed_at,
        "output": {
            "title": check.title,
            "summary": check.summary,
            "text": check.text,
            "annotations_count": len(check.annotations),
        },
        "app": app(check.app),
        "check_suite": {"id": check_suite(repo, check.head_sha, check.app)["id"]},
        "pull_requests": _pull_requests_at(repo, check.head_sha),
    }


def workflow(workflow):
    return {"id": workflow.id, "name": workflow.name, "path": workflow.path, "state": "active"}


def workflow_run(run):
    brief = repository(run.repository)
    del brief["default_branch"], brief["visibility"]
    head = run.event["pull_request"]["head"] if run.event_name == "pull_request" else None
    return {
        "id": run.id,
        "name": run.title,
        "display_title": run.title,
        "path": run.workflow.path,
        "workflow_id": run.workflow.id,
        "event": run.event_name,
        "status": run.status,
        "conclusion": run.conclusion,
        "head_branch": head["ref"] if head else run.branch,
        "head_sha": head["sha"] if head else run.head_sha,
        "run_attempt": 1,
        "created_at": run.created_at,
        "url": run.url,
        "html_url": run.html_url,
        "actor": user(run.actor),
        "triggering_actor": user(run.actor),
        "pull_requests": [],
        "repository": brief,
        "head_repository": {key: head["repo"][key] for key in brief} if head else brief,
    }


def artifact(run, artifact):
    api = f"{run.github.url}/repos/{run.repository.full_name}"
    return {
        "id": artifact.id,
        "name": artifact.name,
        "size_in_bytes": len(artifact.content),
        "expired": artifact.expired,
        "digest": f"sha256:{hashlib.sha256(artifact.content).hexdigest()}",
        "archive_download_url": f"{api}/actions/artifacts/{artifact.id}/zip",
        "workflow_run": {"id": run.id, "head_sha": run.head_sha, "head_branch": run.branch},
    }
