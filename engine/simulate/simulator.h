#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "base/progress.h"
#include "plan/step.h"

namespace npuscope {

// A value for each of a model's inputs, and the inputs of one inference after another.
using Frame = std::vector<ArrayRef>;
using Frames = std::vector<Frame>;

// By tensor id.
using Values = std::map<int, ArrayRef>;

// What one NPU command wrote, as [1,H,W,C].
struct KernelOutput {
  std::size_t stream = 0;
  std::int64_t offset = 0;  // of the command in its stream; 0 in a plan
  ArrayRef value;
};

struct Inference {
  std::vector<ArrayRef> outputs;
  // These two are filled for Keep::everything.
  Values tensors;
  std::vector<KernelOutput> kernels;
  std::set<std::string> stood_in;  // the labels of operations whose results are stand-ins; not filled by a plan
};

enum class Keep : std::uint8_t { outputs, everything };

// What to do at an operator that cannot be simulated.
enum class UnknownOperators : std::uint8_t {
  refuse,
  stand_in,  // seeded values take the place of its results: good for comparing two steps, and for nothing else
};

// Runs one step. State carries over from each run to the next.
class Simulator {
 public:
  virtual ~Simulator() = default;
  // Throws unless the inputs have the types and shapes of the model's.
  virtual Inference run(const std::vector<ArrayRef>& inputs, Keep keep, const Progress& progress) = 0;
};

// Executes the program if there is one, else runs the plan's tasks on real buffers, else evaluates the graph.
std::unique_ptr<Simulator> make_simulator(const Step& step, UnknownOperators unknown = UnknownOperators::refuse);

// One inference from a fresh state.
Inference simulate(const Step& step, const std::vector<ArrayRef>& inputs, Keep keep = Keep::outputs,
                   const Progress& progress = {});

// Seeded values, over the whole range of a quantised type.
std::vector<ArrayRef> random_values(const Tensors& tensors, std::uint64_t seed);
std::vector<ArrayRef> random_inputs(const Graph& graph, std::uint64_t seed);

}  // namespace npuscope
