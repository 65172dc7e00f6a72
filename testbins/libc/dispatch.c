// A table of handlers, a switch and calls of libc, as newer distributions compile and link them.
// strlen is picked by the processor, so as a target it stands for the calls of it.
// build: gcc -O2 -fno-plt; gcc -O2 -fcf-protection -D_FORTIFY_SOURCE=3 -Wl,-z,now,-z,ibtplt,-z,pack-relative-relocs -s
// build: gcc -O2 -fno-plt -fuse-ld=gold -s
// check: reach --to strlen -- @ --sym-stdin ???xy => verdict=reached stdin=0kZxy
// check: reach --to libc.so.6:strlen -- @ --sym-stdin 1??xy => verdict=unreachable
// check: reach --to memcmp -- @ --sym-stdin ??.. => verdict=reached stdin=2f..
// check: reach --to strchr -- @ --sym-stdin 2g?. => gap='through a pointer'
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int first(const char *s) { return s[1] == 'k' && s[2] == 'Z' && strlen(s) == 5; }
static int second(const char *s) { return puts(s); }

char *(*volatile finder)(const char *, int) = strchr;

static int third(const char *s) {
  switch (s[1]) {
  case 'a': return 11;
  case 'b': return atoi(s + 2);
  case 'c': return strchr(s, s[2]) != NULL;
  case 'd': abort();
  case 'e': return putchar(1);
  case 'f': return memcmp(s, s + 4, s[2] & 3) == 0;
  case 'g': return finder(s, s[2]) == s;
  }
  return 0;
}

int (*handlers[])(const char *) = {first, second, third};

int main(void) {
  char s[9] = {0};
  if (fread(s, 1, 8, stdin) < 1 || s[0] < '0' || s[0] > '2') return 2;
  return handlers[s[0] - '0'](s);
}
