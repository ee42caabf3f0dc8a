#include "analysis/placement.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "backend/segments.h"
#include "base/text.h"

namespace npuscope {
namespace {

void add_to_findings(std::vector<Finding>& findings, const Refusal& refusal, const OperationRef& operation) {
  auto finding = std::ranges::find(findings, refusal, &Finding::refusal);
  if (finding == findings.end()) {
    finding = findings.insert(finding, {refusal});
  }
  finding->operations.push_back(operation);
}

}  // namespace

bool is_float_model(const Graph& graph) {
  const auto writes = [&](const auto& is_type) {
    return std::ranges::any_of(graph.operations, [&](const OperationRef& operation) {
      return std::ranges::any_of(operation->outputs, is_type, &Tensor::element);
    });
  };
  return writes([](DataType type) { return type == DataType::f32; }) && !writes(is_quantized);
}

std::string Finding::text() const {
  constexpr std::size_t most_listed = 8;
  std::string subject = operations.front()->label();
  if (operations.size() > 1) {
    std::set<std::string> titles;
    std::vector<std::string> indices;
    for (const OperationRef& operation : operations) {
      titles.insert(printable(operation->op.title()));
      if (indices.size() <= most_listed) {
        indices.push_back(indices.size() == most_listed ? "…" : std::to_string(operation->id));
      }
    }
    subject =
        fmt::format("{} operators, {} ({})", operations.size(), fmt::join(indices, ", "), fmt::join(titles, ", "));
  }
  return fmt::format("{}: {} [{}].{}{}", subject, refusal.reason, refusal.rule, refusal.remedy.empty() ? "" : " ",
                     refusal.remedy);
}

Placement placement_of(const Module& module) {
  const Refusal float_model{"float-model", "the model computes in float32, and the NPU has only integer arithmetic",
                            "Quantise it to int8, with a representative data set."};
  const Refusal other_graph{"other-graph", "only the model's first graph is compiled",
                            "Unroll loops, and export each signature as a model of its own."};
  const bool is_float = is_float_model(module.main());
  Placement placement;
  for (const Graph& graph : module.graphs) {
    for (const OperationRef& operation : graph.operations) {
      if (&graph == &module.main() && !operation->stays_on_cpu) {
        ++placement.npu_operators;
        continue;
      }
      ++placement.cpu_operators;
      add_to_findings(placement.findings, is_float ? float_model : operation->stays_on_cpu.value_or(other_graph),
                      operation);
    }
  }
  placement.npu_segments = std::ranges::count(backend::segments_of(module.main()), false, &backend::Segment::is_on_cpu);
  return placement;
}

}  // namespace npuscope
