#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "ethosu/accelerator.h"
#include "ethosu/job.h"

// Command streams, inside the payload that the driver takes.
namespace npuscope::ethosu {

struct Command {
  std::int64_t offset = 0;  // in bytes from the first command, as the driver reports faults
  std::uint16_t code = 0;   // see registers.h
  std::uint16_t parameter = 0;
  std::uint32_t payload = 0;  // long commands only
  bool operator==(const Command&) const = default;
};

struct Stream {
  const Accelerator* accelerator = nullptr;
  std::vector<Job> jobs;
  std::vector<std::int64_t> offsets;  // of the command that starts each job
  std::vector<Command> commands;      // all of them, up to and including STOP
  bool separate_io_regions = false;   // inputs are in region 3 and outputs in region 4, not in the arena
};

// "command at 0x01a4", to put in front of an error.
std::string command_place(std::int64_t offset);

// The jobs that come back are normalised.
Stream decode_stream(ByteView driver_payload);

// How many jobs that would give, at a small part of its cost.
std::size_t count_jobs(ByteView driver_payload);

// Throws if a value does not fit its register or is misaligned, and on any block_fault() or unconfirmed_use().
Bytes encode_stream(const Accelerator& accelerator, const std::vector<Job>& jobs);

// `job` with defaults in the fields that the hardware ignores for it: what decoding gives after encoding.
Job normalised(Job job);

}  // namespace npuscope::ethosu
