// Prints its input in the way that the argument names.
#include <err.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static struct { int n; short d; unsigned char size; char text[6]; } in;

#define FORMAT "%d %-*x|%s|%.3s %.*s %c %% %g %Lf %lu %d %s %g%g%g%g%g%g%g%g %hhd %Lg\n"
#define D (in.d / 4.0)
#define OPERANDS in.n, in.size % 16, in.n, in.text, in.text, 2, in.text, in.text[0], D, (long double)D, (long)in.n, 5, "plain", \
  D, 1.0, 2.0, 3.0, 4.0, 5.0, D, D + 1, in.n, (long double)in.n

static void twice(const char *format, ...) {
  va_list list, copy;
  va_start(list, format);
  va_copy(copy, list);
  vprintf(format, list);
  vfprintf(stderr, format, copy);
}

__attribute__((noinline)) static int wrapped(int n) { return printf("%d", n); }

int main(int argc, char **argv) {
  int count = 0;
  read(0, &in, 12);
#define WAY(name) if (strcmp(argv[1], name) == 0)
  WAY("printf") printf(FORMAT, OPERANDS);
  WAY("fprintf") fprintf(stderr, FORMAT, OPERANDS);
  WAY("list") twice(FORMAT, OPERANDS);
  WAY("puts") puts(in.text);
  WAY("fputs") fputs(in.text, stderr);
  WAY("fwrite") fwrite(in.text, 1, in.size % 4, stdout);
  WAY("errx") errx(3, "%d %s", in.n, in.text);
  WAY("checked") if (printf("%d", in.n) < 0) abort();
  WAY("wrapped") wrapped(in.n);

  WAY("counted") count = printf("%d", in.n);
  WAY("wrapped and counted") count = wrapped(in.n);
  WAY("stored") printf("%d%n", in.n, &count);
  WAY("symbolic format") printf(in.text, 0, 0, 0);
  WAY("file") fprintf(fopen("log", "w"), "%d", in.n);
  WAY("redirected") { freopen("log", "w", stdout); printf("%d", in.n); }
  WAY("unterminated") printf("[%s]", (char *)memcpy(malloc(4), in.text, 4));
  exit(count);
}
