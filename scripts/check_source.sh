#!/bin/sh
# Type-check the source and hold its import rules.
# Neither tool follows the mapping of tasks/, flows/ and deployments/ under evalcore,
# so both run on a folder of links laid out as the installed package is.
set -eu
root=$(cd "$(dirname "$0")/.." && pwd)
package=$root/.check/evalcore
rm -rf "$package"
mkdir -p "$package"
ln -s "$root"/evalcore/* "$root/tasks" "$root/flows" "$root/deployments" "$package"
rm -f "$package/example" "$package/__pycache__"
cd "$root/.check"
status=0
"$root/.venv/bin/mypy" --config-file "$root/pyproject.toml" -p evalcore || status=1
"$root/.venv/bin/lint-imports" --no-logo "$root/pyproject.toml" || status=1
exit $status
