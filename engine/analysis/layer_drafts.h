#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "analysis/dataflow.h"

// Groups one stream's kernels into layers: the stripes of an operation, and the slices of their channels.
namespace npuscope {

// What a kernel finds at its addresses.
struct KernelReads {
  std::vector<std::set<int>> operands;
  std::size_t input_time = 0;
  Piece piece;
  std::optional<ethosu::ByteRange> table;
  std::vector<std::size_t> transfers;
};

// A layer that may still grow.
struct LayerDraft {
  Layer layer;
  std::vector<std::set<int>> operands;
  std::size_t stripe = 0;      // the piece that starts its last stripe
  std::size_t input_time = 0;  // of the newest input that this stripe reads
  TensorRef output;            // the file's tensor, if the layer writes one
};

class LayerDrafts {
 public:
  // The drafts' results get the ids from `first_tensor` up. The file's own tensors have lower ones.
  LayerDrafts(const ethosu::Stream& stream, int first_tensor) : stream_(stream), first_tensor_(first_tensor) {}

  // Returns the draft that the kernel has joined, which may be new. It takes over the operands of `reads`.
  std::size_t add(const ethosu::Kernel& kernel, KernelReads& reads);
  void add_without_kernels(LayerDraft draft) { drafts_.push_back(std::move(draft)); }

  [[nodiscard]] LayerDraft& operator[](std::size_t draft) { return drafts_[draft]; }
  [[nodiscard]] std::size_t size() const { return drafts_.size(); }
  [[nodiscard]] std::optional<std::size_t> latest() const { return latest_; }
  [[nodiscard]] int tensor_of(std::size_t draft) const { return first_tensor_ + static_cast<int>(draft); }
  [[nodiscard]] const ethosu::Kernel& kernel_of(const Piece& piece) const {
    return std::get<ethosu::Kernel>(stream_.jobs[piece.job]);
  }

 private:
  [[nodiscard]] bool may_join(std::size_t draft, const ethosu::Kernel& kernel, const KernelReads& reads) const;
  [[nodiscard]] bool is_striped(int tensor) const;
  [[nodiscard]] bool is_next_stripe(std::size_t draft, const ethosu::Kernel& kernel, const KernelReads& reads) const;
  [[nodiscard]] std::optional<std::size_t> cascade_member(const ethosu::Kernel& kernel, const KernelReads& reads) const;
  std::size_t place(const ethosu::Kernel& kernel, KernelReads& reads);

  const ethosu::Stream& stream_;
  int first_tensor_;
  std::vector<LayerDraft> drafts_;
  std::optional<std::size_t> latest_;  // the draft of the last kernel
  // Drafts by the region and address at which their next stripe may start.
  std::map<std::pair<int, std::int64_t>, std::size_t> by_address_below_;
  std::map<std::pair<int, std::int64_t>, std::size_t> by_first_address_;
  std::map<int, std::vector<std::size_t>> readers_;  // the drafts whose first operand has each tensor
};

}  // namespace npuscope
