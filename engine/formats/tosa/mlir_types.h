#pragma once

#include <map>
#include <string_view>
#include <vector>

#include "formats/tally.h"
#include "formats/tosa/mlir_syntax.h"

namespace npuscope::tosa::mlir {

// Reads types at the scanner's position.
class TypeParser {
 public:
  TypeParser(Scanner& scanner, Tally& tally) : in_(scanner), tally_(tally) {}

  Type parse_type();
  // One type, or any number in brackets.
  std::vector<Type> parse_types();
  // What follows "!name =".
  void parse_alias(std::string_view name);
  // Counts one more copy of it.
  void count(const Type& type);

 private:
  Type parse_scalar();
  Type parse_quantized();
  Type parse_tensor();

  Scanner& in_;
  Tally& tally_;
  std::map<std::string_view, Type> aliases_;
};

}  // namespace npuscope::tosa::mlir
