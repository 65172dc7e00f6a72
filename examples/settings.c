/* Reads lines of NAME=VALUE, and prints the port. It crashes if a port has no value. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int number(const char *text) {
  int value = 0;
  for (; *text >= '0' && *text <= '9'; text++)
    value = value * 10 + *text - '0';
  return value;
}

int main(void) {
  char line[128];
  while (fgets(line, sizeof line, stdin)) {
    char *name = strtok(line, "=\n"), *value = strtok(NULL, "\n");
#ifdef MENDED
    if (!value)
      continue;
#endif
    if (name && strcmp(name, "port") == 0)
      printf("port %d\n", number(value));
  }
  return 0;
}
