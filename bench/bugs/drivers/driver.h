// What the drivers share. With PLAIN, there is a main function that reads standard input.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static inline char *string_of(const uint8_t *data, size_t size) {
	char *text = malloc(size + 1);
	memcpy(text, data, size);
	text[size] = 0;
	return text;
}

#ifdef PLAIN
int main(void) {
	static uint8_t data[1 << 16];
	return LLVMFuzzerTestOneInput(data, fread(data, 1, sizeof data, stdin));
}
#endif
