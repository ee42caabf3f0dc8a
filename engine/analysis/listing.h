#pragma once

#include <string>

#include "plan/step.h"

namespace npuscope {

// The step as graph text, which reads back. A program is its compiled module; a plan follows its graph as comments.
std::string listing_of(const Step& step);
// Just those comments.
std::string listing_of(const Plan& plan);

}  // namespace npuscope
