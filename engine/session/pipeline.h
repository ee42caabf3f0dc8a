#pragma once

#include "passes/pass.h"

namespace npuscope {

// The passes that compile for an Ethos-U, less those that `options` switch off. Throws if one cannot be.
Pipeline ethosu_pipeline(const Options& options = {});

}  // namespace npuscope
