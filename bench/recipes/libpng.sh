cp scripts/pnglibconf.h.prebuilt pnglibconf.h
instrument -I. png.c pngerror.c pngget.c pngmem.c pngread.c pngrio.c pngrtran.c pngrutil.c \
	pngset.c pngtrans.c pngwio.c pngwrite.c pngwtran.c pngwutil.c -lz -lm
