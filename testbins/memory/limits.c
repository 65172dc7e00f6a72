// Errors that no new edge leads to: the same step has to be taken many times.
// build: gcc -O0 -w -fno-builtin; gcc -O2 -w -fno-builtin -s
// check: reach --time 60s --to crash -- @ f --sym-stdin 40 => error=heap-overflow
// check: reach --time 60s --to crash -- @ n --sym-stdin 48 => error=heap-overflow
#include <stdlib.h>
#include <unistd.h>

static char in[64];

static void split_fields(int size) {
  char *volatile *fields = malloc(16 * sizeof *fields);
  for (int i = 0, count = 0; i + 1 < size; i++)
    if (in[i] == ',' && in[i + 1] != ',')
      fields[count++] = in + i + 1;
}

static void match_brackets(int size) {
  volatile char *open = malloc(32);
  for (int i = 0, depth = 0; i < size; i++)
    if (in[i] == '(')
      open[depth++] = i;
    else if (in[i] == ')' && depth > 0)
      depth--;
}

int main(int argc, char **argv) {
  (argv[1][0] == 'f' ? split_fields : match_brackets)(read(0, in, sizeof in));
  return 0;
}
