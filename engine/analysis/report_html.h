#pragma once

#include <string>
#include <vector>

#include "analysis/report.h"

namespace npuscope {

// One page that needs no other file and has no script. `more` comes after the fit; `baseline` may be null.
std::string report_html(const Report& report, const Fit& fit, const std::vector<ReportSection>& more = {},
                        const ProgramMap* baseline = nullptr);

}  // namespace npuscope
