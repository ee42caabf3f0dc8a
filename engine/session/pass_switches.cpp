#include "session/pass_switches.h"

#include "base/error.h"
#include "base/text.h"

namespace npuscope {

Pipeline PassSwitches::operator()(Pipeline passes) {
  std::erase_if(passes, [&](const Pass& pass) {
    const bool is_disabled = unseen_.erase(pass.name) > 0;
    require(!is_disabled || !pass.is_required, "the pass {} cannot be switched off", pass.name);
    return is_disabled;
  });
  return passes;
}

void PassSwitches::require_all_known() const {
  if (!unseen_.empty()) {
    throw InputError(fmt::format("there is no pass '{}'", abbreviated(*unseen_.begin())),
                     "`npuscope-cli passes` lists them.");
  }
}

}  // namespace npuscope
