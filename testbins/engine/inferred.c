// Each goal needs another kind of input, and no words say which.
// build: gcc -O0 -w; gcc -O2 -w -static
// check: reach --to by_option --to by_subcommand --to by_stdin --to by_operand --to by_directory -- @ => verdict=reached
// check: reach --to by_own_file --to by_variable --to by_failure --to by_long_file -- @ => verdict=reached
// check: reach --to by_stated_start -- @ stated => verdict=reached
// check: reach --to before_waiting -- @ wait => verdict=reached
// check: reach --to by_detour --avoid by_stated_start -- @ detour => verdict=reached 'argument=detour clear'
// check: reach --to exit:77 -- @ sum => verdict=reached status=77
// check: reach --to 'stdout:said: any words' -- @ echo => verdict=reached
// check: reach --input none --to by_stdin -- @ => verdict=unreachable
// check: reach --time 300ms --to by_stated_start -- @ other => verdict=unknown
#include <dirent.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define GOAL(name) __attribute__((noipa)) void name(void) { write(2, #name, sizeof #name - 1); }
GOAL(by_option) GOAL(by_subcommand) GOAL(by_stdin) GOAL(by_operand) GOAL(by_directory)
GOAL(by_own_file) GOAL(by_variable) GOAL(by_failure) GOAL(by_long_file) GOAL(by_stated_start)
GOAL(before_waiting) GOAL(by_detour)

const char *commands[] = {"fetch", "rebase", "cherry-pick"};

// No solver inverts this, and no comparison shows the word.
__attribute__((noipa)) static unsigned long hash(const char *word) {
  unsigned long h = 1;
  for (; *word; word++)
    for (int i = 0; i < 100; i++)
      h = (h ^ h >> 29 ^ *word) * (h | 1);
  return h;
}

static int starts_with(FILE *file, unsigned magic) {
  unsigned word;
  return file && fread(&word, sizeof word, 1, file) == 1 && word == magic;
}

static void visit(const char *name) {
  DIR *dir = opendir(name);
  FILE *file = fopen(name, "r");
  if (dir && name[0] != '/' && name[0] != '.' && readdir(dir) && readdir(dir) && readdir(dir))
    by_directory();
  if (starts_with(file, 0xfeedface))
    by_operand();
  if (!dir && file && !fseek(file, 8192, SEEK_SET) && getc(file) != EOF && name[0] != '/')
    by_long_file();
}

int main(int argc, char **argv) {
  static const struct option options[] = {{"compression-level", 1, 0, 'c'}, {0}};
  char line[32];
  const char *first = argc > 1 ? argv[1] : "", *mode = getenv("INFERRED_MODE");
  if (!strcmp(first, "sum"))
    return argc > 2 && strlen(argv[2]) > 3 ? 77 * (*(unsigned *)argv[2] * 3 == 0x12345678) : 0;
  if (!strcmp(first, "echo"))
    return printf("said: %s\n", argv[argc - 1]) < 0;
  if (!strcmp(first, "wait") && argc == 3 && argv[2][0] == 'w')
    before_waiting(), pause();
  if (!strcmp(first, "detour") && argc == 3) {
    if (strcmp(argv[2], "clear"))
      by_stated_start();
    by_detour();
  }
  if (!strcmp(first, "stated") && argc == 3 && !strcmp(argv[2], "more"))
    by_stated_start();
  if (hash(first) == hash(commands[2]))
    by_subcommand();
  while (getopt_long(argc, argv, ":", options, NULL) == 'c')
    if (!strcmp(optarg, "exhaustive"))
      by_option();
  if (optind < argc)
    visit(argv[optind]);
  if (starts_with(fopen("settings.conf", "r"), 0x0badcafe))
    by_own_file();
  if (mode && !strcmp(mode, "strictest"))
    by_variable();
  if (fgets(line, sizeof line, stdin) && !strncmp(line, "BEGIN ", 6) && line[6] == '7')
    by_stdin();
  if (write(1, "\n", 1) < 0)
    by_failure();
}
