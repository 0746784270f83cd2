#!/bin/sh
# Exits 1 if this fault is there, 0 if the program compiles without it, and otherwise 125, as `git bisect run` expects.
# To try another compiler: SUSPECT=path/to/compiler ./repro.sh. REFERENCE names the other side's.
# LIMIT is how many seconds a compile may take.

# A compiler cache could answer for the commit before.
export LC_ALL=C CCACHE_DISABLE=1 SCCACHE_RECACHE=1
command -v timeout >/dev/null || exit 125
here=$(cd "$(dirname "$0")" && pwd) && work=$(mktemp -d) || exit 125
trap 'rm -rf "$work"' EXIT
ulimit -c 0

absolute() { case $1 in /*) printf %s "$1" ;; */*) printf %s "$PWD/$1" ;; *) printf %s "$1" ;; esac; }
# Runs a command for so many seconds at most. The status is 124 if it was stopped.
limited() { timeout -k 2 "$@" </dev/null; }
has_object() { head -c 16 "$work/$1/out.o" | grep -aEq "$magic"; }
