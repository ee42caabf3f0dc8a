#include "formats/fields.h"

#include "base/spelling.h"

namespace npuscope {

std::vector<std::string> fields_of(std::string_view line, char separator) {
  std::vector<std::string> fields(1);
  bool is_quoted = false;
  for (std::size_t i = 0; i < line.size(); ++i) {
    if (is_quoted && line.substr(i).starts_with("\"\"")) {
      fields.back() += line[i++];
    } else if (line[i] == '"' && (is_quoted || fields.back().find_first_not_of(' ') == std::string::npos)) {
      is_quoted = !is_quoted;
    } else if (is_quoted || line[i] != separator) {
      fields.back() += line[i];
    } else if (separator != ' ' || !fields.back().empty()) {
      fields.emplace_back();
    }
  }
  for (std::string& field : fields) {
    field = std::string(trimmed(field));
  }
  while (fields.size() > 1 && fields.back().empty()) {
    fields.pop_back();
  }
  return fields;
}

}  // namespace npuscope
