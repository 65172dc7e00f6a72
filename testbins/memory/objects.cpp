// new and delete go through the C library's allocator.
// build: g++ -O1 -w; g++ -O2 -w -static -s
// check: reach --to crash -- @ --sym-stdin v? => error=heap-overflow
// check: reach --to crash -- @ --sym-stdin d? => stdin=d! error=use-after-free
// check: cover -- @ --sym-stdin n? => errors=0 verdict=exhausted
#include <iostream>
#include <map>
#include <memory>
#include <sstream>
#include <stdexcept>
#include <unistd.h>
#include <vector>

struct alignas(64) Node {
  volatile int first[8], value;
};

static void useSoundly(bool fails) {
  std::map<std::string, std::shared_ptr<Node>> nodes;
  std::ostringstream text;
  for (int i = 0; i < 20; i++) {
    text << i * 1.5 << ' ';
    nodes[text.str()] = std::make_shared<Node>();
  }
  try {
    if (fails)
      throw std::runtime_error(text.str());
  } catch (const std::exception &e) {
    std::cout << e.what() << std::endl;
  }
}

int main() {
  unsigned char in[2];
  if (read(0, in, 2) != 2)
    return 1;
  std::vector<int> counts(100);
  Node *volatile node = new Node;
  delete node;
  switch (in[0]) {
  case 'v': return *static_cast<volatile int *>(&counts[in[1]]) & 0;
  case 'd': if (in[1] == '!') node->value = 1; break;
  case 'n': useSoundly(in[1] == '!');
  }
}
