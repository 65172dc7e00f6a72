// Reads one text as a number in several ways, and writes out all that can be seen of that.
#define _GNU_SOURCE
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

int main(void) {
  static const int bases[] = {0, 2, 8, 10, 11, 16, 36, 1, 37, -1};
  char text[25] = {0}, *end;
  read(0, text, 24);
  for (int i = 0; i < 20; i++) {
    long seen[3];
    errno = 0;
    end = text + 24;
    seen[0] = i % 2 ? strtol(text, &end, bases[i / 2]) : strtoul(text, &end, bases[i / 2]);
    seen[1] = end - text;
    seen[2] = errno;
    write(1, seen, sizeof seen);
  }
  return atoi(text);
}
