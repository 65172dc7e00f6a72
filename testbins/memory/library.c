// Errors that the C library commits on the program's behalf, and its own reads ahead, which are none.
// build: gcc -O0 -w -fno-builtin; gcc -O2 -w -D_FORTIFY_SOURCE=2; gcc -O1 -w -fno-builtin -static
// build: clang -O1 -w -fno-builtin -static -s; musl-gcc -O2 -w -fno-builtin -static
// check: reach --to crash -- @ c --sym-arg 9 => error=heap-overflow
// check: reach --to crash -- @ l --sym-arg 9 => error=heap-overflow
// check: reach --to crash -- @ = --sym-arg 9 => argument='= password' error=heap-overflow
// check: reach --input none --to crash -- @ m x => error=heap-overflow outcome=memory-error status=0
// check: reach --input none --to crash -- @ r x => error=heap-overflow
// check: reach --input none --to crash -- @ p x => error=use-after-free
// check: reach --to crash -- @ k x --sym-stdin 9 => error=heap-overflow
// check: reach --to crash -- @ n --sym-arg 2 => verdict=unreachable
// check: cover --input none -- @ n abcdefghijklmnopqrstuvwxyz => errors=0 cases=1
#define _GNU_SOURCE
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <wchar.h>

static char *volatile block, room[64];
static volatile size_t sum, sixteen = 16;

static void use_soundly(const char *text) {
  char *s = strdup(text), *t = strdup("needle");
  sum += strlen(s) + strcmp(s, t) + strcasecmp(s, t) + strspn(s, t) + strcspn(t, ",;") + strnlen(s, 99);
  sum += !strstr(t, "dl") + !strrchr(t, 'x') + !memchr(t, 'x', 7) + !strchr(t, 'x') + strcoll(t, t + 1);
  strcpy(room, s), strncat(room, t, 9), snprintf(room, sizeof room, "%s %.3s", t, t);
  wchar_t *wide = wcsdup(L"wide");
  sum += wcslen(wide) + wcscmp(wide, L"wider") + !wcschr(wide, 'x');
  free(s), free(t), free(wide);
}

int main(int argc, char **argv) {
  block = malloc(8);
  switch (argv[1][0]) {
  case 'c': strcpy(block, argv[2]); break;
  case 'l': strncpy(block, argv[2], 8), sum = strlen(block); break;
  case '=': memcpy(block, argv[2], strnlen(argv[2], 7) + 1), sum = strlen(argv[2]) == 8 && strcmp(block, "password"); break;
  case 'm': memset(block, 'x', sixteen); break;
  case 'r': memcpy(room, block, sixteen); break;
  case 'p': strcpy(block, "gone"), free(block), snprintf(room, sizeof room, "<%s>", block); break;
  case 'k': sum = read(0, block, sixteen); break;
  case 'n': use_soundly(argv[2]);
  }
  return 0;
}
