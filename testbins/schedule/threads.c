// Threads that are in order cost no verdict. Where another schedule exits with 43, there is a gap.
// build: gcc -O0 -pthread; gcc -O2 -static -s -pthread; musl-gcc -O2 -static
// check: reach --to exit:43 -- @ join --sym-stdin 1 => verdict=unreachable
// check: reach --input none --to exit:43 -- @ disjoint => verdict=unreachable
// check: reach --input none --to exit:43 -- @ unread => verdict=unreachable
// check: reach --input none --to exit:43 -- @ last => verdict=unknown 'gap=a race for memory'
// check: reach --input none --to exit:43 -- @ sleep => verdict=unknown 'gap=a race for memory'
// check: reach --input none --to exit:43 -- @ lock => verdict=unknown 'gap=a race for memory'
// check: reach --input none --to exit:43 -- @ trylock => verdict=unknown 'gap=a race for memory'
// check: reach --input none --to exit:43 -- @ tryjoin => verdict=unknown 'gap=another schedule'
// check: reach --input none --to exit:43 -- @ free => verdict=unknown 'gap=a race for memory'
// check: reach --input none --to exit:43 -- @ abandon => verdict=unknown 'gap=has not finished'
// check: reach --input none --to exit:43 -- @ descriptor => verdict=unknown 'gap=a race for a descriptor'
#define _GNU_SOURCE
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static volatile long last, sums[3];
static long *volatile block;

static void *set(void *value) { last = (long)value; return NULL; }
static void *get(void *unused) { return (void *)*block; }
static void *quit(void *unused) { exit(43); }
static void *duplicate(void *unused) { return (void *)(long)dup(0); }

static void *set_locked(void *value) {
	pthread_mutex_lock(&lock);
	set(value);
	pthread_mutex_unlock(&lock);
	return NULL;
}

static void *sum(void *index) {
	for (int size = 1; size < 300000; size *= 5) {
		char *volatile bytes = malloc(size);
		bytes[0] = 1;
		bytes = realloc(bytes, 2 * size);
		sums[(long)index] += bytes[0];
		free(bytes);
		usleep(10);
	}
	return NULL;
}

static pthread_t start(void *(*run)(void *), long argument) {
	pthread_t thread;
	pthread_create(&thread, NULL, run, (void *)argument);
	return thread;
}

static long join(pthread_t thread) {
	void *result;
	pthread_join(thread, &result);
	return (long)result;
}

static long both(void *(*run)(void *), long first, long second) {
	pthread_t one = start(run, first), other = start(run, second);
	long result = join(one);
	join(other);
	return result;
}

int main(int argc, char **argv) {
	const char *way = argv[1];
	if (!strcmp(way, "join")) {
		char byte = 0;
		if (read(0, &byte, 1) == 1 && byte == 'a') join(start(set, 43));
		join(start(set, byte & 7));
		return last;
	} else if (!strcmp(way, "disjoint")) {
		pthread_t third = start(sum, 2);
		both(sum, 0, 1);
		join(third);
		return sums[0] + sums[1] + sums[2];
	} else if (!strcmp(way, "unread")) {
		return both(set, 43, 42);
	} else if (!strcmp(way, "last") || !strcmp(way, "lock")) {
		both(way[1] == 'a' ? set : set_locked, 43, 42);
		return last;
	} else if (!strcmp(way, "sleep")) {
		pthread_t thread = start(set, 1);
		usleep(1000);
		long seen = last;
		join(thread);
		return seen ? 0 : 43;
	} else if (!strcmp(way, "trylock")) {
		pthread_t thread = start(set_locked, 0);
		if (pthread_mutex_trylock(&lock) != 0) return 43;
		pthread_mutex_unlock(&lock);
		return join(thread);
	} else if (!strcmp(way, "tryjoin")) {
		pthread_t thread = start(set, 1);
		usleep(1000);
		return pthread_tryjoin_np(thread, NULL) ? 43 : 0;
	} else if (!strcmp(way, "free")) {
		block = calloc(1, 8);
		pthread_t thread = start(get, 0);
		usleep(1000);
		free(block);
		return join(thread) ? 43 : 0;
	} else if (!strcmp(way, "abandon")) {
		start(quit, 0);
	} else if (!strcmp(way, "descriptor")) {
		return 39 + both(duplicate, 0, 0);
	}
	return 0;
}
