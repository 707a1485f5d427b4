"""What a user gets from a clone, a wheel or a git URL, with nothing of this environment."""

import json
import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from uv import find_uv_bin

from trialcast.domain.manifest import BUNDLED_FORECASTER, Manifest

ROOT = Path(__file__).parents[2]
PROPOSAL = {"intervention": "aspirin", "comparator": "placebo", "outcome": "pain score"}
PREDICT = ["predict", "--json", *(f"--{name}={text}" for name, text in PROPOSAL.items())]


def run(*command, cwd, status=0, **options):
    env = {k: v for k, v in os.environ.items() if k not in ("PYTHONPATH", "VIRTUAL_ENV")}
    env["PYTHON"] = sys.executable
    done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True, **options)
    assert done.returncode == status, done.stdout + done.stderr
    return done


def packages_in(environment):
    return {path.name for path in environment.glob("lib/*/site-packages/*")}


def assert_is_a_bundled_forecast(output):
    forecast = json.loads(output)
    assert forecast["model_version"] == Manifest.read(BUNDLED_FORECASTER).version
    chances = [forecast[f"p_{result}"] for result in ("lower", "no_difference", "higher")]
    assert sum(chances) == pytest.approx(1, abs=1e-3)


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree as git would commit it, so that an ignored file is missed here too."""
    copy = tmp_path_factory.mktemp("a clone")
    listing = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT)
    for name in listing.stdout.split("\0"):
        if (ROOT / name).is_file():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, copy / name)
    git = ["git", "-c", "user.name=test", "-c", "user.email=", "-c", "commit.gpgsign=false"]
    for step in (["init"], ["add", "."], ["commit", "--no-verify", "-m", "Copy"]):
        run(*git, *step, cwd=copy)
    return copy


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_an_installed_package_forecasts_without_torch(origin, repository, tmp_path):
    uv, environment = find_uv_bin(), tmp_path / "environment"
    package = f"git+{repository.as_uri()}"
    if origin == "wheel":
        run(uv, "build", "--python", sys.executable, "-o", tmp_path, repository, cwd=tmp_path)
        [package] = tmp_path.glob("*.whl")
    run(uv, "venv", "--python", sys.executable, environment, cwd=tmp_path)
    run(uv, "pip", "install", "--python", environment, package, cwd=tmp_path)
    trialcast = environment / "bin" / "trialcast"

    assert_is_a_bundled_forecast(run(trialcast, *PREDICT, cwd=tmp_path).stdout)
    assert "trialcast" in packages_in(environment)
    assert not {"torch", "celery", "localcluster", "tests"} & packages_in(environment)
    # It creates the database, so the migrations were packed.
    assert json.loads(run(trialcast, "status", "--json", cwd=tmp_path).stdout)["articles"] == 0
    assert '".[cluster]"' in run(trialcast, "scheduler", "beat", cwd=tmp_path, status=2).stderr


def test_scripts_run_sets_itself_up_once_and_keeps_the_callers_folder(repository, tmp_path):
    script = repository / "scripts" / "run"
    (tmp_path / "proposals.jsonl").write_text(json.dumps(PROPOSAL))

    first = run(script, "predict", "--json", "--input", "proposals.jsonl", cwd=tmp_path)
    assert_is_a_bundled_forecast(first.stdout)
    assert "Installing" in first.stderr
    assert "trialcast" in {name.partition("-")[0] for name in packages_in(repository / ".venv-run")}
    assert "torch" not in packages_in(repository / ".venv-run")
    assert run(script, "--version", cwd=tmp_path).stderr == ""

    with (repository / "pyproject.toml").open("a") as file:
        file.write("# changed\n")
    assert "Installing" in run(script, "--version", cwd=tmp_path).stderr


def write_wheel(folder, name, version, *requirements):
    with zipfile.ZipFile(folder / f"{name}-{version}-py3-none-any.whl", "w") as wheel:
        about = [f"Name: {name}", f"Version: {version}"]
        about += [f"Requires-Dist: {requirement}" for requirement in requirements]
        info = f"{name}-{version}.dist-info"
        wheel.writestr(f"{info}/METADATA", "\n".join(["Metadata-Version: 2.1", *about]))
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true")
        wheel.writestr(f"{info}/RECORD", "")


@pytest.mark.parametrize("calls", [["base cluster dev"], ["base cluster", "base dev"]])
def test_one_part_of_an_environment_does_not_break_another(calls, tmp_path):
    """The newest client needs a codec that the tool cannot use, so an older client is right."""
    for version in (1, 2):
        write_wheel(tmp_path, "invented_codec", version)
        write_wheel(tmp_path, "invented_client", version, f"invented_codec=={version}")
    write_wheel(tmp_path, "invented_tool", 1, "invented_codec==1")
    shutil.copytree(ROOT / "scripts", tmp_path / "scripts")
    write_wheel(tmp_path, "invented", 1)
    # Built without a download, so that no index is asked for the invented names.
    (tmp_path / "backend.py").write_text(
        "import shutil\ndef build_editable(folder, *_):\n"
        "    shutil.copy(wheel := 'invented-1-py3-none-any.whl', folder)\n    return wheel\n"
    )
    (tmp_path / "pyproject.toml").write_text(
        'build-system = {requires = [], build-backend = "backend", backend-path = ["."]}\n'
        '[project]\nname = "invented"\nversion = "1"\nrequires-python = ">=3.11"\n'
        'optional-dependencies.cluster = ["invented_client"]\n'
        '[dependency-groups]\ndev = ["invented_tool"]\n'
        '[tool.uv]\nno-index = true\nfind-links = ["."]\n'
    )
    for parts in calls:
        script = f'set -eu; . scripts/environment.sh; ensure_environment "$PWD/made" {parts}'
        run("bash", "-c", script, cwd=tmp_path)
    wanted = {f"invented_{name}-1.dist-info" for name in ("client", "codec", "tool")}
    assert wanted <= packages_in(tmp_path / "made")


def test_scripts_run_refuses_a_python_that_is_older_than_the_package_allows(tmp_path):
    shutil.copytree(ROOT / "scripts", tmp_path / "scripts")
    newer = "{}.{}.{}".format(*sys.version_info[:2], sys.version_info.micro + 1)
    project = (ROOT / "pyproject.toml").read_text()
    project = re.sub(r'(?<=requires-python = ">=)[\d.]+', newer, project)
    (tmp_path / "pyproject.toml").write_text(project)
    refused = run(tmp_path / "scripts" / "run", "--version", cwd=tmp_path, status=2)
    assert f"needs Python {newer} or later" in refused.stderr


def test_scripts_pass_over_a_python3_that_is_too_new_and_replace_what_it_left(tmp_path):
    programs, environment = tmp_path / "programs", tmp_path / "environment"
    pretend = "import sys; sys.version_info = (3, 99, 0)"
    too_new = f'#!/bin/sh\n[ "$1" = -c ] && exec {sys.executable} -c "{pretend}; $2"\n'
    too_new += f"touch {tmp_path}/chosen; exit 1\n"
    for file in (programs / "python3", environment / "bin/python", environment / "bin/uv"):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(too_new)
        file.chmod(0o755)
    (programs / f"python3.{sys.version_info.minor}").symlink_to(Path(sys.executable).resolve())
    script = (
        'unset PYTHON; PATH=$1:/usr/bin:/bin; set -euo pipefail; . "$2"; create_environment "$3"'
    )
    library = ROOT / "scripts/environment.sh"
    run("bash", "-c", script, "-", programs, library, environment, cwd=tmp_path)
    assert not (tmp_path / "chosen").exists()
    made = run(environment / "bin/python", "-c", "import sys; print(sys.version_info[1])", cwd=ROOT)
    assert int(made.stdout) <= sys.version_info.minor


@pytest.mark.parametrize(
    ("has_gpu", "has_cpu_build", "tried"),
    [(False, True, ["cpu"]), (False, False, ["cpu", ".[train]"]), (True, True, [".[train]"])],
)
def test_torchs_cpu_build_is_taken_where_there_is_no_gpu(has_gpu, has_cpu_build, tried, tmp_path):
    programs, log = tmp_path / "bin", tmp_path / "tried"
    programs.mkdir()
    succeeds = "true" if has_cpu_build else "[ $last != cpu ]"
    (programs / "uv").write_text(
        f'#!/bin/sh\nfor last; do :; done; echo "$last" >>{log}; {succeeds}'
    )
    (programs / "uv").chmod(0o755)
    if has_gpu:
        (programs / "nvidia-smi").symlink_to("uv")
    script = (
        'unset UV_TORCH_BACKEND; set -euo pipefail; . "$2"; PATH=$1/bin; install_parts "$1" train'
    )
    run("bash", "-c", script, "-", tmp_path, ROOT / "scripts/environment.sh", cwd=tmp_path)
    assert log.read_text().split() == tried
