// Decodes a GIF file.
#include <gif_lib.h>
#include <string.h>

#include "main.h"

struct source {
	const unsigned char *data;
	size_t size;
};

static int take(GifFileType *gif, GifByteType *to, int wanted) {
	struct source *source = gif->UserData;
	size_t size = wanted < source->size ? wanted : source->size;
	memcpy(to, source->data, size);
	source->data += size, source->size -= size;
	return size;
}

static int parse(const unsigned char *data, size_t size) {
	struct source source = {data, size};
	GifFileType *gif = DGifOpen(&source, take, NULL);
	if (!gif)
		return 1;
	int failed = DGifSlurp(gif) != GIF_OK;
	DGifCloseFile(gif, NULL);
	return failed;
}
