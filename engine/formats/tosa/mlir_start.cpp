#include <optional>
#include <string_view>

#include "formats/tosa/mlir_syntax.h"

namespace npuscope::tosa::mlir {
namespace {

constexpr int most_title_lines = 8;

bool starts_mlir(std::string_view line) {
  Scanner scanner(line);
  const char first = scanner.peek();
  if (first == '%' || first == '#' || first == '!') {
    const std::size_t gap = line.find_first_of(" =");
    return gap > 1 && gap != std::string_view::npos && line.find('=') != std::string_view::npos &&
           (first == '%' || line[line.find_first_not_of(' ', gap)] == '=');
  }
  if (scanner.accept("module") || scanner.accept("builtin.module")) {
    return scanner.peek() == '{' || scanner.peek() == '@' || scanner.accept("attributes") || scanner.at_end();
  }
  // No title has a type in it, so a damaged first line is not passed over.
  return scanner.accept("func.func") || (scanner.accept("func") && scanner.peek() == '@') ||
         line.starts_with("\"builtin.module\"") || line.starts_with("\"func.func\"") ||
         line.find("tensor<") != std::string_view::npos;
}

}  // namespace

std::optional<std::size_t> find_start(std::string_view text) {
  Scanner scanner(text);
  for (int titles = 0; titles <= most_title_lines && !scanner.at_end(); ++titles) {
    const std::size_t start = scanner.position();
    const std::string_view line = text.substr(start, text.find_first_of("\r\n", start) - start);
    if (line.find('\0') != std::string_view::npos) {
      break;
    }
    if (starts_mlir(line)) {
      return start;
    }
    scanner.move_to(start + line.size());
  }
  return std::nullopt;
}

}  // namespace npuscope::tosa::mlir
