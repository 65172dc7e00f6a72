// Shapes of control flow that are hard to recover. It is compiled, never run.
#include <error.h>
#include <getopt.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#ifdef __clang__
#define APART __attribute__((noinline))
#else
#define APART __attribute__((noipa))
#endif

#ifndef IN_ONE_PIECE
#define IN_ONE_PIECE __attribute__((optimize("no-reorder-blocks-and-partition")))
#endif

volatile int sink;

#define CASES(a, b, c, d, e, f, leave) \
	case a: sink += 3; leave; \
	case b: sink ^= 5; leave; \
	case c: sink *= 7; leave; \
	case d: sink -= sink >> 2; leave; \
	case e: sink |= 64; leave; \
	case f: sink = getchar(); leave;

APART int dense(int x) { switch (x) { CASES(0, 1, 2, 3, 4, 5, break) } return sink; }
APART int offset(int x) { switch (x) { CASES(-3, -1, 0, 1, 4, 6, break) } return sink; }
APART int wide(long x) { switch (x) { CASES(100, 101, 103, 104, 105, 109, break) } return sink; }
APART int narrow(const char *p) { switch (*p) { CASES('a', 'c', 'd', 'f', 'g', 'k', break) } return sink; }
APART int in_memory(unsigned *p) { switch (p[2]) { CASES(0, 1, 2, 3, 4, 5, break) } return sink; }

APART int masked(unsigned x) {
	switch (x & 7) { CASES(0, 1, 2, 3, 4, 5, break) case 6: sink = 1; break; case 7: sink /= 9; }
	return sink;
}

APART IN_ONE_PIECE int unchecked(unsigned x) {
	switch (x) { CASES(0, 1, 2, 3, 4, 5, break) default: __builtin_unreachable(); }
	switch (sink) { CASES(5, 4, 3, 2, 1, 0, break) default: __builtin_unreachable(); }
	return sink;
}

APART int hoisted(const unsigned char *p) {
	for (; *p; p++)
		switch (*p) {
			CASES(1, 2, 3, 4, 5, 6, continue)
		case 7:
			switch (getchar()) { CASES(10, 11, 12, 13, 15, 16, break) default: error(1, 0, "bad"); }
			break;
		case 8: abort();
		}
	return sink;
}

APART int threaded(const unsigned char *p) {
	static void *const labels[] = {&&add, &&twice, &&stop};
	goto *labels[*p++];
add: sink++; goto *labels[*p++];
twice: sink *= 2; goto *labels[*p++];
stop: return sink;
}

APART void report(int status, const char *format, ...) {
	va_list args;
	va_start(args, format);
	vfprintf(stderr, format, args);
	va_end(args);
	if (status) exit(status);
}

APART void lenient(int status) {
	if (sink) status = getchar();
	if (status) exit(status);
	puts("spared");
}

APART void stern(int status) {
	if (__builtin_expect(sink, 1)) puts("kept"); else status = getchar();
	if (status) exit(status);
	puts("spared");
}

APART void spared(void) { lenient(1); stern(1); sink++; }
APART void dies(void) { puts("dying"); exit(2); }
APART void pong(int n);
APART void ping(int n) { if (n) pong(n - 1); else dies(); sink++; }
APART void pong(int n) { ping(n); sink++; }
APART void fails(int status) { error(1, 0, "%d", status); sink++; }
APART void fails_at_line(void) { error_at_line(3, 0, "file", 1, "bad"); sink++; }
APART void fails_by_own(void) { report(2, "bad"); sink++; }
APART void warns(void) { error(0, 0, "odd"); report(0, "odd"); sink++; }
APART void may_fail(int status) { error(status, 0, "odd"); report(status, "odd"); sink++; }

APART int only_jumped_to(int x) { return printf("%d", x) + 1; }
APART int jumps(int x) { sink = getchar(); return only_jumped_to(x + 1); }

APART __attribute__((cold)) void rarely(int x) { printf("rare %d\n", x); }
APART int has_cold_part(int x) {
	if (x == 77) { rarely(x); sink = 9; rarely(sink); }
	return getchar() + x;
}

APART void at_end(void) { puts("the end"); }
APART int compare(const void *a, const void *b) { return *(const char *)a - *(const char *)b; }
APART int in_table(int x) { return x * sink; }
int (*const handlers[])(int) = {dense, in_table, offset};
APART int dispatch(unsigned i) { return i < 3 ? handlers[i](sink) : 0; }

const char *const colours[] = {"crimson", "ochre", "teal"};
APART void name_colour(int i) { puts(colours[i]); }
const struct option options[] = {{"first", 0, 0, 1}, {"verbosely", 0, 0, 2}, {0}};
APART int parse(int argc, char **argv) { return getopt_long(argc, argv, "", options, 0) + 1; }

int main(int argc, char **argv) {
	unsigned char *bytes = (unsigned char *)argv[0];
	atexit(at_end);
	qsort(bytes, argc, 1, compare);
	dense(argc), offset(argc), wide(argc), narrow(argv[0]), in_memory((unsigned *)bytes), masked(argc);
	unchecked(argc), hoisted(bytes), threaded(bytes), warns(), spared(), may_fail(argc), jumps(argc);
	has_cold_part(argc), dispatch(argc), name_colour(argc), parse(argc, argv);
	if (sink == 1) ping(argc);
	if (sink == 20) fails(argc);
	if (sink == 300) fails_at_line();
	if (sink == 4000) fails_by_own();
	return 0;
}
