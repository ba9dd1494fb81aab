"""A real git repository to write into."""

import subprocess


class Checkout:
    def __init__(self, root):
        self.root = root
        self.git("init", "-q", "-b", "main")

    def git(self, *arguments):
        identity = "-c", "user.name=Test", "-c", "user.email=test@example.invalid"
        done = subprocess.run(
            ["git", *identity, *arguments], cwd=self.root, check=True, capture_output=True
        )
        return done.stdout.decode().strip()

    def commit(self, files, subject="Change"):
        write(self.root, files)
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", subject)
        return self.git("rev-parse", "HEAD")


def write(root, files):
    """None deletes a file."""
    for name, content in files.items():
        file = root / name
        file.parent.mkdir(parents=True, exist_ok=True)
        if content is None:
            file.unlink()
        else:
            file.write_bytes(content if isinstance(content, bytes) else content.encode())
