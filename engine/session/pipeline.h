#pragma once

#include "passes/pass.h"

namespace npuscope {

// The passes that compile for an Ethos-U, less those that `options` switch off. Throws if one cannot be.
Pipeline ethosu_pipeline(const Options& options = {});
// The same for the passes that legalise to TOSA.
Pipeline tosa_pipeline(const Options& options = {});
// Whichever of the two the options' target names.
Pipeline pipeline_for(const Options& options);

}  // namespace npuscope
