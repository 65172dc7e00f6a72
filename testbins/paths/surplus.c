// Values beyond an operand's limit are tried once nothing else is left, and a jump that the input controls goes to the target.
// build: gcc -O0 -no-pie; gcc -O2 -no-pie
// check: reach --to exit:3 -- @ --sym-stdin 1 => verdict=reached
// check: reach --to exit:4 -- @ --sym-stdin 1 => verdict=unreachable
// check: reach --to hidden -- @ --sym-stdin 9 => verdict=reached
#include <alloca.h>
#include <unistd.h>

__attribute__((used)) void hidden(void) { _exit(5); }

int main(void) {
  unsigned char size = 0;
  void (*jump)(void);
  read(0, &size, 1);
  if (read(0, &jump, sizeof jump) == sizeof jump)
    jump();
  volatile long *room = alloca(8 * size + 8);
  room[0] = 0;
  room[size] = size;
  return room[size] == 201 ? 3 : room[0] ? 4 : 0;
}
