// The first byte of standard input picks a bug, and the rest must provoke it.
#include <assert.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SEPARATE __attribute__((noipa))

unsigned char in[48];
volatile int sink;
int table[16];

SEPARATE int peek(int *p) { return *p; }
SEPARATE void left(void) { sink = peek(in[1] == 'l' ? NULL : table); }
SEPARATE void right(void) { sink = peek(in[1] == 'r' ? NULL : table); }
SEPARATE void divide(void) { sink = 1000 / (in[1] * 3 + in[2] - 700); }
SEPARATE void wild(void) { sink = table[in[1] << 16 | in[2] << 8 | in[3]]; }
SEPARATE void check(void) { assert(in[1] + in[2] != 333); }
SEPARATE size_t length(const char *s) { return strlen(s); }
SEPARATE void measure(void) { sink = length(in[1] == 'm' ? NULL : "text"); }
SEPARATE void *work(void *unused) { right(); return unused; }
SEPARATE void fatal(int number) { abort(); }
SEPARATE int compare(const void *a, const void *b) { left(); return 0; }
SEPARATE void farewell(void) { right(); sink = 0; }
SEPARATE void descend(int step, int n) { volatile char room[2000]; room[0] = 0; if (n) descend(step, n - step); sink = n; }
SEPARATE void ascend(int step, int n) { volatile char room[200000]; room[0] = 0; if (n) ascend(step, n + step); sink = n; }

SEPARATE void nest(unsigned char *p) {
	if (p > in + 8) return;
	if (*p == '(') nest(p + 1);
	else if (*p == '[') nest(p + 2);
	else if (*p == '!') peek(NULL);
	sink = *p;
}

SEPARATE void overflow(void) {
	char *volatile first = malloc(24), *volatile second = malloc(24);
	for (int i = 1; i < sizeof in && in[i] == 'x'; i++) first[i - 1] = in[i];
	free(second);
	sink = 0;
}

SEPARATE void smash(void) {
	volatile char buffer[8];
	for (volatile char *p = buffer, *q = (char *)in + 1; *q == 's'; q++) *p++ = *q;
}

void (*volatile actions[])(void) = {left, right, NULL};

int main(void) {
	pthread_t thread;
	read(0, in, sizeof in - 1);
	switch (in[0]) {
	case 'n': left(); right(); break;
	case 'd': divide(); break;
	case 'w': wild(); break;
	case 'a': check(); break;
	case 'm': measure(); break;
	case 'p': actions[in[2] % 3](); break;
	case 't': pthread_create(&thread, NULL, work, NULL); pthread_join(thread, NULL); break;
	case 'h': signal(SIGSEGV, fatal); left(); right(); break;
	case 'q': qsort(table, 2, sizeof *table, compare); break;
	case 'e': atexit(farewell); break;
	case 'o': descend(in[1] != 'D', 1); ascend(in[1] != 'A', -1); break;
	case 'r': nest(in + 1); break;
	case 'x': overflow(); break;
	case 's': smash(); break;
	}
	return sink = 0;
}
