#pragma once

#include <set>

#include "passes/pass.h"

namespace npuscope {

// The passes that compile for an Ethos-U, less those that `options` switch off. Throws if one cannot be.
Pipeline ethosu_pipeline(const Options& options = {});
// The same for the passes that legalise to TOSA.
Pipeline tosa_pipeline(const Options& options = {});
// Whichever of the two the options' target names.
Pipeline pipeline_for(const Options& options);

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
