#pragma once

#include <QString>
#include <array>

#include "analysis/step_values.h"
#include "analysis/tensor_values.h"
#include "analysis/trace/element_trace.h"
#include "window/state/position.h"

// What the Values view computes away from the GUI thread.
namespace npuscope::window::values {

// One simulation, with every tensor kept.
struct Run {
  std::shared_ptr<const Graph> graph;
  StepValues values;
  QString failure;
};

using RunRef = std::shared_ptr<const Run>;

// Without a position, it is the source that runs, in float.
RunRef run_at(const CompilationRef& compilation, const std::optional<Position>& position, const Frames& frames,
              const Progress& progress);

enum class Quantity : std::uint8_t { stored, real, from_previous, in_float, from_float };
inline constexpr std::size_t quantities = 5;

struct SheetRequest {
  TensorRef tensor;
  RunRef current;
  RunRef previous;  // these two may be null
  RunRef in_float;

  bool operator==(const SheetRequest&) const = default;
};

// All that is shown of one tensor.
struct Sheet {
  SheetRequest request;
  TensorType type;  // the source's, where only that has a scale
  TensorValues values;
  std::array<Histogram, quantities> histograms;
  Tracer tracer;
  QString why_no_trace;

  // Null if there is none.
  [[nodiscard]] const Series* series(Quantity quantity) const;
};

// Throws if the tensor has no values.
std::shared_ptr<const Sheet> sheet_of(const Compilation& compilation, const SheetRequest& request);

// Null for an input, a constant or a state.
OperationRef producer_of(const Graph& graph, const TensorRef& tensor);

}  // namespace npuscope::window::values
