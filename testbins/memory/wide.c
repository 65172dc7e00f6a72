// The vector routines on wide characters have no summary, but their operands are checked.
// build: gcc -O0 -w -fno-builtin; gcc -O2 -w -fno-builtin -static
// check: reach --input none --to crash -- @ l => error=heap-overflow
// check: reach --input none --to crash -- @ c => error=heap-overflow
// check: reach --input none --to crash -- @ m => error=heap-overflow
// check: reach --input none --to crash -- @ n => verdict=unreachable
#include <stdlib.h>
#include <wchar.h>

int main(int argc, char **argv) {
  static volatile size_t sum;
  wchar_t *text = wmemset(malloc(4 * sizeof *text), 'a', 4);
  switch (argv[1][0]) {
  case 'l': sum = wcslen(text); break;
  case 'c': sum = wcscmp(text, L"aaaaa"); break;
  case 'm': sum = !wmemchr(text, 'x', 5); break;
  case 'n': sum = wcsnlen(text, 4) + wcscmp(text, L"ab") + wcsncmp(text, L"aaaaa", 4) + !wmemchr(text, 'x', 4) + !wcschr(text, 'a') + wmemcmp(text, L"aaaa", 4);
  }
  return 0;
}
