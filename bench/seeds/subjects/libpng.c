// Decodes a PNG file to 8-bit colour. Checksums are checked, as they are by default.
#include <png.h>
#include <stdio.h>

// A larger image would only cost time.
enum { max_side = 1024 };

static void fail(png_structp png, png_const_charp message) { png_longjmp(png, 1); }
static void ignore(png_structp png, png_const_charp message) {}

int main(int argc, char **argv) {
	FILE *file = argc == 2 ? fopen(argv[1], "rb") : NULL;
	png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, NULL, fail, ignore);
	png_infop info = png_create_info_struct(png);
	if (!file || !info)
		return 2;
	if (setjmp(png_jmpbuf(png)))
		return 1;
	png_init_io(png, file);
	png_set_user_limits(png, max_side, max_side);
	png_read_png(png, info, PNG_TRANSFORM_EXPAND | PNG_TRANSFORM_SCALE_16 | PNG_TRANSFORM_GRAY_TO_RGB, NULL);
	return 0;
}
