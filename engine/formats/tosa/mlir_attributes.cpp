#include "formats/tosa/mlir_attributes.h"

#include <utility>

#include "base/spelling.h"

namespace npuscope::tosa::mlir {

using Kind = Value::Kind;

void AttributeParser::add_item(Value& dictionary, std::string key, Value item) {
  tally_.add_structure(sizeof(Value));
  item.key = std::move(key);
  dictionary.items.push_back(std::move(item));
}

void AttributeParser::parse_items(Value& dictionary, std::string_view close) {
  in_.list(close, [&] {
    const std::size_t position = in_.position();
    std::string key = in_.key();
    add_item(dictionary, std::move(key), in_.accept("=") ? parse_value() : Value{.position = position});
  });
}

void AttributeParser::parse_list(Value& value, std::string_view close) {
  value.kind = Kind::list;
  in_.list(close, [&] { add_item(value, {}, parse_value()); });
}

// <SINGLE_ROUND>, <input_zp = 0, weight_zp = 0>, or either after the attribute's own name.
void AttributeParser::parse_tosa_value(Value& value, bool is_named_inside) {
  in_.expect("<");
  if (is_named_inside) {
    in_.word();
  }
  const std::size_t start = in_.position();
  value.kind = Kind::word;
  value.text = in_.word();
  if (!in_.accept(">")) {
    in_.move_to(start);
    value.kind = Kind::dictionary;
    parse_items(value, ">");
  }
}

void AttributeParser::parse_elements(Value& value, std::string_view keyword) {
  const std::size_t bracket = in_.position();
  in_.expect("<");
  value.position = in_.position();
  value.kind = keyword == "dense" ? Kind::dense : Kind::resource;
  if (keyword == "dense_resource") {
    value.text = in_.key();
  }
  in_.move_to(bracket);
  in_.skip_brackets();
  in_.expect(":");
  value.type = types_.parse_type();
}

void AttributeParser::parse_named_value(Value& value) {
  const std::string_view name = in_.word();
  // Early versions elide values as `opaque`.
  if (name == "dense" || name == "dense_resource" || name == "opaque") {
    parse_elements(value, name);
  } else if (name == "array") {
    in_.expect("<");
    in_.word();
    in_.accept(":");
    parse_list(value, ">");
  } else if (name == "#tosa" || (name.starts_with("#tosa.") && (name.ends_with("_mode") || name.ends_with("_quant")))) {
    parse_tosa_value(value, name == "#tosa");
  } else if (in_.peek() == '<' || in_.peek() == '(') {
    in_.skip_brackets();
  } else if (const auto alias = aliases_.find(name); alias != aliases_.end()) {
    value = alias->second;
    tally_.add_structure(std::ssize(value.text));
    if (value.type) {
      types_.count(*value.type);
    }
  } else {
    value.kind = Kind::word;
    value.text = name;
  }
}

Value AttributeParser::parse_value() {
  const Scanner::Nesting nesting(in_);
  Value value{.position = in_.position()};
  const char first = in_.peek();
  if (in_.accept("[")) {
    parse_list(value, "]");
  } else if (in_.accept("{")) {
    value.kind = Kind::dictionary;
    parse_items(value, "}");
  } else if (first == '"') {
    value.kind = Kind::string;
    value.text = in_.string();
  } else if (is_digit(first) || first == '-') {
    value.kind = Kind::number;
    value.text = in_.literal();
    if (in_.accept(":")) {
      value.type = types_.parse_type();
    }
  } else if (first == '(') {
    types_.parse_types();
    in_.expect("->");
    types_.parse_types();
  } else {
    parse_named_value(value);
  }
  return value;
}

void AttributeParser::parse_dictionary(Value& attributes) {
  if (in_.accept("{")) {
    parse_items(attributes, "}");
  }
}

void AttributeParser::parse_properties(Value& attributes) {
  if (in_.accept("<")) {
    parse_dictionary(attributes);
    in_.expect(">");
  }
}

void AttributeParser::parse_alias(std::string_view name) {
  // Lists of aliases to lists could double with each line.
  if (Value value = parse_value(); value.items.empty()) {
    aliases_[name] = std::move(value);
  }
}

}  // namespace npuscope::tosa::mlir
