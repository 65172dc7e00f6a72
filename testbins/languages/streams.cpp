// Input is read by iostreams, and thrown out of a thread.
// build: g++ -O0 -pthread; g++ -O2 -static -pthread; clang++ -O2 -pthread
// check: reach --to exit:7 -- @ --sym-stdin 6 => verdict=reached stdin=412cpp
#include <exception>
#include <iostream>
#include <stdexcept>
#include <string>
#include <thread>

int main() {
	int number;
	std::string word;
	if (!(std::cin >> number) || number != 412 || !(std::cin >> word)) return 0;
	std::exception_ptr thrown;
	std::thread([&] {
		try {
			if (word == "cpp") throw std::runtime_error(word);
		} catch (...) {
			thrown = std::current_exception();
		}
	}).join();
	try {
		if (thrown) std::rethrow_exception(thrown);
	} catch (const std::exception &error) {
		std::cout << error.what() << std::endl;
		return 7;
	}
}
