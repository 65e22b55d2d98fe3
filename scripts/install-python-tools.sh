#!/usr/bin/env bash
# Usage: install-python-tools.sh FOLDER
# Makes FOLDER a virtual environment that holds requirements.txt, unless it already is one.
set -euo pipefail

venv=$1
requirements=$(dirname "$0")/requirements.txt
cmp -s "$requirements" "$venv/requirements.txt" && exit 0

echo "Installing the Python packages of scripts/requirements.txt into $venv"
python3 -m venv "$venv"
"$venv/bin/python" -m pip install --quiet --disable-pip-version-check -r "$requirements"
cp "$requirements" "$venv/requirements.txt"
