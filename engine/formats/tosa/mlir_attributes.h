#pragma once

#include <map>
#include <string>
#include <string_view>

#include "formats/tally.h"
#include "formats/tosa/mlir_syntax.h"
#include "formats/tosa/mlir_types.h"

namespace npuscope::tosa::mlir {

// Reads attributes at the scanner's position. The elements of a constant are passed over, and their place is kept.
class AttributeParser {
 public:
  AttributeParser(Scanner& scanner, Tally& tally, TypeParser& types) : in_(scanner), tally_(tally), types_(types) {}

  Value parse_value();
  // These add to `attributes` the items in {...} or in <{...}>, if that comes next.
  void parse_dictionary(Value& attributes);
  void parse_properties(Value& attributes);
  // What follows "#name =".
  void parse_alias(std::string_view name);
  void add_item(Value& dictionary, std::string key, Value item);

 private:
  void parse_items(Value& dictionary, std::string_view close);
  void parse_list(Value& value, std::string_view close);
  void parse_tosa_value(Value& value, bool is_named_inside);
  void parse_elements(Value& value, std::string_view keyword);
  void parse_named_value(Value& value);

  Scanner& in_;
  Tally& tally_;
  TypeParser& types_;
  std::map<std::string_view, Value> aliases_;
};

}  // namespace npuscope::tosa::mlir
