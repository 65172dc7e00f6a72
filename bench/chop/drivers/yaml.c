// Loads the YAML documents on standard input, and writes them out again.
#include <unistd.h>
#include <yaml.h>

int main(void) {
  static unsigned char in[256], out[4096];
  ssize_t size = read(0, in, sizeof in);
  size_t written;
  yaml_parser_t parser;
  yaml_emitter_t emitter;
  if (size < 0 || !yaml_parser_initialize(&parser) || !yaml_emitter_initialize(&emitter))
    return 2;
  yaml_parser_set_input_string(&parser, in, size);
  yaml_emitter_set_output_string(&emitter, out, sizeof out, &written);
  for (;;) {
    yaml_document_t document;
    if (!yaml_parser_load(&parser, &document))
      return 1;
    if (!yaml_document_get_root_node(&document))
      return 0;
    if (!yaml_emitter_dump(&emitter, &document))
      return 3;
  }
}
