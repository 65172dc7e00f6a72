// Code that only exceptions reach. It is compiled, never run.
#include <cstdio>

#define APART __attribute__((noinline))

volatile int sink;

namespace ns {
APART void raise(int x) { throw x; }
APART void risky(int x) { if (x == sink) raise(x); }
APART void released() { std::puts("released"); }
APART void handled() { std::puts("handled"); }

struct Guard { ~Guard() { released(); } };

APART void cleans(int x) { Guard guard; raise(x); }
APART int catches(int x) {
	try { risky(x); cleans(x); } catch (int) { handled(); }
	return sink;
}
}

int main(int argc, char **) { return ns::catches(argc) + 1; }
