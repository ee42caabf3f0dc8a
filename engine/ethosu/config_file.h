#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

// The syntax of Vela's .ini files.
namespace npuscope::ethosu {

struct ConfigValue {
  std::string text;
  std::string place;  // the file and the line
};

using ConfigSection = std::map<std::string, ConfigValue>;  // keys in lower case, since their case does not count
using ConfigSections = std::map<std::string, ConfigSection>;

// A key from an earlier file gets the new value. Returns the titles, in the order of the file.
std::vector<std::string> add_sections(ConfigSections& sections, const std::string& file);

// The titles that are spelt exactly so, or else those that differ from it only in letter case.
std::vector<std::string> titles_like(const ConfigSections& sections, const std::string& title);

// The section's own keys, over those of the chain that `inherit` names.
ConfigSection with_inherited(const ConfigSections& sections, const std::string& title);

inline constexpr std::string_view built_in_config = "Arm/vela.ini";
inline constexpr std::string_view system_prefix = "System_Config.";
inline constexpr std::string_view mode_prefix = "Memory_Mode.";

// The sections of the files, and the built-in ones that they do not replace. In memory_system.cpp.
ConfigSections read_sections(const std::vector<std::string>& config_files);

}  // namespace npuscope::ethosu
