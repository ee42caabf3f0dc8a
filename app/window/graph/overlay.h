#pragma once

#include "window/graph/marks.h"
#include "window/state/compilation.h"
#include "window/state/inputs.h"
#include "window/widgets/legend.h"

// What the nodes are coloured by.
namespace npuscope::window {

enum class Overlay : std::uint8_t { family, cycles, memory, error };

// The largest error against float, in output steps, by the id of a tensor of the source model.
using TensorErrors = std::map<int, double>;

// Slow. The compilation is of a source model, or has one.
TensorErrors errors_of(const Compilation& compilation, const Inputs& inputs, const Progress& progress);

// Empty if it can be shown.
QString why_no_overlay(Overlay overlay, const Compilation& compilation);
QString meaning_of(Overlay overlay, const Compilation& compilation);

// `diff` is null unless two graphs are compared.
Marks marks_for(const Drawing& drawing, const Graph& graph, const CompilationRef& compilation, const GraphDiff* diff,
                Overlay overlay, const TensorErrors& errors);

// The families, or the overlay's scale.
std::vector<Legend::Entry> legend_for(const Marks& marks, const QPalette& palette);
// The changes and the CPU, if they occur.
std::vector<Legend::Entry> signs_in(const Marks& marks);

}  // namespace npuscope::window
