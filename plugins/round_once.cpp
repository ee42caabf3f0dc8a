// A pass written outside the engine, put into the pipeline and held to its promise. It is wrong on purpose: it takes
// one rounding to be as good as two, and verify finds the first number that says otherwise.
#include <cstdio>

#include "analysis/verify.h"
#include "base/files.h"
#include "formats/model_file.h"
#include "operators/npu/kernel.h"
#include "session/pipeline.h"
#include "session/session.h"

namespace {

using namespace npuscope;

void round_once(Rewriter& rewriter, const Op<npu::Kernel>& op) {
  npu::Kernel kernel = op.attributes();
  if (ethosu::has_weights(kernel.function) && kernel.rounding == Rounding::twice) {
    kernel.rounding = Rounding::natural;
    rewriter.replace(rewriter.add(kernel, op->inputs, op.output()->type), Promise::exact());
  }
}

Verification try_on(const std::string& path) {
  Pipeline pipeline = ethosu_pipeline();
  pipeline.insert(std::ranges::find(pipeline, "plan-storage", &Pass::name),
                  {"round-once", "Rounds each convolution once", for_each<npu::Kernel>(round_once)});
  Session session(path, read_model(read_file(path)), {}, pipeline);
  session.run_all();
  return verify(session.stages(), seeded_frames(session.stages().front().step.module.main()));
}

}  // namespace

int main(int argc, char** argv) {
  try {
    const Verification result = try_on(argc == 2 ? argv[1] : "ties.txt");
    std::puts(result.breach ? result.breach->message.c_str() : "No number changed on these inputs.");
    return result.breach ? 1 : 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 2;
  }
}
