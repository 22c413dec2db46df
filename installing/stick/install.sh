#!/bin/sh
set -e
stick="$(cd "$(dirname "$0")" && pwd)"
python=python3.11
if [ -e "$stick/python.tar" ]; then
    unpacked="$(mktemp -d "$HOME/.numbooth-XXXXXX")"
    trap 'rm -rf "$unpacked"' EXIT
    tar -xf "$stick/python.tar" -C "$unpacked"
    python="$unpacked/bin/python3.11"
elif ! command -v "$python" >/dev/null; then
    echo "Python 3.11 was not found. README.txt says how to install it." >&2
    exit 1
fi
"$python" -I "$stick/install.py"
