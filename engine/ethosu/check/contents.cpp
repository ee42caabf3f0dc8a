#include <algorithm>
#include <map>
#include <set>

#include "base/error.h"
#include "ethosu/boxes.h"
#include "ethosu/check/history.h"
#include "ethosu/check/ledger.h"
#include "ethosu/large_weights.h"

namespace npuscope::ethosu {
namespace {

std::int64_t length_of(const Access& bytes) { return bytes.end - bytes.begin; }

// What the stripes and depth slices of one operation have in common.
using Signature = std::array<std::int64_t, 11>;

Signature signature_of(const Kernel& kernel) {
  const Arithmetic& arithmetic = kernel.arithmetic;
  return {static_cast<int>(arithmetic.function), arithmetic.input_zero, arithmetic.output_zero,
          arithmetic.window.x.taps, arithmetic.window.y.taps, arithmetic.window.x.stride,
          arithmetic.output_scale.value_or(Multiplier{}).value, arithmetic.operand_a.value, kernel.input.stride_x,
          kernel.output.stride_x,
          // A map of one row may be cut along that row, if the kernel is pointwise.
          arithmetic.window.x == kernels::Slide{} ? 0 : kernel.extent.width};
}

// Runs the stream with names in place of values.
class Tracer {
 public:
  explicit Tracer(Faults& faults) : faults_(faults) {
    history_.deposits.emplace_back();  // Ledger::nobody
  }

  void run(const Segment& segment, std::size_t index, const Progress& progress) {
    segment_ = &segment;
    place_ = {index};
    ledger_.forget_all_but(arena_region);
    decoded_.clear();
    write(segment.overwritten, Ledger::nobody);
    for (const SharedTensor& input : segment.inputs) {
      operation_ = next_operation_++;
      write({input.bytes}, deposit({.label = input.label}));
    }
    for (std::size_t job = 0; job < segment.stream.jobs.size(); ++job) {
      progress.report("Checking memory", job, segment.stream.jobs.size());
      place_.job = job;
      std::visit([&](const auto& command) { run(command); }, segment.stream.jobs[job]);
    }
    place_.job.reset();
    operation_ = next_operation_++;
    for (const SharedTensor& output : segment.outputs) {
      read({.label = "the output " + output.label}, {output.bytes});
    }
  }

  [[nodiscard]] const History& history() const { return history_; }

 private:
  [[nodiscard]] const Accelerator& accelerator() const { return *segment_->stream.accelerator; }

  Ledger::Writer deposit(Deposit made) {
    made.place = place_;
    made.operation = operation_;
    history_.deposits.push_back(std::move(made));
    return history_.deposits.size() - 1;
  }

  void write(const std::vector<Access>& ranges, Ledger::Writer writer) {
    const Ledger::Visitor visit = [&](const Ledger::Run& run) {
      if (run.bytes.region == shram_region) {
        return;  // A kernel's accumulators are no part of its result.
      }
      Deposit& earlier = history_.deposits[run.writer];
      if (run.was_read) {
        earlier.overwriter = earlier.overwriter.value_or(operation_);
      } else if (earlier.read == 0 && earlier.written > length_of(run.bytes)) {
        earlier.written -= length_of(run.bytes);
      }
      if (run.writer == writer && writer != Ledger::nobody) {
        faults_.add(place_, "overlap", "it writes {} twice", bytes_text(run.bytes));
      }
    };
    for (const Access& bytes : ranges) {
      ledger_.write(bytes, writer, visit);
      history_.deposits[writer].written += length_of(bytes);
    }
  }

  void spare_bystanders(const Access& hull, const std::vector<Access>& ranges) {
    for (const SharedTensor& tensor : segment_->bystanders) {
      if (first_overlap({hull}, {tensor.bytes})) {
        if (const std::optional<Access> bytes = first_overlap(joined(ranges), {tensor.bytes})) {
          faults_.add(place_, "overlap", "it writes {}, where {} is kept for later", bytes_text(*bytes), tensor.label);
        }
      }
    }
  }

  void note_read(const Ledger::Run& run) {
    Deposit& source = history_.deposits[run.writer];
    source.read += run.was_read ? 0 : length_of(run.bytes);
    source.first_reader = source.first_reader.value_or(operation_);
  }

  void read(Reading reading, const std::vector<Access>& ranges) {
    reading.place = place_;
    reading.operation = operation_;
    std::map<Ledger::Writer, Share> shares;
    std::optional<Access> missing;
    const Ledger::Visitor visit = [&](const Ledger::Run& run) {
      if (run.writer == Ledger::nobody) {
        missing = missing.value_or(run.bytes);
        return;
      }
      note_read(run);
      const Deposit& source = history_.deposits[run.writer];
      Share& share = shares[run.writer];
      share.deposit = run.writer;
      share.bytes += length_of(run.bytes);
      share.is_remnant =
          source.overwriter.value_or(operation_) != operation_ && !feeds_.contains({source.operation, operation_});
      share.is_used = share.is_used || (run.was_read && source.first_reader != operation_);
    };
    for (const Access& bytes : ranges) {
      ledger_.read(bytes, visit);
    }
    if (missing) {
      faults_.add(place_, "unwritten-read", "{} includes {}, which hold no value", reading.label, bytes_text(*missing));
    }
    for (const auto& [writer, share] : shares) {
      reading.shares.push_back(share);
      feeds_.emplace(history_.deposits[writer].operation, operation_);
    }
    history_.readings.push_back(std::move(reading));
  }

  // Where in the constants these bytes came from, if they are one piece of them.
  std::optional<Access> constant_behind(const Access& bytes, std::string_view role, std::string rule) {
    std::optional<Access> origin;
    std::optional<Ledger::Run> stranger;
    if (bytes.region == constants_region) {
      origin = bytes;
    } else {
      ledger_.read(bytes, [&](const Ledger::Run& run) {
        note_read(run);
        const auto found = transfers_.find(run.writer);
        const std::int64_t begin = found == transfers_.end() ? 0 : bytes.begin + found->second;
        if (found == transfers_.end() || (origin && origin->begin != begin)) {
          stranger = stranger.value_or(run);
        } else {
          origin = {constants_region, begin, begin + length_of(bytes)};
        }
      });
    }
    if (stranger) {
      const Deposit& source = history_.deposits[stranger->writer];
      const std::string held = stranger->writer == Ledger::nobody ? "nothing has loaded" : "hold " + source.label;
      faults_.add(place_, std::move(rule), "its {} includes {}, which {}", role, bytes_text(stranger->bytes),
                  source.place.job ? "were last written by " + faults_.name_of(source.place) : held);
      return std::nullopt;
    }
    history_.constants.push_back({place_, role, *origin});
    return origin;
  }

  // Returns where in the constants they begin.
  std::int64_t read_weights(const Kernel& kernel) {
    std::array<Access, 4> origins{};
    bool is_whole = true;
    for (std::size_t i = 0; i < origins.size(); ++i) {
      const CoreStreams& streams = i < 2 ? kernel.weights : kernel.scales;
      if (const ByteRange& range = streams.cores[i % 2]; range.length > 0) {
        const std::optional<Access> origin =
            constant_behind(bytes_of(streams.region, range), i < 2 ? "weight stream" : "scale stream", "bad-weights");
        is_whole = is_whole && origin;
        origins[i] = origin.value_or(Access{});
      }
    }
    const WeightLayout layout = weight_layout(kernel);
    std::vector<WeightLayout>& decoded = decoded_[origins];
    if (!is_whole || std::ranges::find(decoded, layout) != decoded.end()) {
      return origins[0].begin;
    }
    decoded.push_back(layout);
    const auto view = [&](std::size_t i) {
      return segment_->constants.subspan(origins[i].begin, length_of(origins[i]));
    };
    try {
      require_decodable(accelerator(), layout, {view(0), view(1)}, {view(2), view(3)});
    } catch (const InputError& error) {
      faults_.add(place_, "bad-weights", "its weights cannot be decoded: {}", error.cause());
    }
    return origins[0].begin;
  }

  // Stripes share their weights, and slices of the depth follow one another.
  void name_operation(const Signature& signature, std::int64_t weights) {
    const bool follows = signature == last_kernel_.first;
    const auto [entry, is_new] =
        operations_.try_emplace({signature, weights}, follows ? last_kernel_.second : next_operation_);
    next_operation_ += is_new && !follows ? 1 : 0;
    operation_ = entry->second;
    last_kernel_ = {signature, operation_};
  }

  // The hardware writes early blocks before it reads late ones. Only an element may be replaced by its own result.
  void require_apart(const Kernel& kernel, const std::vector<Access>& output, const Access& hull) {
    const bool pointwise = !mixes_channels(kernel.arithmetic.function) && kernel.arithmetic.window == kernels::Window{};
    const auto report = [&](std::vector<Access> operand, std::string_view name) {
      if (const std::optional<Access> bytes = first_overlap(joined(std::move(operand)), joined(output))) {
        faults_.add(place_, "overlap", "it writes {}, which it may still have to read as its {}", bytes_text(*bytes),
                    name);
      }
    };
    for (const MapUse& input : inputs_of(kernel)) {
      if (first_overlap({hull_of(input)}, {hull})) {
        std::vector<Access> ranges = bytes_of(input);
        if (!pointwise || input.extent != kernel.extent || ranges != output) {
          report(std::move(ranges), "input");
        }
      }
    }
    for (const CoreStreams& streams : {kernel.weights, kernel.scales}) {
      for (const ByteRange& range : streams.cores) {
        if (const Access bytes = bytes_of(streams.region, range); first_overlap({bytes}, {hull})) {
          report({bytes}, "weights");
        }
      }
    }
  }

  void run(const Wait& /*wait*/) {}

  void run(const Kernel& kernel) {
    name_operation(signature_of(kernel), kernel.arithmetic.reads_scale_records() ? read_weights(kernel) : 0);
    const std::vector<MapUse> inputs = inputs_of(kernel);
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (inputs[i].map.region == constants_region) {
        history_.constants.push_back({place_, "constant operand", hull_of(inputs[i]), true});
      } else {
        read({.label = i == 0 ? "its input" : "its second input", .map = inputs[i]}, bytes_of(inputs[i]));
      }
    }
    const std::int64_t tables = table_address(accelerator(), 0);
    if (const int bytes = kernel.arithmetic.table_bytes(); bytes > 0) {
      const std::int64_t table = table_address(accelerator(), kernel.table_slot);
      constant_behind({shram_region, table, table + bytes}, "table", "bad-table");
    }

    const MapUse output = output_of(kernel);
    const std::vector<Access> ranges = bytes_of(output);
    const Access hull = hull_of(output);
    require_apart(kernel, ranges, hull);
    std::vector<Access> lanes;
    for (const ByteRange& range : spare_lanes(output)) {
      lanes.push_back(bytes_of(output.map.region, range));
    }
    write(lanes, Ledger::nobody);
    spare_bystanders(hull, lanes);
    spare_bystanders(hull, ranges);
    const Ledger::Writer writer =
        deposit({.map = output, .is_filler = std::ranges::all_of(inputs, [](const MapUse& input) {
                                  return input.map.region == constants_region;
                                })});
    write(ranges, writer);
    if (const std::int64_t top = std::int64_t{working_banks(accelerator(), kernel.arithmetic)} * bank_bytes;
        top > tables) {
      ledger_.write({shram_region, tables, top}, writer, [](const Ledger::Run& /*run*/) {});
    }
  }

  void run(const Dma& dma) {
    operation_ = next_operation_++;
    const Access source{dma.source_region, dma.source, dma.source + dma.length};
    const Access target{dma.target_region.value_or(shram_region), dma.target, dma.target + dma.length};
    if (source == target) {
      return;
    }
    if (const std::optional<Access> bytes = first_overlap({source}, {target})) {
      faults_.add(place_, "overlap", "it writes {}, which it may still have to read", bytes_text(*bytes));
    }
    spare_bystanders(target, {target});
    if (source.region == constants_region) {
      const Ledger::Writer writer = deposit({});
      transfers_[writer] = source.begin - target.begin;
      write({target}, writer);
      return;
    }
    // A copy may move bytes that hold no value, such as padding. They hold none afterwards either.
    std::vector<Access> values;
    std::vector<Access> moved;
    ledger_.read(source, [&](const Ledger::Run& run) {
      if (run.writer != Ledger::nobody) {
        note_read(run);
        // Lengths are rounded up to 16, so the last bytes may be a neighbour's.
        if (run.bytes.begin <= source.end - 16) {
          values.push_back(run.bytes);
        }
        const std::int64_t shift = target.begin - source.begin;
        moved.push_back({target.region, run.bytes.begin + shift, run.bytes.end + shift});
      }
    });
    read({.label = "its source"}, values);
    write({target}, Ledger::nobody);
    write(moved, deposit({}));
  }

  const Segment* segment_ = nullptr;
  Faults& faults_;
  Ledger ledger_;
  History history_;
  Place place_;
  int operation_ = 0;
  int next_operation_ = 0;
  std::map<std::pair<Signature, std::int64_t>, int> operations_;
  std::pair<Signature, int> last_kernel_{{-1}, 0};
  std::set<std::pair<int, int>> feeds_;               // an operation, and one that has begun to read its result
  std::map<Ledger::Writer, std::int64_t> transfers_;  // of constants: the source's address less the target's
  std::map<std::array<Access, 4>, std::vector<WeightLayout>> decoded_;
};

}  // namespace

void check_contents(const std::vector<Segment>& segments, Faults& faults, const Progress& progress) {
  Tracer tracer(faults);
  for (std::size_t index = 0; index < segments.size(); ++index) {
    tracer.run(segments[index], index, progress);
  }
  check_coherence(tracer.history(), faults);
}

}  // namespace npuscope::ethosu
