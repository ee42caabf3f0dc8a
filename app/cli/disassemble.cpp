#include "ethosu/disassemble.h"

#include "analysis/streams.h"
#include "base/error.h"
#include "cli/commands.h"

namespace npuscope::cli {
namespace {

Json job_json(const ethosu::Stream& stream, std::size_t job) {
  Json json{{"offset", stream.offsets[job]}, {"summary", ethosu::describe(stream.jobs[job])}};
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
void add_job_at(const ethosu::Stream& stream, std::size_t index, std::int64_t offset, Reply& reply) {
  if (offset > stream.commands.back().offset + 4 || stream.jobs.empty()) {
    return;
  }
  const std::size_t job = std::min<std::size_t>(
      std::ranges::lower_bound(stream.offsets, offset) - stream.offsets.begin(), stream.jobs.size() - 1);
  reply.json["at"].emplace_back(job_json(stream, job))["stream"] = index;
  reply.line("stream {}, offset {:#x}: {}", index, stream.offsets[job], ethosu::describe(stream.jobs[job]));
  for (const auto& [name, value] : ethosu::properties(stream.jobs[job])) {
    reply.line("  {}: {}", name, value);
  }
}

}  // namespace

Reply disassemble(const Arguments& arguments) {
  const Session session = open_compiled(arguments);
  const std::vector<EmbeddedStream> streams = streams_of(session.stages().front().step.module);
  Reply reply{.json = {{"accelerator", session.accelerator().name}}, .warnings = session.warnings()};
  for (std::size_t index = 0; index < streams.size(); ++index) {
    const ethosu::Stream& stream = streams[index].stream;
    if (arguments.at) {
      add_job_at(stream, index, *arguments.at, reply);
      continue;
    }
    Json jobs = Json::array();
    for (std::size_t job = 0; arguments.json && job < stream.jobs.size(); ++job) {
      jobs.push_back(job_json(stream, job));
    }
    const std::string text = ethosu::disassemble(stream);
    reply.json["streams"].push_back({{"operator", streams[index].operation->id}, {"jobs", jobs}, {"text", text}});
    reply.line("# stream {}, {}", index, streams[index].operation->label());
    reply.text += text;
  }
  require(!reply.text.empty(), "{}: offset {} is past the end of every command stream", arguments.file,
          arguments.at.value_or(0));
  return reply;
}

}  // namespace npuscope::cli
