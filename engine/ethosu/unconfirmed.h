#pragma once

#include <optional>
#include <string>

#include "ethosu/job.h"

namespace npuscope::ethosu {

// What the hardware computes is known only from the streams that Arm's compiler writes. This names the first thing
// that `kernel` asks for which those never do, and where compute() is therefore a guess.
std::optional<std::string> unconfirmed_use(const Kernel& kernel);

}  // namespace npuscope::ethosu
