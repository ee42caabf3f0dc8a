#pragma once

#include "base/error.h"

namespace npuscope::tfl {

// An operator that stays on the CPU has no result for these values, though it has for others: an index is out of
// range, say, or a divisor is zero.
class NoResult : public ExecutionFault {
 public:
  using ExecutionFault::ExecutionFault;
};

}  // namespace npuscope::tfl
