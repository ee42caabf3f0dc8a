#pragma once

#include <string>
#include <unordered_map>

#include "graph/module.h"

// The user's own operators, by which everything that is made from them is named.
namespace npuscope {

class Sources {
 public:
  explicit Sources(const Graph& imported);

  // The imported operators whose work an operation of any step does, in the order of its origins.
  [[nodiscard]] Operations of(const Operation& operation) const;

 private:
  std::unordered_map<int, OperationRef> by_id_;
};

// "#3 tfl.conv_2d + #4 tfl.logistic"
std::string title_of(const Operations& operations);
// "#3 tfl.conv_2d + #4 tfl.logistic 'gate'". There is at least one.
std::string layer_name(const Operations& sources);

}  // namespace npuscope
