#pragma once

#include <string>
#include <vector>

#include "analysis/timeline.h"

// What there is to know about one thing, as a tree of names and values. All text is printable.
namespace npuscope {

struct Property {
  std::string name;
  std::string value;
  std::vector<Property> parts;
};

// Its type, with its name and quantisation as parts.
Property tensor_property(std::string name, const Tensor& tensor);

// Attributes, multipliers, inputs and outputs.
std::vector<Property> operation_properties(const Operation& operation);

// The estimate and the decoded registers. `entry` has a job.
std::vector<Property> command_properties(const TimelineEntry& entry);

}  // namespace npuscope
