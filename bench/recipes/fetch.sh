#!/bin/sh
# Usage: fetch.sh SOURCE_PACKAGE TREE
# Makes the directory TREE, whole or not at all, with Debian's source and its patches applied.
set -eu
work=$(mktemp -d "$2.XXXXXX")
trap 'rm -rf "$work"' EXIT
cd "$work"

# apt gets lists of its own, so the system's stay as they are.
mkdir -p lists/partial parts
echo 'deb-src [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] http://deb.debian.org/debian bookworm main' >sources.list
own_apt() {
	apt-get -qq -o Dir::Etc::SourceList="$work/sources.list" -o Dir::Etc::SourceParts="$work/parts" \
		-o Dir::State::Lists="$work/lists" -o Dir::Cache="$work" "$@"
}
own_apt update
own_apt source --download-only --only-source "$1"
dpkg-source -x ./*.dsc tree
mv tree "$2"
