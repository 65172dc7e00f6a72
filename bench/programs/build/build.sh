#!/bin/sh
# Usage: build.sh NAME SOURCE_TREE OUT
# Makes OUT/gcov, a tree built with --coverage whose program is OUT/gcov/program, and last OUT/NAME, a build for AFL++.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
name=$1 source=$2 out=$3

configure() {
	FORCE_UNSAFE_CONFIGURE=1 ./configure --quiet --disable-option-checking --disable-dependency-tracking --disable-nls \
		--disable-acl --disable-xattr --without-posix-acls --without-selinux CFLAGS=-O0 "$@"
}

# Debian's patches leave some files newer than those that are made from them.
make_with() {
	compiler=$1
	shift
	make -s ACLOCAL=: AUTOCONF=: AUTOHEADER=: AUTOMAKE=: MAKEINFO=: CC="$compiler" CFLAGS=-w "$@"
}

# Usage: gnu_program 'LIBRARY_DIRECTORIES' DIRECTORY [GOAL [LIBRARY_GOAL]]
gnu_program() {
	for library in $1; do make_with "$library_cc" -C "$library"; done
	echo 'sources: $(BUILT_SOURCES)' | make_with "$cc" -C "$2" -f Makefile -f - sources
	[ $# -lt 4 ] || make_with "$library_cc" -C "$2" "$4"
	make_with "$cc" -C "$2" LDFLAGS="$link" "${3:-$name}"
	cp "$2/${3:-$name}" program
}

# Usage: from_files COMPILER_ARGUMENTS, whose paths are relative to ./objects
from_files() {
	mkdir objects
	(cd objects && $cc -w -o program $link "$@")
	cp objects/program program
}

prepare() {
	case $name in
	sed) configure --without-included-regex ;;
	grep)
		sed -i 's/^ *stray_backslash:$/&;/' lib/dfa.c # clang 14 takes no declaration after a label
		configure --without-included-regex
		;;
	make) autoreconf -fi; configure --without-guile ;;
	bc) configure --with-readline ;;
	lua) echo '#define DEB_HOST_MULTIARCH "x86_64-linux-gnu"' >src/lua5.4-deb-multiarch.h ;;
	sqlite3) configure --disable-tcl --enable-fts4 --enable-fts5 --enable-update-limit; make -s sqlite3.c shell.c ;;
	xmllint) configure --without-python --without-icu --with-history ;;
	*) configure ;;
	esac
}

# $cc compiles the files whose lines count, and $library_cc the others.
compile() {
	case $name in
	sed) gnu_program '' . sed/sed lib/libsed.a ;;
	make) gnu_program lib . ;;
	find) gnu_program 'gl lib' find ;;
	tar) gnu_program 'gnu lib' src ;;
	bc)
		# The table of its mathematical library is made by a first bc.
		make_with "$library_cc" -C lib
		make_with "$library_cc" -C bc libmath.h
		rm -f bc/*.o
		gnu_program '' bc
		;;
	lua) from_files -DLUA_COMPAT_5_3 -DLUA_USE_LINUX -DLUA_USE_READLINE $(ls "$PWD"/src/*.c | grep -v luac.c) -lreadline -lm ;;
	sqlite3)
		from_files -I.. $(sed -n '/^export CFLAGS/,/^$/p' debian/rules | grep -o -e '-DSQLITE[^ ]*') \
			$(sed -n 's/^\(OPT_FEATURE_FLAGS\|SHELL_OPT\) *+\?= *\(-D.*\)/\2/p' Makefile) \
			-D_HAVE_SQLITE_CONFIG_H -DHAVE_READLINE -DSQLITE_HAVE_ZLIB ../shell.c ../sqlite3.c -lreadline -lz -lm
		;;
	xmllint)
		files=$(echo 'files: ; @echo $(libxml2_la_OBJECTS)' | make_with "$cc" -f Makefile -f - files | tail -n 1 | sed 's|\([^ ]*\)\.lo|../\1.c|g')
		from_files -I.. -I../include -DHAVE_CONFIG_H -D_REENTRANT ../xmllint.c $files -lreadline -lhistory -llzma -lz -lm
		;;
	*) gnu_program lib src ;;
	esac
}

rm -rf "$out"
mkdir -p "$out"
cp -a "$source" "$out/gcov"
cd "$out/gcov"
prepare
cp -a . ../afl

library_cc=gcc cc='gcc --coverage -fprofile-abs-path' link=
compile

cd ../afl
gcc -O2 -w -c -o ../split.o "$here/split.c"
export AFL_QUIET=1
cc='afl-clang-fast -O1 -g0'
library_cc=$cc link="$out/split.o -Wl,--wrap=main"
compile
mv program "$out/$name"
rm -rf "$out/afl" "$out/split.o"
