instrument -I. dgif_lib.c gifalloc.c gif_err.c gif_hash.c openbsd-reallocarray.c
