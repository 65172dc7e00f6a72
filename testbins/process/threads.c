// Each thread checks one byte, while another spins.
// build: gcc -O0 -pthread; gcc -O2 -static -pthread; musl-gcc -O2 -static
// check: reach --to exit:7 -- @ --sym-stdin 4 => verdict=reached stdin=yarn
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

static char text[4];
static atomic_int done, right;

static void *check(void *index) {
	long i = (long)index;
	if (text[i] + i == "ybtq"[i]) right++;
	done++;
	return NULL;
}

int main(void) {
	pthread_t thread;
	if (read(0, text, 4) != 4) return 1;
	for (long i = 0; i < 4; i++) pthread_create(&thread, NULL, check, (void *)i);
	while (done < 4) {}
	return right == 4 ? 7 : 0;
}
