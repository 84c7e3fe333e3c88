#!/usr/bin/env bash
# Usage: install-python.sh VENV build|test|wheel|lint
# Creates the virtual environment, and installs what it lacks for the job.
set -euo pipefail

venv=${1:?usage: install-python.sh VENV build|test|wheel|lint}
job=${2:?usage: install-python.sh VENV build|test|wheel|lint}
python=$venv/bin/python

if ! "$python" -c 'import pip' &>/dev/null; then
  echo "Creating a virtual environment in $venv"
  "${PYTHON:-python3}" -m venv "$venv"
fi

# The pip of Ubuntu 22.04 cannot pass settings to a build, so it is renewed too.
if ! "$python" -c 'import packaging, tomli, uv' &>/dev/null; then
  echo "Installing into $venv: packaging tomli uv"
  "$python" -m pip install --quiet "pip>=23.1" packaging tomli uv
fi

unmet=$("$python" "$(dirname "$0")/unmet_requirements.py" "$job")
[[ $unmet ]] || exit 0

# uv is several times faster than pip on PyTorch, but does not read pip's choice of a mirror.
index=${PIP_INDEX_URL:-$("$python" -m pip config get global.index-url 2>/dev/null || true)}
if [[ $index ]]; then export UV_DEFAULT_INDEX=${UV_DEFAULT_INDEX:-$index}; fi

echo "Installing into $venv: ${unmet//$'\n'/ }"
"$python" -m uv pip install --python "$python" --requirements - <<<"$unmet"
