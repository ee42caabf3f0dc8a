#pragma once

#include <string>
#include <string_view>
#include <vector>

// The parts of the manual that come from the code. Each lies between "<!-- generated: NAME -->" and "<!-- end -->".
namespace npuscope::manual {

// Each part's first line.
std::vector<std::string> generated_markers();

// The page with each of its parts up to date. Throws for a part that is not known or not ended.
std::string regenerated(std::string_view page);

}  // namespace npuscope::manual
