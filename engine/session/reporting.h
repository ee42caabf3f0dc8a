#pragma once

#include <memory>
#include <vector>

#include "analysis/report.h"
#include "session/session.h"

// The parts of a report that need a session. It must have run all its passes.
namespace npuscope {

// `map` is made if it is null. `labels` are for a compiled file.
Report report_of(const Session& session, std::shared_ptr<const ProgramMap> map = nullptr,
                 const std::vector<LayerLabel>& labels = {}, const Progress& progress = {});

// Compiles again with each flag that may lower the SRAM: for size, without float wrappers, and with the operator at
// the peak on the CPU. Returns those that do, which is none for a compiled file.
std::vector<Alternative> try_for_less_sram(const Session& session, const Report& report, const Progress& progress = {});

}  // namespace npuscope
