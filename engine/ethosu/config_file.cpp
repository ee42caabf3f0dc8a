#include "ethosu/config_file.h"

#include <ini.h>

#include <set>
#include <utility>

#include "base/error.h"
#include "base/files.h"
#include "base/spelling.h"
#include "base/text.h"
#include "base/text_file.h"

namespace npuscope::ethosu {
namespace {

constexpr std::size_t most_inherited = 100;

using KeyAndValue = std::pair<std::string, std::string>;

// inih gets one line at a time: it would take an indented line for more of the value above, and cut long titles short.
KeyAndValue key_and_value(const std::string& line) {
  require(line.size() + 3 <= INI_MAX_LINE, "it is too long");
  KeyAndValue found;
  const auto keep = [](void* user, const char* /*section*/, const char* key, const char* value) {
    *static_cast<KeyAndValue*>(user) = {lower_case(key), value};
    return 1;
  };
  require(ini_parse_string(line.c_str(), keep, &found) == 0 && !found.first.empty(),
          "'{}' is neither a [section] nor a key=value", abbreviated(line));
  return found;
}

}  // namespace

std::vector<std::string> add_sections(ConfigSections& sections, const std::string& file) {
  const Bytes bytes = read_file(file);
  std::vector<std::string> titles;
  std::map<KeyAndValue, TextLine> given;  // by title and key
  for (const TextLine& line : at(file, [&] { return lines_of(bytes); })) {
    const std::string place = fmt::format("{}: line {}", abbreviated(file, 200), line.number);
    at(place, [&] {
      if (line.text.starts_with('[')) {
        const std::size_t end = line.text.find(']');
        require(end != std::string::npos, "it lacks a ']'");
        sections.try_emplace(titles.emplace_back(trimmed(line.text.substr(1, end - 1))));
      } else if (line.text.find_first_of(";#") != 0) {
        auto [key, value] = key_and_value(line.text);
        require(!titles.empty(), "'{}' comes before the first [section]", abbreviated(key));
        // Only one of Vela's two compilers reads it.
        require(titles.back() != "DEFAULT", "[DEFAULT] is not supported: put '{}' in a section, and `inherit` that",
                abbreviated(key));
        const TextLine& first = given.try_emplace({titles.back(), key}, TextLine{line.number, value}).first->second;
        require(first.text == value, "'{}' has another value on line {}", abbreviated(key), first.number);
        sections[titles.back()][key] = {std::move(value), place};
      }
    });
  }
  return titles;
}

std::vector<std::string> titles_like(const ConfigSections& sections, const std::string& title) {
  if (sections.contains(title)) {
    return {title};
  }
  const std::string wanted = caseless(title);
  std::vector<std::string> titles;
  for (const auto& [known, section] : sections) {
    if (caseless(known) == wanted) {
      titles.push_back(known);
    }
  }
  return titles;
}

ConfigSection with_inherited(const ConfigSections& sections, const std::string& title) {
  ConfigSection result{{"inherit", {title}}};
  std::set<std::string> seen;
  while (const auto link = result.extract("inherit")) {
    const auto& [wanted, place] = link.mapped();
    const std::vector<std::string> found = titles_like(sections, wanted);
    require(!found.empty(), "{}: [{}] inherits from [{}], which does not exist", place, abbreviated(title),
            abbreviated(wanted));
    if (found.size() > 1) {
      throw InputError(
          fmt::format("[{}] could be [{}] or [{}]", abbreviated(wanted), abbreviated(found[0]), abbreviated(found[1])),
          "Spell it in the same letter case as the one that you mean.");
    }
    require(seen.insert(found[0]).second, "{}: [{}] inherits from itself", place, abbreviated(found[0]));
    require(seen.size() <= most_inherited, "{}: [{}] inherits through more than {} sections", place, abbreviated(title),
            most_inherited);
    result.insert(sections.at(found[0]).begin(), sections.at(found[0]).end());
  }
  return result;
}

}  // namespace npuscope::ethosu
