namespace ns {
struct Parser {
	int feed(int x) { return x; }
	int feed(const char *text) const { return *text; }
};
[[gnu::abi_tag("cxx11")]] int label() { return 0; }
}

template <class T> T twice(T x) { return 2 * x; }

int main() {
	ns::Parser parser;
	return parser.feed(1) + parser.feed("") + twice(1) + twice(1L);
}
