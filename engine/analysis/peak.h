#pragma once

#include <string>
#include <vector>

#include "plan/plan.h"

// What makes a plan as large as it is.
namespace npuscope {

struct Peak {
  OperationRef operation;  // null if the plan has no task
  std::int64_t bytes = 0;
  std::vector<const Buffer*> alive;  // the largest first
};

// The task during which the most bytes are alive. The plan is allocated.
Peak peak_of(const Plan& plan);

// Names the operator whose compressed weights take the most flash.
std::string heaviest_weights_text(const Plan& plan);

}  // namespace npuscope
