// build: gcc -O0; gcc -O2
// check: reach --to win -- @ --sym-stdin 204 => verdict=reached
// check: cover -- @ --sym-stdin 204 => verdict=exhausted
#include <stdint.h>
#include <string.h>
#include <unistd.h>

__attribute__((noinline)) void win(void) { write(1, "won", 3); }

int main(void) {
	struct {
		unsigned char data[200];
		uint32_t sum;
	} file;
	if (read(0, &file, sizeof file) != sizeof file) return 1;
	uint32_t sum = 2166136261u;
	for (size_t i = 0; i < sizeof file.data; i++) sum = (sum ^ file.data[i]) * 16777619u;
	if (sum != file.sum) return 2;
	if (memcmp(file.data + 8, "open sesame", 11)) return 3;
	if (file.data[20] + file.data[21] * 3 != 700) return 4;
	win();
	return 0;
}
