/* Accepts one key, which it does not hold in the clear. */
#include <stdio.h>
#include <string.h>

static const unsigned char scrambled[8] = {0x7a, 0x17, 0x28, 0x1a, 0x21, 0x0f, 0x44, 0xaf};

void unlock(void) { puts("unlocked"); }

int main(void) {
  char key[32] = "";
  if (!fgets(key, sizeof key, stdin) || strncmp(key, "flag{", 5) != 0 || key[13] != '}')
    return 1;
  unsigned char state = 3;
  for (int i = 0; i < 8; i++) {
    state = state * 3 ^ key[5 + i];
    if (state != scrambled[i])
      return 1;
  }
  unlock();
  return 0;
}
