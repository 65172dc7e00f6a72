#!/bin/sh
# dist.sh BUILD OUT packs BUILD/binexec as a tarball and a Debian package, with their checksums.
# The same binary and sources give the same bytes.
set -eu
umask 022
export LC_ALL=C
build=$1 out=$2

version=$("$build/binexec" --version | cut -d ' ' -f 3)
maintainer=${MAINTAINER:-The binexec project <>}
# git archive gives every file the time of the commit.
: "${SOURCE_DATE_EPOCH:=$([ -e .git ] && git log -1 --format=%ct 2>/dev/null || stat -c %Y go.mod)}"
export SOURCE_DATE_EPOCH

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir "$work/out"

tarball() {
	name=binexec-$version-linux-amd64
	packaging/install.sh "$build" "$work/$name"
	tar -C "$work" --sort=name --owner=0 --group=0 --numeric-owner --mtime="@$SOURCE_DATE_EPOCH" --format=ustar \
		--use-compress-program='gzip -n' -cf "$work/out/$name.tar.gz" "$name"
}

debian_package() {
	root=$work/debian
	share=$root/usr/share
	packaging/install.sh "$build" "$root/usr"
	mv "$share/zsh/site-functions" "$share/zsh/vendor-completions"
	install -m 644 packaging/debian/copyright "$share/doc/binexec"
	install -D -m 644 packaging/debian/lintian-overrides "$share/lintian/overrides/binexec"
	install -D -m 644 packaging/debian/apparmor "$share/binexec/apparmor/binexec"
	printf 'binexec (%s) unstable; urgency=medium\n\n  * Build of %s.\n\n -- %s  %s\n' \
		"$version" "$("$build/binexec" --version)" "$maintainer" "$(date -uR -d "@$SOURCE_DATE_EPOCH")" >"$share/doc/binexec/changelog"
	gzip -9n "$share"/man/man1/* "$share/doc/binexec/changelog"

	mkdir "$root/DEBIAN"
	install -m 755 packaging/debian/postinst packaging/debian/postrm "$root/DEBIAN"
	install -m 644 packaging/debian/triggers "$root/DEBIAN"
	(cd "$root" && find usr -type f | sort | xargs md5sum >DEBIAN/md5sums)
	kibibytes=$(find "$root/usr" -type f -printf '%s\n' | awk '{ sum += int(($1 + 1023) / 1024) } END { print sum }')
	{
		cat packaging/debian/control
		printf 'Version: %s\nMaintainer: %s\nInstalled-Size: %s\n' "$version" "$maintainer" "$kibibytes"
	} >"$root/DEBIAN/control"
	find "$root" -exec touch -d "@$SOURCE_DATE_EPOCH" {} +
	dpkg-deb --root-owner-group -Zgzip -z6 --build "$root" "$work/out" >/dev/null
}

if ldd "$build/binexec" 2>/dev/null | grep -q '=>'; then
	echo "$build/binexec needs shared libraries; build it with CGO_ENABLED=0" >&2
	exit 1
fi
tarball
if command -v dpkg-deb >/dev/null; then
	debian_package
else
	echo 'dpkg-deb is not installed, so there is no Debian package.' >&2
fi
(cd "$work/out" && sha256sum binexec* >SHA256SUMS)
mkdir -p "$out"
mv "$work"/out/* "$out"
cat "$out/SHA256SUMS"
