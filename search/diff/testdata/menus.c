// Menus within menus, LEVELS deep, whose 4^LEVELS commands each sum a record and hold a number against a limit.
// A command is named by a 1 and its choices. Those for which CHANGED holds have their limit raised by one.
#include <unistd.h>

#ifndef CHANGED
#define CHANGED(n) 0
#endif

#define KEY(n, choice) ('A' + (n * 7 + choice * 5) % 58)

#define LEVEL0(n) \
  static int f##n(const unsigned char *in) { \
    int sum = 0; \
    for (int i = 2; i < 8; i++) \
      if (in[i] > 'a' + n % 20) sum += i; \
    if (sum == 5 + n % 9 && (in[0] << 8 | in[1]) * 3u % 65536 > 20000 + n % 9973 + (CHANGED(n))) return 2; \
    return sum & 1; \
  }
#define MENU(n) \
  static int f##n(const unsigned char *in) { \
    if (in[0] == KEY(n, 0)) return f##n##0(in + 1); \
    if (in[0] == KEY(n, 1)) return f##n##1(in + 1); \
    if (in[0] == KEY(n, 2)) return f##n##2(in + 1); \
    if (in[0] == KEY(n, 3)) return f##n##3(in + 1); \
    return 3; \
  }
#define LEVEL1(n) LEVEL0(n##0) LEVEL0(n##1) LEVEL0(n##2) LEVEL0(n##3) MENU(n)
#define LEVEL2(n) LEVEL1(n##0) LEVEL1(n##1) LEVEL1(n##2) LEVEL1(n##3) MENU(n)
#define LEVEL3(n) LEVEL2(n##0) LEVEL2(n##1) LEVEL2(n##2) LEVEL2(n##3) MENU(n)
#define LEVEL4(n) LEVEL3(n##0) LEVEL3(n##1) LEVEL3(n##2) LEVEL3(n##3) MENU(n)
#define LEVEL5(n) LEVEL4(n##0) LEVEL4(n##1) LEVEL4(n##2) LEVEL4(n##3) MENU(n)
#define PROGRAM_OF(levels) LEVEL##levels(1)
#define PROGRAM(levels) PROGRAM_OF(levels)
PROGRAM(LEVELS)

int main(void) {
  unsigned char in[16] = {0};
  return read(0, in, sizeof in) < 0 ? 4 : f1(in);
}
