"""Carries out the Dockerfile's steps in a folder, since there may be no engine to build it.

Each stage is a folder that stands for `/`. A conda Python stands for the base image's.
"""

import os
import re
import shlex
import shutil
from dataclasses import dataclass, field, replace
from pathlib import Path
from string import Template

from localcluster import tools
from tests.support.deployment import ROOT, output_of

# What a build needs in order to reach this machine's package index.
_INSTALLER_VARIABLES = re.compile(r"(?i)home|(pip|uv|ssl)_.*|.*_(proxy|ca_bundle)")


@dataclass
class Stage:
    env: dict[str, str]
    files: Path | None = None
    workdir: str = "/"
    user: str = "0:0"
    entrypoint: list[str] = field(default_factory=list)


class Image:
    """A stage is built at `root`, since a virtual environment cannot move, then put aside."""

    def __init__(self, folder: Path, target: str):
        self._folder, self.root = folder, folder / "root"
        text = re.sub(r"^#.*\n|\\\n", "", (ROOT / "deploy/Dockerfile").read_text(), flags=re.M)
        self._steps, self._built = {}, {}
        for block in re.split(r"^FROM ", text, flags=re.M)[1:]:
            head, *lines = filter(None, block.splitlines())
            parent, _, name = head.split()
            self._steps[name] = parent, [line.split(" ", 1) for line in lines]
        self.stage = self._build(target)
        self.stage.files.rename(self.root)

    def inside(self, text):
        return re.sub(r"(?<![\w.])/(?=opt/|var/)", f"{self.root}/", text)

    def launch(self, process, arguments, env):
        """As the image's user, if we may switch to it, and with none of our own variables."""
        user, group = map(int, self.stage.user.split(":"))
        as_user = {"user": user, "group": group, "extra_groups": []} if os.geteuid() == 0 else {}
        variables = [f"{name}={value}" for name, value in (self.stage.env | env).items()]
        command = ["env", "-i", *variables, *self.stage.entrypoint, *arguments]
        process.launch(command, cwd=self.inside(self.stage.workdir), **as_user)

    def _build(self, name):
        if name not in self._steps:
            assert name.startswith("python:3.11-"), "localcluster/tools.py has another Python"
            return Stage({"PATH": f"{tools.programs()}:/usr/bin:/bin"})
        if name not in self._built:
            parent, steps = self._steps[name]
            for other in re.findall(r"--from=([\w-]+)", str(steps)):
                self._build(other)
            stage = replace(self._build(parent))
            self.root.mkdir()
            if stage.files:
                # Hard links keep the owners of files, and cp those of folders.
                output_of("cp", "-al", f"{stage.files}/.", self.root)
            for instruction, argument in steps:
                self._carry_out(stage, instruction, argument)
            stage.files = self.root.rename(self._folder / name)
            self._built[name] = stage
        return self._built[name]

    def _carry_out(self, stage, instruction, argument):
        match instruction:
            case "ENV":
                pairs = Template(self.inside(argument)).substitute(stage.env).split()
                stage.env = stage.env | dict(pair.split("=", 1) for pair in pairs)
            case "WORKDIR":
                stage.workdir = argument
                Path(self.inside(argument)).mkdir(parents=True, exist_ok=True)
            case "RUN":
                own = {k: v for k, v in os.environ.items() if _INSTALLER_VARIABLES.fullmatch(k)}
                where = self.root / stage.workdir.lstrip("/")
                output_of("sh", "-c", self.inside(argument), env=own | stage.env, cwd=where)
            case "COPY":
                self._copy(stage, argument.split())
            case "USER":
                stage.user = argument
            case "ENTRYPOINT":
                stage.entrypoint = shlex.split(argument.strip("[]").replace(",", " "))
            case _:
                assert instruction == "CMD", f"{instruction} is not carried out here"

    def _copy(self, stage, words):
        options = dict(word[2:].split("=") for word in words if word.startswith("--"))
        *sources, target = words[len(options) :]
        target = self.root / (Path(stage.workdir) / target).relative_to("/")
        target.mkdir(parents=True, exist_ok=True)
        if "from" in options:
            [source] = sources
            output_of("cp", "-al", f"{self._built[options['from']].files}{source}/.", target)
        else:
            allowed = re.findall(r"^!(.*)", (ROOT / ".dockerignore").read_text(), re.M)
            assert {*sources} <= {".", *allowed}, ".dockerignore keeps it out"
            for name in allowed if sources == ["."] else sources:
                if (ROOT / name).is_dir():
                    ignore = shutil.ignore_patterns("__pycache__")
                    shutil.copytree(ROOT / name, target / name, ignore=ignore)
                else:
                    shutil.copy(ROOT / name, target / name)
        if "chown" in options and os.geteuid() == 0:
            output_of("chown", "-R", options["chown"], target)
