// Just enough JSON for layerlab's requests, so that the example needs no library.
#pragma once

#include <cstdlib>
#include <iomanip>
#include <sstream>
#include <string>
#include <vector>

namespace json_line {

// Where the key's value starts.
inline std::size_t Find(const std::string &line, const std::string &key) {
  return line.find_first_not_of(": ", line.find('"' + key + '"') + key.size() + 2);
}

inline std::string Word(const std::string &line, const std::string &key) {
  const std::size_t start = Find(line, key) + 1;
  return line.substr(start, line.find('"', start) - start);
}

// The numbers of a list or a list of lists, row after row.
inline std::vector<double> Numbers(const std::string &line, const std::string &key) {
  std::vector<double> numbers;
  const char *at = line.c_str() + Find(line, key);
  int depth = 0;
  do {
    char *end;
    const double number = std::strtod(at, &end);
    if (end != at) {
      numbers.push_back(number);
      at = end;
    } else {
      depth += (*at == '[') - (*at == ']');
      ++at;
    }
  } while (depth > 0 && *at);
  return numbers;
}

inline std::string List(const std::vector<double> &numbers) {
  std::ostringstream text;
  text << std::setprecision(17) << '[';  // the default of 6 digits is too few
  for (std::size_t i = 0; i < numbers.size(); ++i) text << (i ? ", " : "") << numbers[i];
  return text.str() + ']';
}

}  // namespace json_line
