// libFuzzer's entry points. NPUSCOPE_FUZZ_TARGET names the target.
#include <cstdio>
#include <cstdlib>

#include "base/error.h"
#include "base/parallel.h"
#include "fuzz/mutations.h"
#include "fuzz/targets.h"

namespace {

const npuscope::fuzz::Target* target = nullptr;

}  // namespace

extern "C" {

std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t most);

int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  const char* name = std::getenv("NPUSCOPE_FUZZ_TARGET");
  try {
    target = &npuscope::fuzz::target_named(name == nullptr ? "" : name);
  } catch (const npuscope::InputError& error) {
    std::fprintf(stderr, "NPUSCOPE_FUZZ_TARGET: %s\n", error.what());
    std::exit(2);
  }
  npuscope::limit_threads(1);
  return 0;
}

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    target->take({data, size});
  } catch (const npuscope::InputError&) {
    return 0;
  }
  return 0;
}

std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t most, unsigned seed) {
  std::minstd_rand random(seed);
  if (random() % 3 == 0) {
    return LLVMFuzzerMutate(data, size, most);
  }
  std::string input(data, data + size);
  (target->is_text ? npuscope::fuzz::change_word : npuscope::fuzz::change_field)(input, random);
  return input.copy(reinterpret_cast<char*>(data), most);
}
}
