# Only readelf's own files are instrumented. Of bfd, it needs no more than the headers.
configure() {
	mkdir -p "objects/$1"
	(cd "objects/$1" && "../../$1/configure" --quiet --disable-nls --disable-shared --disable-dependency-tracking \
		--disable-libctf --with-system-zlib --without-zstd --without-debuginfod --without-msgpack CFLAGS=-O0)
}
for part in libiberty libsframe bfd binutils; do configure $part; done
make -s -C objects/libiberty
make -s -C objects/libsframe libsframe.la
make -s -C objects/bfd bfd.h bfdver.h
instrument -DHAVE_CONFIG_H -DLOCALEDIR='""' -Iobjects/binutils -Iobjects/bfd -Ibinutils -Ibfd -Iinclude \
	binutils/readelf.c binutils/dwarf.c binutils/elfcomm.c binutils/demanguse.c binutils/unwind-ia64.c binutils/version.c \
	objects/libsframe/.libs/libsframe.a objects/libiberty/libiberty.a -lz
