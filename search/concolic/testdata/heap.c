// Each error shows only if the input's first byte is large, and then takes no new edge.
#define _GNU_SOURCE
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// Grows blocks in small steps, for longer than a screened heap lasts.
static int is_sound(void) {
	char *line = NULL;
	for (size_t size = 1; size < 10000; size += 1 + size / 4) {
		line = realloc(line, size + 1);
		memset(line + size / 2, 'a', size - size / 2);
		line[size] = 0;
		char *zeros = calloc(size, 3), *page = valloc(8), *copy = strdup(line);
		if (strlen(copy) != size || zeros[3 * size - 1] || (size_t)page % 4096 || malloc_usable_size(copy) <= size)
			return 0;
		free(zeros), free(page), free(copy);
		free(malloc(1 << 19));
	}
	return !realloc(line, (size_t)-1) && !calloc((size_t)1 << 40, (size_t)1 << 40) && !realloc(line, 0);
}

int main(int argc, char **argv) {
	char *blocks[] = {malloc(24), malloc(24)}, copy[64];
	unsigned char first = 0;
	read(0, &first, 1);
	int large = first >> 7;
	switch (argv[1][0]) {
	case 'o':
		blocks[0][23 + large] = 1;
		break;
	case 'u':
		copy[0] = blocks[0][-large];
		break;
	case 'm':
		memcpy(copy, blocks[0], 24 + large);
		break;
	case 'r':
		blocks[0] = realloc(blocks[0], 10);
		copy[0] = blocks[0][9 + large];
		break;
	case 'f':
		free(blocks[1]);
		copy[0] = *blocks[large];
		break;
	case 'd':
		free(blocks[1]);
		free(blocks[large]);
		break;
	case 's':
		if (!is_sound())
			abort();
		return 42;
	}
	return 0;
}
