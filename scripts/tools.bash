# shellcheck shell=bash
# Puts on PATH the test and lint programs that scripts/setup gets from outside Debian.
TOOLS=${XDG_CACHE_HOME:-$HOME/.cache}/commsperf
export PATH=$PATH:$TOOLS/minio/bin:$TOOLS/python/bin
