#include <stdio.h>

void unlock(void) { puts("open"); }

int main(int argc, char **argv) {
	const char *key = argv[1];
	if (key[0] == 'g' && key[1] == key[0] + 8 && key[2] * 3 == 99)
		unlock();
	return key[0] == 'x' && key[0] % 2;
}
