./configure --quiet --disable-dependency-tracking --disable-shared --disable-doc CFLAGS=-O1
make -s -C lib/gl
instrument -DHAVE_CONFIG_H -include config.h -DASN1_BUILDING -I. -Ilib -Ilib/gl -Ilib/includes \
	lib/coding.c lib/decoding.c lib/element.c lib/errors.c lib/gstr.c lib/parser_aux.c lib/structure.c lib/gl/.libs/libgnu.a
