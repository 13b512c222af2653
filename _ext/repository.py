"""Where the book's repository is, and the addresses that follow from that."""

import os
import re
import subprocess
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

#: Overrules the git remote. Set to nothing, it says that the book has no address.
ADDRESS_VARIABLE = "HELDOUT_REPOSITORY"
#: The branch to which the publishing workflow pushes the stamped notebooks.
COLAB_BRANCH = "colab"


class Repository(NamedTuple):
    """An address that anyone can clone, and the commit that is being published."""

    address: str
    commit: str

    @property
    def github_name(self) -> str | None:
        """``owner/name``, if this is on GitHub. Colab opens notebooks from nowhere else."""
        match = re.fullmatch(r"https://github\.com/([\w.-]+/[\w.-]+)", self.address)
        return match[1] if match else None

    @property
    def pip_source(self) -> str:
        """Pinned, so that a reader's copy of a notebook keeps the package it was written for."""
        return f"git+{self.address}@{self.commit}"

    @property
    def site(self) -> str | None:
        """The root of its GitHub Pages site."""
        if not self.github_name:
            return None
        owner, name = self.github_name.split("/")
        host = f"{owner.lower()}.github.io"
        return f"https://{host}" if name.lower() == host else f"https://{host}/{name}"

    def launch_links(self, notebook: str) -> dict[str, str]:
        """Where to run `notebook`, a path from the repository's root, by the service's name."""
        if not (name := self.github_name):
            return {}
        colab, binder = "https://colab.research.google.com/github", "https://mybinder.org/v2/gh"
        return {
            "Colab": f"{colab}/{name}/blob/{COLAB_BRANCH}/{notebook}",
            "Binder": f"{binder}/{name}/{self.commit}?urlpath=lab/tree/{notebook}",
        }


def find_repository(root: Path) -> Repository | None:
    """From `ADDRESS_VARIABLE`, or else from the remote ``origin`` of the checkout at `root`."""
    setting = os.environ.get(ADDRESS_VARIABLE)
    if setting is None:
        address = _public_address(_git(root, "config", "remote.origin.url"))
    else:
        address = setting if setting.startswith("file:///") else _public_address(setting)
        if setting and not address:
            raise ValueError(
                f"{ADDRESS_VARIABLE} is not a repository's address. Set it to one such as "
                "https://github.com/OWNER/NAME, or to nothing for a book without one."
            )
    return Repository(address, _git(root, "rev-parse", "HEAD") or "HEAD") if address else None


def _public_address(remote: str) -> str | None:
    """`remote` as HTTPS, without any user name or token. A folder on this computer has none."""
    try:
        parts = urlsplit(re.sub(r"^[\w.-]+@([\w.-]+):/?", r"ssh://\1/", remote.strip()))
        port = f":{parts.port}" if parts.port and parts.scheme == "https" else ""
    except ValueError:
        return None
    host, path = parts.hostname or "", parts.path.rstrip("/")
    if parts.scheme not in ("https", "ssh") or "." not in host or not path:
        return None
    if host in ("github.com", "www.github.com", "ssh.github.com"):
        host, path = "github.com", path.removesuffix(".git")
    return f"https://{host}{port}{path}"


def _git(root: Path, *arguments: str) -> str:
    """The command's output, or nothing. A repository that merely surrounds `root` is not asked."""
    command = ["git", f"--git-dir={root / '.git'}", *arguments]
    try:
        return subprocess.check_output(command, text=True, stderr=subprocess.DEVNULL).strip()
    except (OSError, subprocess.CalledProcessError):
        return ""
