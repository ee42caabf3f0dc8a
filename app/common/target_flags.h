#pragma once

#include "passes/options.h"

namespace CLI {
class App;
}

namespace npuscope {

// The flags that say what to compile for, spelled as Vela spells them. `options` must outlive the parsing.
void add_target_flags(CLI::App& app, Options& options);

}  // namespace npuscope
