// Scans one text by many formats, as a string and from a stream, and writes out all that can be seen of that.
#define _GNU_SOURCE
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static const char *const formats[] = {
    "%d %d %d", "%2hhx%2hhx", "%x", "%1x%c", " %c%n", "%3c%hd", "%s %n%3s", "%i,%i", "%lu %lo", "%*d%*c%d", "-%u", "a %2d ", "%n%*s%lli",
    "%3d%3i%3X", " ", "%1c%1c%1c%1c%1c%1c%1c", "%d%%", "%[0-9]", "%f", "%2s%zd",
};
enum { count = sizeof formats / sizeof *formats };

int main(void) {
  char text[25] = {0};
  unsigned char first = 0;
  read(0, &first, 1);
  read(0, text, 24);
  for (int i = 0; i < 2 * count; i++) {
    struct { int result, error, has_ended; char fields[7][64]; } seen = {0};
    const char *format = formats[(i + first) % count];
#define FIELDS seen.fields[0], seen.fields[1], seen.fields[2], seen.fields[3], seen.fields[4], seen.fields[5], seen.fields[6]
    errno = 0;
    seen.result = i < count ? sscanf(text, format, FIELDS) : i % 2 ? scanf(format, FIELDS) : fscanf(stdin, format, FIELDS);
    seen.error = errno == ERANGE;
    seen.has_ended = feof(stdin);
    write(1, &seen, sizeof seen);
  }
  return getchar();
}
