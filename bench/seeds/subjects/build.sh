#!/bin/sh
# Usage: build.sh NAME SOURCE_PACKAGE OUT
# Fetches Debian's source, and follows NAME.sh in it, to make OUT/plain and OUT/cmplog.
set -eu
recipes=$(cd "$(dirname "$0")" && pwd)
name=$1 source=$2 out=$3
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

# apt gets lists of its own, so the system's stay as they are.
mkdir -p lists/partial parts built
echo 'deb-src [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] http://deb.debian.org/debian bookworm main' >sources.list
own_apt() {
	apt-get -qq -o Dir::Etc::SourceList="$work/sources.list" -o Dir::Etc::SourceParts="$work/parts" \
		-o Dir::State::Lists="$work/lists" -o Dir::Cache="$work" "$@"
}
own_apt update
own_apt source --download-only --only-source "$source"
dpkg-source -x ./*.dsc tree

# A recipe ends by calling this with the compiler's arguments.
instrument() {
	export AFL_QUIET=1
	afl-clang-fast -O2 -g0 -w -o "$work/built/plain" "$@"
	AFL_LLVM_CMPLOG=1 afl-clang-fast -O2 -g0 -w -o "$work/built/cmplog" "$@"
}
cd tree
. "$recipes/$name.sh"
mkdir -p "$out"
cp "$work/built/plain" "$out/plain"
cp "$work/built/cmplog" "$out/partial"
mv "$out/partial" "$out/cmplog" # marks the build as whole
