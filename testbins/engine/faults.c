// Each letter selects a fault that only some values of the rest cause.
// build: gcc -O0; gcc -O2
// check: reach --to signal:SIGFPE -- @ --sym-stdin d?... => verdict=reached stdin=dz...
// check: reach --to signal:SIGFPE -- @ --sym-stdin o???? => verdict=reached
// check: reach --to signal:SIGSEGV -- @ --sym-stdin n?... => verdict=reached stdin=n0...
// check: reach --to signal:SIGSEGV -- @ --sym-stdin i???? => verdict=reached
// check: reach --to crash -- @ --sym-stdin w???? => verdict=reached
// check: reach --to crash -- @ --sym-stdin j???? => verdict=reached
// check: reach --to signal:SIGABRT -- @ --sym-stdin a?... => verdict=reached stdin=a!...
// check: reach --to signal:SIGILL -- @ --sym-stdin u?... => verdict=reached stdin=u2...
// check: reach --to signal:SIGSEGV -- @ --sym-stdin r?... => verdict=reached stdin=rr...
// check: reach --to crash -- @ --sym-stdin x???? => verdict=unreachable
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static volatile int cells[4], smallest = INT_MIN;

static int descend(volatile int *above) {
  volatile int here[64] = {*above};
  return descend(here) + here[1];
}

int main(void) {
  unsigned char in[5];
  if (read(0, in, 5) != 5)
    return 1;
  int number;
  memcpy(&number, in + 1, 4);
  switch (in[0]) {
  case 'd': return 100 / (in[1] - 'z');
  case 'o': return number ? smallest / number : 0;
  case 'n': {
    volatile int *volatile choices[] = {NULL, cells};
    return *choices[in[1] != '0'];
  }
  case 'i': return cells[number];
  case 'w': cells[number] = 1; break;
  case 'j': ((void (*)(void))(long)number)(); break;
  case 'a': if (in[1] == '!') abort(); break;
  case 'u': if (in[1] == '2') __builtin_trap(); break;
  case 'r': if (in[1] == 'r') return descend(cells); break;
  }
  return 0;
}
