#pragma once

#include <functional>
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

// One part for each channel, up to some thousands; or just the value, if there is one channel.
Property channels_property(std::string name, std::size_t count,
                           const std::function<std::string(std::size_t)>& describe);

// "1073741824 >> 31 = 0.5"
std::string multiplier_text(const Multiplier& multiplier);

// A long list gives only its length.
std::string short_value_text(const Attribute& attribute);

Property registers_property(const ethosu::Job& job);

// Its type, with its name and quantisation as parts.
Property tensor_property(std::string name, const Tensor& tensor);

// Attributes, multipliers, inputs and outputs.
std::vector<Property> operation_properties(const Operation& operation);

// The estimate and the decoded registers. `entry` has a job.
std::vector<Property> command_properties(const TimelineEntry& entry);

}  // namespace npuscope
