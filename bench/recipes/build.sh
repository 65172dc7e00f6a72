#!/bin/sh
# Usage: build.sh NAME SOURCE_PACKAGE OUT DRIVER VARIANT
# Fetches Debian's source, and follows NAME.sh in it, to make OUT/plain and OUT/VARIANT, which is cmplog or persistent.
# DRIVER is empty for a program that has a main of its own.
set -eu
recipes=$(cd "$(dirname "$0")" && pwd)
name=$1 source=$2 out=$3 driver=$4 variant=$5
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

mkdir built
sh "$recipes/fetch.sh" "$source" "$work/tree"

# A recipe ends by calling this with the compiler's arguments.
instrument() {
	export AFL_QUIET=1
	afl-clang-fast -O2 -g0 -w -o "$work/built/plain" ${driver:+"$driver"} "$@"
	case $variant in
	cmplog) export AFL_LLVM_CMPLOG=1 ;;
	persistent) set -- -DPERSISTENT "$@" ;;
	esac
	afl-clang-fast -O2 -g0 -w -o "$work/built/variant" ${driver:+"$driver"} "$@"
}
cd tree
. "$recipes/$name.sh"
mkdir -p "$out"
cp "$work/built/plain" "$out/plain"
cp "$work/built/variant" "$out/partial"
mv "$out/partial" "$out/$variant" # marks the build as whole
