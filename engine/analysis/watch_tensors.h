#pragma once

#include <functional>
#include <vector>

#include "base/progress.h"
#include "graph/module.h"

// Both run the module's first graph on a sequence of frames, with its state carried from each to the next.
namespace npuscope {

// `seen` is given the tensors' values after each frame.
void watch_tensors(Module module, const Tensors& tensors, const std::vector<std::vector<ArrayRef>>& frames,
                   const std::function<void(const std::vector<ArrayRef>&)>& seen, const Progress& progress = {});

ArrayRef value_in_last_frame(const Module& module, const TensorRef& tensor, std::vector<std::vector<ArrayRef>> frames,
                             const Progress& progress = {});

}  // namespace npuscope
