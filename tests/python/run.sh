#!/usr/bin/env bash
# Runs pytest in the environment that tools/test makes, or else in the active one. Status 77 means skipped.
root=$(cd "$(dirname "$0")/../.." && pwd)
PATH=$root/.cache/test-venv/bin:$PATH
if ! python3 -c 'import importlib.util as u, sys; sys.exit(not all(map(u.find_spec, ["pathfold", "pytest"])))'; then
  echo "Skipped: run tools/test, or pip install -e 'tools/python[test]'"
  exit 77
fi
exec python3 -m pytest -q -ra -p no:cacheprovider "$@"
