#include "ethosu/disassemble.h"

#include <sstream>

#include "analysis/layer_constants.h"
#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "cli/layers.h"
#include "formats/npy.h"

namespace npuscope::cli {
namespace {

Json job_json(const Layers& layers, std::size_t index, std::size_t job) {
  const ethosu::Stream& stream = layers.flow.streams[index].stream;
  Json json{{"offset", stream.offsets[job]},
            {"summary", ethosu::describe(stream.jobs[job])},
            {"layer", layers.json(layers.flow.job_layers[index][job])}};
  for (const auto& [name, value] : ethosu::properties(stream.jobs[job])) {
    json["properties"][name] = value;
  }
  if (const auto* kernel = std::get_if<ethosu::Kernel>(&stream.jobs[job]);
      kernel && has_weights(kernel->arithmetic.function)) {
    for (const ethosu::ByteRange& core : kernel->weights.cores) {
      if (core.length > 0) {
        json["weights"].push_back(
            {{"region", kernel->weights.region}, {"address", core.address}, {"length", core.length}});
      }
    }
  }
  return json;
}

// The registers before an operation's command belong to that operation.
void add_job_at(const Layers& layers, std::size_t index, std::int64_t offset, Reply& reply) {
  const ethosu::Stream& stream = layers.flow.streams[index].stream;
  if (offset > stream.commands.back().offset + 4 || stream.jobs.empty()) {
    return;
  }
  const std::size_t job = std::min<std::size_t>(
      std::ranges::lower_bound(stream.offsets, offset) - stream.offsets.begin(), stream.jobs.size() - 1);
  reply.json["at"].emplace_back(job_json(layers, index, job))["stream"] = index;
  reply.line("stream {}, offset {:#x}: {}", index, stream.offsets[job], ethosu::describe(stream.jobs[job]));
  reply.line("  part of {}", layers.text(layers.flow.job_layers[index][job]));
  for (const auto& [name, value] : ethosu::properties(stream.jobs[job])) {
    reply.line("  {}: {}", name, value);
  }
}

// The listing, with a comment wherever the commands of another layer begin.
std::string labelled_listing(const Layers& layers, std::size_t index) {
  const ethosu::Stream& stream = layers.flow.streams[index].stream;
  const std::vector<std::size_t>& owners = layers.flow.job_layers[index];
  std::istringstream lines(ethosu::disassemble(stream));
  std::string result;
  std::optional<std::size_t> current;
  std::size_t job = 0;
  auto command = stream.commands.begin();
  for (std::string line; std::getline(lines, line);) {
    if (!line.starts_with(';') && job < owners.size()) {
      if (owners[job] != current) {
        current = owners[job];
        result += fmt::format("; {}\n", layers.text(owners[job]));
      }
      job += (command++)->offset == stream.offsets[job] ? 1 : 0;
    }
    (result += line) += '\n';
  }
  return result;
}

void write_weights(const Layers& layers, const Arguments& arguments, Reply& reply) {
  std::vector<FileToWrite> files;
  reply.json["weights"] = Json::array();
  for (std::size_t index = 0; index < layers.flow.layers.size(); ++index) {
    const std::optional<LayerWeights> decoded = at(fmt::format("{}: {}", arguments.file, layers.flow.label(index)),
                                                   [&] { return weights_of(layers.flow, layers.flow.layers[index]); });
    if (!decoded) {
      continue;
    }
    Json json{{"layer", layers.json(index)}};
    const auto add = [&](const std::string& kind, const Array& values) {
      const auto path = std::filesystem::path(arguments.output_dir) / fmt::format("layer_{}_{}.npy", index, kind);
      require_no_input(arguments, path);
      files.push_back({path, npy::write(values)});
      json[kind] = path.string();
    };
    if (decoded->weights) {
      add("weights", *decoded->weights);
    }
    add("biases", decoded->biases);
    add("multipliers", decoded->multipliers);
    add("shifts", decoded->shifts);
    reply.json["weights"].push_back(std::move(json));
    reply.line("layer_{}_*.npy: {}", index, layers.text(index));
  }
  write_files(files);
  reply.line("Wrote {} to {}", count_of(std::ssize(files), "file"), printable(arguments.output_dir));
}

}  // namespace

Reply disassemble(const Arguments& arguments) {
  const Session session = open_compiled(arguments);
  Reply reply{.json = {{"accelerator", session.accelerator().name}}, .warnings = session.warnings()};
  require(!arguments.at || arguments.output_dir.empty(), "disassemble takes --at or --weights, not both");
  const Layers layers = layers_of(session, arguments, reply);
  if (!arguments.output_dir.empty()) {
    write_weights(layers, arguments, reply);
    return reply;
  }
  const std::vector<EmbeddedStream>& streams = layers.flow.streams;
  for (std::size_t index = 0; index < streams.size(); ++index) {
    const ethosu::Stream& stream = streams[index].stream;
    if (arguments.at) {
      add_job_at(layers, index, *arguments.at, reply);
      continue;
    }
    Json jobs = Json::array();
    for (std::size_t job = 0; arguments.json && job < stream.jobs.size(); ++job) {
      jobs.push_back(job_json(layers, index, job));
    }
    const std::string text = labelled_listing(layers, index);
    reply.json["streams"].push_back({{"operator", streams[index].operation->id}, {"jobs", jobs}, {"text", text}});
    reply.line("# stream {}, {}", index, streams[index].operation->label());
    reply.text += text;
  }
  require(!reply.text.empty(), "{}: offset {} is past the end of every command stream", arguments.file,
          arguments.at.value_or(0));
  return reply;
}

}  // namespace npuscope::cli
