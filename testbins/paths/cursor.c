// The length of what is kept becomes an address, so paths that differ in it are best left apart.
// build: gcc -O0; gcc -O2
// check: reach --to exit:3 -- @ --sym-stdin 9 => verdict=reached
// check: reach --to exit:4 -- @ --sym-stdin 9 => verdict=unreachable
#include <unistd.h>

int main(void) {
  char text[9];
  volatile char kept[9] = {0};
  int size = read(0, text, sizeof text), length = 0;
  for (int i = 0; i < size; i++)
    if (text[i] != ' ' && text[i] != '\t')
      kept[length++] = text[i];
  if (length == 2 && kept[0] == 'o' && kept[1] == 'k' && text[8] == 'k')
    return 3;
  return kept[1] == ' ' ? 4 : 0;
}
