#pragma once

#include "ethosu/memory_system.h"
#include "plan/plan.h"

// What counts as SRAM: the dedicated one if there is one, or else the arena.
namespace npuscope {

inline int sram_region(const ethosu::MemorySystem& memory) {
  return memory.dedicated_sram() ? ethosu::fast_region : ethosu::arena_region;
}

// Its size in a plan that is allocated. It can be assigned to, unless the plan is const.
template <class AnyPlan>
auto& sram_bytes(AnyPlan& plan, const ethosu::MemorySystem& memory) {
  return memory.dedicated_sram() ? plan.fast_bytes : *plan.arena_bytes;
}

}  // namespace npuscope
