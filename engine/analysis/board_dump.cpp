#include "analysis/board_dump.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "base/error.h"
#include "operators/npu/kernel.h"
#include "operators/tfl/fully_connected.h"
#include "simulate/module_simulator.h"
#include "simulate/simulator.h"

namespace npuscope {
namespace {

constexpr std::size_t cache_line = 32;

// One way to read the dump: the outputs that it holds, and their values.
struct Reading {
  std::vector<std::size_t> outputs;
  Frame values;
};

std::vector<Reading> readings_of(ByteView dump, const Tensors& outputs) {
  std::vector<Reading> readings;
  const auto add = [&](const std::vector<std::size_t>& chosen, std::int64_t alignment) {
    Reading reading{chosen};
    std::int64_t end = 0;
    for (const std::size_t index : chosen) {
      const std::int64_t start = round_up(end, alignment);
      end = start + outputs[index]->type.bytes();
      if (end > std::ssize(dump)) {
        return;
      }
      reading.values.push_back(
          share(Array{outputs[index]->element(), outputs[index]->shape(), {dump.begin() + start, dump.begin() + end}}));
    }
    if (end == std::ssize(dump) || round_up(end, alignment) == std::ssize(dump)) {
      readings.push_back(std::move(reading));
    }
  };
  std::vector<std::size_t> all(outputs.size());
  std::iota(all.begin(), all.end(), 0);
  std::vector<std::int64_t> sizes;
  sizes.reserve(all.size());
  for (const std::int64_t alignment : {1, 16}) {
    add(all, alignment);
    for (const std::size_t index : all) {
      add({index}, alignment);
    }
    if (!readings.empty()) {
      return readings;
    }
  }
  for (const TensorRef& output : outputs) {
    sizes.push_back(output->type.bytes());
  }
  throw InputError(fmt::format("it is no model, and as a dump its {} bytes fit no output: the model's have {}",
                               dump.size(), fmt::join(sizes, ", ")),
                   "Dump the raw bytes of one output, or of all of them in order.");
}

template <class Change>
Frame changed(Frame frame, Change change) {
  for (ArrayRef& value : frame) {
    Array copy = *value;
    change(copy);
    value = share(std::move(copy));
  }
  return frame;
}

void flip_sign(Array& array) {
  if (size_of(array.type) == 1) {
    std::ranges::for_each(array.bytes, [](std::uint8_t& byte) { byte ^= 0x80; });
  }
}

void reverse_groups(Array& array, std::int64_t length) {
  for (auto group = array.bytes.begin(); group != array.bytes.end(); group += length) {
    std::reverse(group, group + length);
  }
}

void swap_bytes(Array& array) { reverse_groups(array, size_of(array.type)); }

void swap_colours(Array& array) {
  if (size_of(array.type) == 1 && array.shape.size() == 4 && array.shape.back() == 3) {
    reverse_groups(array, 3);
  }
}

void clear(Array& array) { std::ranges::fill(array.bytes, 0); }

// The kernels that do the work of `operators`, or else all convolutions, with one rounding in place of two.
Module rounding_once(Module module, const std::optional<std::set<int>>& operators) {
  for (OperationRef& operation : module.graphs.front().operations) {
    const auto* kernel = operation->op.as<npu::Kernel>();
    const auto is_chosen = [&](int origin) { return operators->contains(origin); };
    if (kernel != nullptr && kernel->rounding == Rounding::twice &&
        (operators ? std::ranges::any_of(operation->origins, is_chosen) : ethosu::has_weights(kernel->function))) {
      npu::Kernel once = *kernel;
      once.rounding = Rounding::natural;
      Operation copy = *operation;
      copy.op = once;
      operation = share(std::move(copy));
    }
  }
  return module;
}

class Inquiry {
 public:
  Inquiry(const Step& model, const Frames& frames, ByteView dump, const Progress& progress)
      : model_(model),
        frames_(frames),
        dump_(dump),
        progress_(progress),
        expected_(run(model.module, frames)),
        readings_(at("the dump", [&] { return readings_of(dump, model.module.main().outputs); })) {
    std::ranges::stable_sort(readings_, {}, [&](const Reading& reading) { return wrong_bytes(reading, expected_); });
    verdict_.outputs = readings_.front().outputs;
    for (std::size_t i = 0; i < verdict_.outputs.size() && !verdict_.difference; ++i) {
      if (const auto difference = first_difference(*expected_[verdict_.outputs[i]], *readings_.front().values[i])) {
        verdict_.difference = {verdict_.outputs[i], *difference};
      }
    }
  }

  DumpVerdict conclude(const std::optional<Module>& lowered) && {
    if (verdict_.difference) {
      try_types();
      try_buffers();
      try_stale_inputs();
      if (lowered) {
        try_roundings(*lowered);
      }
      if (verdict_.suspects.empty()) {
        describe_pattern();
      }
    }
    return std::move(verdict_);
  }

 private:
  [[nodiscard]] Frame run(const Module& module, const Frames& frames) const {
    ModuleSimulator simulator(module, UnknownOperators::refuse);
    Frame outputs;
    for (const Frame& frame : frames) {
      outputs = simulator.run(frame, Keep::outputs, progress_).outputs;
    }
    return outputs;
  }

  // Empty if the model has no result for such inputs.
  template <class Change>
  [[nodiscard]] Frame run_changed(Change change) const {
    Frames frames = frames_;
    std::ranges::for_each(frames, [&](Frame& frame) { frame = changed(frame, change); });
    return try_run(frames);
  }

  [[nodiscard]] Frame try_run(const Frames& frames) const {
    try {
      return run(model_.module, frames);
    } catch (const InputError&) {
      return {};
    }
  }

  static std::int64_t wrong_bytes(const Reading& reading, const Frame& outputs) {
    std::int64_t count = 0;
    for (std::size_t i = 0; i < reading.outputs.size(); ++i) {
      const Bytes& found = reading.values[i]->bytes;
      count += std::transform_reduce(found.begin(), found.end(), outputs[reading.outputs[i]]->bytes.begin(),
                                     std::int64_t{0}, std::plus(), std::not_equal_to());
    }
    return count;
  }

  void judge(std::string name, bool fits, std::string explanation, bool is_confirmed = true) {
    if (fits) {
      verdict_.suspects.push_back({std::move(name), std::move(explanation), is_confirmed});
    } else {
      verdict_.ruled_out.push_back(std::move(name));
    }
  }

  [[nodiscard]] bool is_dumped(const Frame& outputs) const {
    return !outputs.empty() &&
           std::ranges::any_of(readings_, [&](const Reading& reading) { return wrong_bytes(reading, outputs) == 0; });
  }

  void try_types() {
    const Frame from_flipped = run_changed(flip_sign);
    judge("output-signedness", is_dumped(changed(expected_, flip_sign)),
          "Every byte is off by 128: the output was converted between int8 and uint8.");
    judge("input-signedness", is_dumped(from_flipped) || is_dumped(changed(from_flipped, flip_sign)),
          "This is the result for the input off by 128: uint8 values were given where the model takes int8, or the "
          "reverse.");
    judge("byte-order", is_dumped(changed(expected_, swap_bytes)), "The bytes of each element are in reverse order.");
    judge("colour-order", is_dumped(run_changed(swap_colours)),
          "This is the result for the input with red and blue exchanged.");
  }

  void try_buffers() {
    const auto is_in_input = [&](const ArrayRef& input) {
      for (std::size_t offset = 0; offset < input->bytes.size(); offset += 16) {
        // A dump of one or two bytes would be found anywhere, so it is looked for only at the start.
        const std::size_t length = std::min(dump_.size(), input->bytes.size() - offset);
        if ((offset == 0 || length >= 4) &&
            std::equal(dump_.begin(), dump_.begin() + length, input->bytes.begin() + offset)) {
          return true;
        }
      }
      return false;
    };
    judge("output-is-input", std::ranges::any_of(frames_.back(), is_in_input),
          "The dump holds the input's bytes. The two share memory, and the inference did not run, or the data cache "
          "was not invalidated after it.");
    const std::size_t period = dump_.size() >= 12 && size_of(readings_.front().values.front()->type) < 4 ? 4 : 1;
    judge("unchanged-buffer", dump_.size() > 1 && std::equal(dump_.begin() + period, dump_.end(), dump_.begin()),
          "The dump is one pattern repeated, as in a buffer that nothing wrote. See that the inference returned no "
          "error, and invalidate the data cache after it.",
          false);
    judge("unwritten-input", is_dumped(run_changed(clear)),
          "This is the result for an input of zero bytes: it was not written, or the data cache was not cleaned.");
    if (frames_.size() > 1) {
      judge("previous-output", is_dumped(try_run({frames_.begin(), frames_.end() - 1})),
            "This is the output of the inference before: the buffer was not written again, or the cache is stale.");
      judge("lost-state", is_dumped(try_run({frames_.back()})), "This is the result with the model's state reset.");
    }
  }

  // What the inputs' bytes hold after an inference. A source has no plan, so the outputs are taken to lie over them.
  [[nodiscard]] Frame inputs_left() const {
    ModuleSimulator simulator(model_.module, UnknownOperators::refuse);
    for (const Frame& frame : frames_) {
      simulator.run(frame, Keep::outputs, progress_);
    }
    Frame left = frames_.back();
    for (std::size_t i = 0; i < left.size(); ++i) {
      Array bytes = *left[i];
      if (std::optional<Bytes> planned = simulator.left_at(*model_.module.main().inputs[i])) {
        bytes.bytes = std::move(*planned);
      } else if (i == 0) {
        std::copy_n(expected_[0]->bytes.begin(), std::min(bytes.bytes.size(), expected_[0]->bytes.size()),
                    bytes.bytes.begin());
      }
      left[i] = share(std::move(bytes));
    }
    return left;
  }

  void try_stale_inputs() {
    Frames again = frames_;
    again.push_back(frames_.back());
    judge("kept-state", is_dumped(try_run(again)),
          "This is the result of a second inference on the same input: the model's state was not reset.");
    again.back() = inputs_left();
    judge("overwritten-input", is_dumped(try_run(again)),
          "This is the result of a second inference on what the first left in the input's memory. An inference "
          "destroys its inputs, so write them again before each.");
  }

  void try_roundings(const Module& lowered) {
    std::set<int> dense;
    for (const OperationRef& operation : model_.module.main().operations) {
      if (operation->op.as<tfl::FullyConnected>() != nullptr) {
        dense.insert(operation->id);
      }
    }
    const bool in_dense = !dense.empty() && is_dumped(run(rounding_once(lowered, dense), frames_));
    judge("rounding", in_dense || is_dumped(run(rounding_once(lowered, std::nullopt), frames_)),
          in_dense ? "This is the result when fully connected layers round once, as LiteRT's kernels do. TFLite Micro "
                     "and the NPU round twice."
                   : "This is the result when convolutions round once, as kernels built for single rounding do. TFLite "
                     "Micro's reference kernels and the NPU round twice.");
  }

  // No simulated mistake fits, so the shape of the damage is all that there is to go by.
  void describe_pattern() {
    const auto& [output, difference] = *verdict_.difference;
    const Array& right = *expected_[output];
    const Bytes& found =
        readings_.front().values[std::ranges::find(verdict_.outputs, output) - verdict_.outputs.begin()]->bytes;
    const std::size_t first = std::ranges::mismatch(found, right.bytes).in1 - found.begin();
    const std::size_t end = found.rend() - std::mismatch(found.rbegin(), found.rend(), right.bytes.rbegin()).first;
    const bool is_solid = 10 * difference.count * size_of(right.type) >= 9 * static_cast<std::int64_t>(end - first);
    if (is_solid && end - first >= cache_line / 2 && end - first + cache_line <= found.size()) {
      judge("stale-cache", true,
            fmt::format("Only bytes {} to {} are wrong, and nearly all of those: a stale cache line, a short read, or "
                        "something else writing there.",
                        first, end - 1),
            false);
    } else if (is_quantized(right.type) && difference.largest <= 8) {
      std::erase(verdict_.ruled_out, "rounding");
      judge("rounding", true,
            fmt::format("No element is off by more than {}, as when some kernels round in another way. Optimised CPU "
                        "kernels often do.",
                        difference.largest),
            false);
    }
  }

  const Step& model_;
  const Frames& frames_;
  ByteView dump_;
  const Progress& progress_;
  Frame expected_;
  std::vector<Reading> readings_;  // the nearest to the expected outputs first
  DumpVerdict verdict_;
};

}  // namespace

DumpVerdict explain_dump(const Step& model, const std::optional<Module>& lowered, const Frames& frames, ByteView dump,
                         const Progress& progress) {
  return Inquiry(model, frames, dump, progress).conclude(lowered);
}

}  // namespace npuscope
