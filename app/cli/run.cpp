#include <chrono>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "cli/commands.h"
#include "formats/npy.h"
#include "simulate/simulator.h"

namespace npuscope::cli {
namespace {

std::vector<Inference> run_frames(const Step& step, const Frames& frames, const Arguments& arguments, double& seconds) {
  const std::unique_ptr<Simulator> simulator = make_simulator(step);
  const auto timed = [&](const std::vector<ArrayRef>& inputs, Keep keep) {
    const auto start = std::chrono::steady_clock::now();
    Inference inference = simulator->run(inputs, keep, {});
    seconds = std::min(seconds, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    return inference;
  };
  std::vector<Inference> inferences;
  for (const std::vector<ArrayRef>& inputs : frames) {
    inferences.push_back(timed(inputs, arguments.all_tensors ? Keep::everything : Keep::outputs));
  }
  for (int repeat = 1; repeat < arguments.repeat; ++repeat) {
    timed(frames.front(), Keep::outputs);
  }
  return inferences;
}

class Results {
 public:
  Results(const Arguments& arguments, const std::vector<Inference>& inferences)
      : arguments_(arguments), inferences_(inferences) {}

  // `pick` takes one value from each frame. Returns the file's path.
  template <class Pick>
  std::string add(const std::string& stem, const Pick& pick) {
    Array all = *pick(inferences_.front());
    if (arguments_.sequence) {
      all.shape.insert(all.shape.begin(), std::ssize(inferences_));
      for (const Inference& inference : std::span(inferences_).subspan(1)) {
        all.bytes.insert(all.bytes.end(), pick(inference)->bytes.begin(), pick(inference)->bytes.end());
      }
    }
    const std::filesystem::path path = std::filesystem::path(arguments_.output_dir) / (stem + ".npy");
    require_no_input(arguments_, path);
    files_.push_back({path, at(path.string(), [&] { return npy::write(all); })});
    return path.string();
  }

  void write() const { write_files(files_); }

 private:
  const Arguments& arguments_;
  const std::vector<Inference>& inferences_;
  std::vector<FileToWrite> files_;
};

// Names from a model never become file names; the JSON maps one to the other.
void add_inner_values(const Graph& graph, const Inference& first, Results& results, Reply& reply) {
  reply.json["tensors"] = reply.json["commands"] = Json::array();
  for (const TensorRef& tensor : graph.tensors()) {
    if (first.tensors.contains(tensor->id) && is_numeric(tensor->element())) {
      reply.json["tensors"].emplace_back(tensor_json(*tensor))["file"] =
          results.add(fmt::format("tensor_{}", tensor->id),
                      [&](const Inference& inference) { return inference.tensors.at(tensor->id); });
    }
  }
  for (std::size_t i = 0; i < first.kernels.size(); ++i) {
    const std::string file = results.add(fmt::format("command_{}", i),
                                         [&](const Inference& inference) { return inference.kernels[i].value; });
    reply.json["commands"].push_back(
        {{"stream", first.kernels[i].stream}, {"offset", first.kernels[i].offset}, {"file", file}});
  }
  reply.line("and {} and {} in {}", count_of(std::ssize(reply.json["tensors"]), "tensor"),
             count_of(std::ssize(first.kernels), "command output"), "tensor_N.npy and command_N.npy");
}

}  // namespace

Reply run(const Arguments& arguments) {
  Session session = Session::open(arguments.file, arguments.options);
  const Step& step = chosen_stage(session, arguments).step;
  const Graph& graph = step.program ? step.program->module.main() : step.module.main();
  Reply reply{.json = {{"outputs", Json::array()}}, .warnings = session.warnings()};
  const Frames frames = read_frames(arguments, graph, reply);

  double seconds = std::numeric_limits<double>::infinity();
  const std::vector<Inference> inferences =
      at(session.name(), [&] { return run_frames(step, frames, arguments, seconds); });
  Results results(arguments, inferences);
  for (std::size_t i = 0; i < graph.outputs.size(); ++i) {
    const std::string file =
        results.add(fmt::format("output_{}", i), [&](const Inference& inference) { return inference.outputs[i]; });
    reply.json["outputs"].emplace_back(tensor_json(*graph.outputs[i]))["file"] = file;
    reply.line("{}: {} {}", printable(file), graph.outputs[i]->label(), type_text(graph.outputs[i]->type));
  }
  if (arguments.all_tensors) {
    add_inner_values(graph, inferences.front(), results, reply);
  }
  results.write();
  reply.json["seconds"] = seconds;
  if (arguments.repeat > 1) {
    reply.line("{:.6f} seconds at best for one inference", seconds);
  }
  return reply;
}

}  // namespace npuscope::cli
