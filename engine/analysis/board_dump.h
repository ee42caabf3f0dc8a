#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/difference.h"
#include "base/progress.h"
#include "plan/step.h"

// Explains why the bytes that a board gave are not the model's output.
namespace npuscope {

struct Suspect {
  std::string name;  // short and fixed, such as "input-signedness"
  std::string explanation;
  bool is_confirmed = false;  // the mistake, when simulated, gives the dump byte for byte
};

struct DumpVerdict {
  std::vector<std::size_t> outputs;  // which of the model's the dump holds, in order
  // Absent if the dump is right.
  std::optional<std::pair<std::size_t, Difference>> difference;
  std::vector<Suspect> suspects;       // that fit
  std::vector<std::string> ruled_out;  // the names of the others
};

// `frames` are the inputs of successive inferences, and the dump is from after the last: one output, or all of them,
// packed or each at a multiple of 16 bytes. `lowered` is the model as NPU kernels, where it is a source, and serves to
// try other roundings.
DumpVerdict explain_dump(const Step& model, const std::optional<Module>& lowered,
                         const std::vector<std::vector<ArrayRef>>& frames, ByteView dump,
                         const Progress& progress = {});

}  // namespace npuscope
