// Uses much of the C++ library's inline code, whose temporaries share their places in optimised frames.
#include <algorithm>
#include <array>
#include <functional>
#include <iostream>
#include <map>
#include <optional>
#include <regex>
#include <sstream>
#include <unordered_map>
#include <variant>

using Value = std::variant<long, double, std::string>;

static std::optional<Value> parse(const std::string &word) {
  try {
    if (word.find('.') != word.npos) return std::stod(word);
    if (std::isdigit(static_cast<unsigned char>(word.at(0)))) return std::stol(word);
  } catch (const std::exception &) {
    return std::nullopt;
  }
  return word.substr(0, 20);
}

int main(int argc, char **argv) {
  std::map<Value, int> counts;
  std::unordered_map<std::string, std::array<int, 5>> sizes;
  std::vector<std::string> lines;
  try {
    std::regex pattern(argc > 1 ? argv[1] : "a+");
    for (std::string line; std::getline(std::cin, line);) {
      std::istringstream words(line);
      for (std::string word; words >> word;) {
        if (auto value = parse(word)) counts[*value]++;
        sizes[word][word.size() % 5]++;
      }
      lines.push_back(std::regex_replace(line, pattern, "<$&>"));
    }
  } catch (const std::regex_error &e) {
    std::cerr << e.what() << '\n';
    return 1;
  }
  std::stable_sort(lines.begin(), lines.end(), std::greater<>());
  for (auto &line : lines) std::cout << line << '\n';
  for (auto &[value, count] : counts) std::visit([n = count](auto &v) { std::cout << v << ' ' << n << '\n'; }, value);
}
