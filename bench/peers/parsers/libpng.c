// Decodes a PNG file of at most 64 KiB of pixels. Checksums are checked.
#include <png.h>

#include "main.h"

static int parse(const unsigned char *data, size_t size) {
	static png_byte pixels[1 << 16];
	png_image image = {.version = PNG_IMAGE_VERSION};
	if (!png_image_begin_read_from_memory(&image, data, size))
		return 1;
	image.format = PNG_FORMAT_RGBA;
	int decoded = image.width <= 128 && image.height <= 128 && png_image_finish_read(&image, NULL, pixels, 0, NULL);
	png_image_free(&image);
	return !decoded;
}
