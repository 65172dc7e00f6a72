// Calls each function that has a summary on two strings from standard input, and writes what comes of it.
#define _GNU_SOURCE
#include <string.h>
#include <strings.h>
#include <unistd.h>

#ifdef __GLIBC__
#define RAWMEMCHR rawmemchr
#else
#define RAWMEMCHR strchr
#endif

static char a[7], b[7], buffer[24];

static void put(long value) { write(1, &value, sizeof value); }
static void put_sign(int value) { put((value > 0) - (value < 0)); }
static void put_place(const void *found, const char *in) { put(found ? (const char *)found - in : -1); }

static void put_buffer(const void *result) {
  put_place(result, buffer);
  write(1, buffer, sizeof buffer);
  memset(buffer, '.', sizeof buffer);
  buffer[2] = 0;
}

int main(void) {
  unsigned char c, n;
  read(0, a, 6), read(0, b, 6), read(0, &c, 1), read(0, &n, 1);
  n %= 7;
  put_sign(strcmp(a, b)), put_sign(strcmp(a, "ab")), put_sign(strcmp("b\xff", b));
  put_place(strchr("xab", c), "xab"), put_place(memchr("ba\0\xff", c, 4), "ba\0\xff");
  put_sign(strncmp(a, b, n)), put_sign(memcmp(a, b, n));
  put_sign(strcasecmp(a, b)), put_sign(strncasecmp(b, "AB\xff", n));
  put_place(strchr(a, c), a), put_place(strchrnul(b, c), b), put_place(strrchr(a, c), a);
  put_place(memchr(b, c, n), b), put_place(memrchr(a, c, n), a), put_place(RAWMEMCHR(b, 0), b);
  put(strspn(a, b)), put(strcspn(a, b)), put(strspn(b, "ab")), put_place(strpbrk(b, a), b);
  put_place(strstr(a, b + 4), a), put_place(strstr(b, "ab"), b);
  put(strlen(a)), put(strnlen(b, n));
  put_buffer(strcpy(buffer, a)), put_buffer(stpcpy(buffer, b));
  put_buffer(strncpy(buffer, a, n)), put_buffer(stpncpy(buffer, b, n));
  put_buffer(strcat(buffer, a)), put_buffer(strncat(buffer, b, n));
  put_buffer(memcpy(buffer, a, c % 5)), put_buffer(mempcpy(buffer, b, a[5] & 3));
  put_buffer(memset(buffer, b[5], n));
  memcpy(buffer, a, 6);
  put_buffer(memmove(buffer + 1, buffer, b[4] & 3));
  return 0;
}
