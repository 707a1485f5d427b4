# Sourced by the scripts beside it: keeps a Python environment in step with pyproject.toml.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

# ensure_environment FOLDER PART...  A part is `base`, `dev` or the name of an extra.
ensure_environment() {
  local folder=$1 part wanted complete=true
  shift
  wanted="$root $(<"$root/pyproject.toml")"
  for part in "$@"; do
    [[ -x $folder/bin/python && -f $folder/has-$part && $(<"$folder/has-$part") == "$wanted" ]] ||
      complete=false
  done
  $complete && return
  mkdir -p "$folder"
  # Standard input and output belong to the command that runs next.
  (
    if command -v flock >/dev/null; then flock 9; fi
    create_environment "$folder" || exit
    # With those already there: resolved alone, a part may replace a package that another needs.
    parts=("$@")
    for mark in "$folder"/has-*; do
      part=${mark##*/has-}
      [[ ! -f $mark || " $* " == *" $part "* ]] || parts+=("$part")
    done
    install_parts "$folder" "${parts[@]}" || exit
    for part in "${parts[@]}"; do printf %s "$wanted" >"$folder/has-$part"; done
  ) </dev/null >&2 9>"$folder/setup.lock" || {
    echo "Error: could not set up $folder. To try another Python, delete it and set PYTHON." >&2
    exit 2
  }
}

ensure_full_environment() {
  ensure_environment "$root/.venv" base cluster train dev
}

create_environment() {
  local python least parts=("$1"/has-*)
  # One in which nothing could be installed may have the wrong Python.
  [[ -x $1/bin/python && -x $1/bin/uv && -f ${parts[0]} ]] && return
  least=$(sed -n 's/^requires-python = ">=\(.*\)"/\1/p' "$root/pyproject.toml")
  while read -r _ python; do
    rm -f "$1"/has-* "$1"/bin/python*
    "$python" -m venv "$1" </dev/null &&
      "$1/bin/python" -m pip install --quiet --disable-pip-version-check uv </dev/null && return
  done < <(pythons_from "$least")
  echo "Trialcast needs Python $least or later, with venv. If it is not on PATH, name it in PYTHON."
  return 1
}

# Prints "MINOR PROGRAM" lines, oldest first: wheels for a new Python come months after it.
pythons_from() {
  local python minor
  { echo "${PYTHON:-}" | grep . || compgen -c python | grep -xE 'python(3(\.[0-9]+)?)?'; } |
    while read -r python; do
      minor=$("$python" -c "import sys; v = sys.version_info; print(v[1]); sys.exit(v < (${1//./,}))" \
        </dev/null 2>/dev/null) && echo "$minor $python"
    done | sort -n | uniq
}

install_parts() {
  local folder=$1 part install
  shift
  echo "Installing packages in $folder: $*"
  # Compiled now: where Python may not write bytecode, every start would compile it again.
  install=("$folder/bin/uv" pip install --quiet --compile-bytecode --python "$folder/bin/python")
  for part in "$@"; do
    case $part in
      base) install+=(--editable .) ;;
      dev) install+=(--group dev) ;;
      *) install+=(--editable ".[$part]") ;;
    esac
  done
  cd "$root" || return
  if [[ " $* " == *" train "* && -z ${UV_TORCH_BACKEND:-} ]] && ! command -v nvidia-smi >/dev/null; then
    "${install[@]}" --torch-backend cpu 2>/dev/null && return
    echo "Torch's CPU build cannot be had, so the usual one is installed, which takes 4 GB more"
  fi
  "${install[@]}"
}
