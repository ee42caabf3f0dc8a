#pragma once

#include <functional>

#include "passes/options.h"

namespace CLI {
class App;
class Option;
}  // namespace CLI

namespace npuscope {

// A flag that takes a size as parse_size() does. CLI11's own integers would take 0100 for octal.
CLI::Option* add_size_flag(CLI::App& app, const std::string& name, const std::function<void(std::int64_t)>& take,
                           const std::string& help);

// The flags that say what to compile for, spelled as Vela spells them. `options` must outlive the parsing.
void add_target_flags(CLI::App& app, Options& options);

}  // namespace npuscope
