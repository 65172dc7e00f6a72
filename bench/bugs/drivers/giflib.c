// Decodes a GIF file. With TO_RGB, gif2rgb writes its first row. With DELAY, its first delay is set, as giftool does it.
#include "driver.h"
#include "gif_lib.h"

#ifdef TO_RGB
#define main gif2rgb_main
#include "gif2rgb.c"
#endif

struct source {
	const uint8_t *data;
	size_t size;
};

static int take(GifFileType *gif, GifByteType *to, int wanted) {
	struct source *source = gif->UserData;
	size_t size = wanted < source->size ? wanted : source->size;
	memcpy(to, source->data, size);
	source->data += size, source->size -= size;
	return size;
}

static void use(GifFileType *gif) {
#ifdef TO_RGB
	SavedImage *first = gif->SavedImages;
	ColorMapObject *colors = first->ImageDesc.ColorMap ? first->ImageDesc.ColorMap : gif->SColorMap;
	if (colors)
		DumpScreen2RGB("/dev/null", 1, colors, &first->RasterBits, first->ImageDesc.Width, 1);
#endif
#ifdef DELAY
	GraphicsControlBlock control;
	DGifSavedExtensionToGCB(gif, 0, &control);
	control.DelayTime = 10;
	EGifGCBToSavedExtension(&control, gif, 0);
#endif
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
	struct source source = {data, size};
	GifFileType *gif = DGifOpen(&source, take, NULL);
	if (!gif)
		return 0;
	if (DGifSlurp(gif) == GIF_OK)
		use(gif);
	DGifCloseFile(gif, NULL);
	return 0;
}
