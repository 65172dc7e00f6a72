// It prints for ever unless it gets an option, which no run that has ended can show.
// build: gcc -O1
// check: reach --to exit:3 -- @ => verdict=reached argument=--en
#include <getopt.h>
#include <unistd.h>

int main(int argc, char **argv) {
  static const char page[4096];
  static const struct option options[] = {{"enough", no_argument, 0, 1}, {0}};
  if (getopt_long(argc, argv, "", options, 0) == 1)
    return 3;
  for (;;)
    write(1, page, sizeof page);
}
