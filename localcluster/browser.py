"""The browser that the page's tests drive. `python -m localcluster.browser` installs it."""

import os
import shutil
import sys

from localcluster.install import run
from trialcast.errors import TrialcastError


def chromium() -> str:
    """The program on PATH. Under root, Debian's package is installed if there is none."""
    if not shutil.which("chromium") and os.geteuid() == 0 and shutil.which("apt-get"):
        print("Installing Chromium with apt", file=sys.stderr)
        run(["apt-get", "-q", "update"])
        run(
            ["apt-get", "-qy", "install", "--no-install-recommends", "chromium"],
            {"DEBIAN_FRONTEND": "noninteractive"},
        )
    if not (program := shutil.which("chromium")):
        raise TrialcastError(
            "the web page's tests need `chromium` on PATH. On Debian: sudo apt-get install chromium"
        )
    return program


if __name__ == "__main__":
    try:
        chromium()
    except TrialcastError as error:
        sys.exit(f"Error: {error}")
