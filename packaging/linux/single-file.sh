#!/bin/sh
# Skewscope in one file. The first start unpacks it into the user's cache, where it can be deleted.
set -eu
cache="${XDG_CACHE_HOME:-$HOME/.cache}/skewscope-program"
folder="$cache/@BUILD@"

tell() {
    echo "$1" >&2
    if [ ! -t 2 ]; then
        notify-send Skewscope "$1" || xmessage -timeout 30 "$1" || true
    fi >/dev/null 2>&1 &
}

fail() {
    tell "$1"
    exit 1
}

if [ ! -x "$folder/skewscope" ]; then
    libc=$(getconf GNU_LIBC_VERSION 2>/dev/null | cut -d ' ' -f 2)
    [ "$(printf '%s\n' @LIBC@ "$libc" | sort -V | head -n 1)" = @LIBC@ ] ||
        fail "Skewscope needs a newer Linux, with glibc @LIBC@ or later."
    mkdir -p "$cache" && partial=$(mktemp -d "$cache/.unpacking-XXXXXX") ||
        fail "Skewscope cannot write to $cache."
    trap 'rm -rf "$partial"' EXIT
    trap 'exit 1' HUP INT TERM
    tell "Skewscope is unpacking. This happens once, and can take a minute."
    start=$(($(grep -a -n -m 1 '^# The archive follows' "$0" | cut -d : -f 1) + 1))
    tail -n "+$start" "$0" | tar -xz -C "$partial" ||
        fail "Skewscope could not be unpacked. It needs @SIZE@ MB in $cache, and a whole copy of this file."
    # If another start was quicker, its folder serves.
    mv -T "$partial" "$folder" 2>/dev/null || rm -rf "$partial"
fi
exec "$folder/skewscope" "$@"
# The archive follows
