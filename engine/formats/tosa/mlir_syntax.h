#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "formats/tosa/mlir_scanner.h"
#include "graph/tensor.h"

// MLIR text as it is written, before any meaning is given to it. Views and positions refer to the text.
namespace npuscope::tosa::mlir {

struct Type {
  TensorType tensor;  // with -1 for an open axis. A shape is a list of i64
  int bits = 0;       // of an element in the text, which holds fewer for i1, i4 and i48
  bool is_unranked = false;
};

struct Value {
  enum class Kind : std::uint8_t { other, word, string, number, list, dictionary, dense, resource };

  Kind kind = Kind::other;
  std::string key;   // in a dictionary
  std::string text;  // of a word, a string or a number, or the name of a resource
  std::vector<Value> items;
  std::optional<Type> type;
  std::size_t position = 0;  // for dense values, of the first

  // Null if a dictionary has no such item.
  [[nodiscard]] const Value* find(std::string_view name) const;
};

// A value that is defined or used, with the type that is stated there.
struct Mention {
  std::string label;
  Type type;
  std::size_t position = 0;
};

struct Line {
  std::string name;
  std::vector<Mention> results;
  std::vector<Mention> operands;
  Value attributes{Value::Kind::dictionary};
  bool has_regions = false;
  std::size_t position = 0;

  [[nodiscard]] bool is_constant() const;
};

struct Function {
  std::string name;
  std::vector<Mention> arguments;
  Value attributes{Value::Kind::dictionary};
  std::vector<Line> lines;
  std::optional<std::vector<Mention>> returned;
  bool is_fragment = false;  // operations with no function around them
};

struct Document {
  std::vector<Function> functions;
  std::map<std::string, std::size_t> resources;  // where each one's bytes are
};

// Where the MLIR starts, after any title. Nothing if it does not.
std::optional<std::size_t> find_start(std::string_view text);

// Reads from the scanner's position to the end.
Document parse_document(Scanner& scanner);

}  // namespace npuscope::tosa::mlir
