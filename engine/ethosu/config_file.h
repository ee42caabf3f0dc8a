#pragma once

#include <map>
#include <string>
#include <string_view>

// The syntax of Vela's .ini files.
namespace npuscope::ethosu {

using ConfigSection = std::map<std::string, std::string>;  // keys in lower case, since their case does not count
using ConfigSections = std::map<std::string, ConfigSection>;

std::string lower_case(std::string_view text);

// A key that is there already gets the new value.
void add_sections(ConfigSections& sections, std::string_view text);

// The section's own keys, over those of the chain that `inherit` names.
ConfigSection with_inherited(const ConfigSections& sections, const std::string& title);

}  // namespace npuscope::ethosu
