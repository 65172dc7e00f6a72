// On a real machine a server may answer, so what follows connect is not unreachable.
// build: gcc -O1; gcc -O2 -static
// check: reach --to handle -- @ --sym-stdin 1 => verdict=unknown 'gap=a peer that may listen'
#include <arpa/inet.h>
#include <unistd.h>

__attribute__((noipa)) int handle(int fd) { return close(fd); }

int main(void) {
  struct sockaddr_in server = {AF_INET, htons(18473), {htonl(INADDR_LOOPBACK)}};
  int fd = socket(AF_INET, SOCK_STREAM, 0);
  return connect(fd, (void *)&server, sizeof server) ? 1 : handle(fd);
}
