#pragma once

#include <set>
#include <string>

#include "passes/pass.h"

namespace npuscope {

// Applies --disable-pass to the parts of a pipeline.
class PassSwitches {
 public:
  explicit PassSwitches(const Options& options)
      : unseen_(options.disabled_passes.begin(), options.disabled_passes.end()) {}

  // Those that stay on. Throws if a required one is switched off.
  Pipeline operator()(Pipeline passes);
  // Throws if a name was in none of the parts.
  void require_all_known() const;

 private:
  std::set<std::string> unseen_;
};

}  // namespace npuscope
