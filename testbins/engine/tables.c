// Reads, writes and jumps through symbolic indices.
// build: gcc -O0; gcc -O2
// check: reach --to exit:10 -- @ --sym-stdin r??? => verdict=reached stdin=rKey
// check: reach --to exit:11 -- @ --sym-stdin w??? => verdict=reached stdin=wxyz
// check: reach --to exit:12 -- @ --sym-stdin m??? => verdict=reached
// check: reach --to exit:13 -- @ --sym-stdin m??? => verdict=unreachable
// check: reach --to exit:25 -- @ --sym-stdin s?.. => verdict=reached stdin=sf..
// check: cover -- @ --sym-stdin s?.. => verdict=exhausted paths=8
// check: reach --to exit:32 -- @ --sym-stdin p?.. => verdict=reached
// check: reach --to exit:40 -- @ --sym-stdin c?.. => verdict=reached stdin=cq..
#include <ctype.h>
#include <stdlib.h>
#include <unistd.h>

static unsigned char in[4], scramble[256], seen[256];
static int squares[600];

static int first(void) { return 30; }
static int second(void) { return 31; }
static int third(void) { return 32; }
static int (*volatile const handlers[])(void) = {first, second, third};

static void dispatch(int letter) {
  switch (letter) {
  case 'a': exit(20);
  case 'b': _exit(21);
  case 'c': _Exit(22);
  case 'd': quick_exit(23);
  case 'e': close(9); exit(24);
  case 'f': close(8); _exit(25);
  case 'g': close(7); _Exit(26);
  }
}

int main(void) {
  if (read(0, in, 4) != 4)
    return 1;
  for (int i = 0; i < 256; i++)
    scramble[i] = i * 77 + 5;
  for (int i = 0; i < 600; i++)
    squares[i] = i * i;
  if (in[0] == 'r' && scramble[in[1]] == scramble['K'] && scramble[scramble[in[2]]] == scramble[scramble['e']] &&
      isalpha(in[3]) && toupper(in[3]) == 'Y' && islower(in[3]))
    return 10;
  if (in[0] == 'w') {
    seen[in[1]] = 1, seen[in[2]] = 2, seen[in[3]] = 3;
    return seen['x'] == 1 && seen['y'] == 2 && seen['z'] == 3 ? 11 : 0;
  }
  if (in[0] == 'm') {
    unsigned index = in[1] | in[2] << 8 | in[3] << 16;
    if (index < 600 && squares[index] == 555 * 555)
      return 12;
    if (index < 600 && squares[index] == 555 * 555 + 1)
      return 13;
  }
  if (in[0] == 's')
    dispatch(in[1]);
  if (in[0] == 'p')
    return handlers[in[1] % 3]();
  if (in[0] == 'c') {
    const char *volatile yes = "yes", *volatile no = "no", *one = yes, *other = no;
    return (in[1] == 'q' ? one : other)[1] == 'e' ? 40 : 0;
  }
  return 0;
}
