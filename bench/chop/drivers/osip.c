// Parses the SIP message on standard input, and turns it into text again.
#include <osipparser2/osip_parser.h>
#include <unistd.h>

int main(void) {
  static char in[256];
  ssize_t size = read(0, in, sizeof in - 1);
  osip_message_t *message;
  char *text;
  size_t length;
  if (size < 0 || parser_init() || osip_message_init(&message))
    return 2;
  int failed = osip_message_parse(message, in, size) || osip_message_to_str(message, &text, &length);
  osip_message_free(message);
  return failed;
}
