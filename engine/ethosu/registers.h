#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "ethosu/arithmetic.h"

// The numbers of the commands, and the fields within their parameters.
namespace npuscope::ethosu {

// The low half of a command word. Long commands, which carry a payload, have this bit set.
inline constexpr std::uint16_t long_command = 0x4000;

namespace reg {

enum Code : std::uint16_t {
  stop = 0x000,
  irq = 0x001,
  conv = 0x002,
  depthwise = 0x003,
  pool = 0x005,
  elementwise = 0x006,
  dma_start = 0x010,
  dma_wait = 0x011,
  kernel_wait = 0x012,
  pmu_mask = 0x013,

  pad_top = 0x100,
  pad_left = 0x101,
  pad_right = 0x102,
  pad_bottom = 0x103,
  ifm_depth_m1 = 0x104,
  ifm_upscale = 0x107,
  ifm_ib_end = 0x10D,
  ofm_width_m1 = 0x111,
  ofm_height_m1 = 0x112,
  ofm_depth_m1 = 0x113,
  block_width_m1 = 0x115,
  block_height_m1 = 0x116,
  block_depth_m1 = 0x117,
  kernel_width_m1 = 0x120,
  kernel_height_m1 = 0x121,
  kernel_stride = 0x122,
  parallel_mode = 0x123,
  acc_format = 0x124,
  activation = 0x125,
  activation_min = 0x126,
  activation_max = 0x127,
  ab_start = 0x12D,
  blockdep = 0x12F,
  dma_source_region = 0x130,
  dma_target_region = 0x131,
  dma_size0 = 0x132,
  dma_size1 = 0x133,
  ifm2_broadcast = 0x180,
  ifm2_scalar = 0x181,
  ifm2_ib_start = 0x18D,

  ofm_scale = 0x4024,
  opa_scale = 0x4025,
  opb_scale = 0x4026,
  dma_source = 0x4030,
  dma_target = 0x4031,
  dma_length = 0x4032,
  dma_skip0 = 0x4033,
  dma_skip1 = 0x4034,
};

// The registers of one feature map.
struct Map {
  std::string_view name;
  int precision;
  int size_bit;  // where the element size lies within `precision`
  int zero_point;
  int base0;

  [[nodiscard]] constexpr int width0_m1() const { return zero_point + (size_bit == 1 ? 2 : 1); }
  [[nodiscard]] constexpr int height0_m1() const { return width0_m1() + 1; }
  [[nodiscard]] constexpr int height1_m1() const { return width0_m1() + 2; }
  [[nodiscard]] constexpr int region() const { return width0_m1() + 5; }
  [[nodiscard]] constexpr int stride_x() const { return base0 + 4; }
  [[nodiscard]] constexpr int stride_y() const { return base0 + 5; }
  [[nodiscard]] constexpr int stride_c() const { return base0 + 6; }
};

inline constexpr Map ifm{"IFM", 0x105, 2, 0x109, 0x4000};
inline constexpr Map ifm2{"IFM2", 0x185, 2, 0x189, 0x4080};
inline constexpr Map ofm{"OFM", 0x114, 1, 0x118, 0x4010};

// The registers of the weights or of the scale records. Each core's length follows its base.
struct Streams {
  std::string_view name;
  int region;
  std::array<int, 2> base;
};

inline constexpr Streams weights{"WEIGHT", 0x128, {0x4020, 0x4090}};
inline constexpr Streams scales{"SCALE", 0x129, {0x4022, 0x4092}};

}  // namespace reg

struct BitField {
  int first;
  int width;

  [[nodiscard]] constexpr int of(int word) const { return (word >> first) & ((1 << width) - 1); }
  [[nodiscard]] constexpr bool is_set(int word) const { return of(word) != 0; }
  template <class T>
  [[nodiscard]] constexpr int with(T value) const {
    return static_cast<int>(value) << first;
  }
};

namespace field {

inline constexpr BitField is_signed{0, 1};
inline constexpr BitField layout{6, 2};
inline constexpr BitField operand_scaling{8, 2};
inline constexpr BitField global_scale{8, 1};
inline constexpr BitField rounding{14, 2};
constexpr BitField element_size(const reg::Map& map) { return {map.size_bit, 2}; }

// One axis of KERNEL_STRIDE. The stride, less one, is split in two.
struct Axis {
  BitField stride_low;
  BitField stride_high;
  BitField dilated;

  [[nodiscard]] constexpr int stride(int word) const { return 1 + stride_low.of(word) + 2 * stride_high.of(word); }
};
inline constexpr Axis x{{0, 1}, {6, 3}, {3, 1}};
inline constexpr Axis y{{1, 1}, {9, 3}, {4, 1}};
inline constexpr BitField part_kernel{2, 1};
inline constexpr BitField small_sub_kernels{5, 1};

inline constexpr BitField broadcast_y{0, 1};
inline constexpr BitField broadcast_x{1, 1};
inline constexpr BitField broadcast_c{2, 1};
inline constexpr BitField swap_operands{6, 1};
inline constexpr BitField use_scalar{7, 1};

inline constexpr BitField activation{0, 5};
inline constexpr int tanh = 3;
inline constexpr int sigmoid = 4;
inline constexpr int first_table = 16;
inline constexpr BitField clip_type{12, 3};
inline constexpr std::array<std::pair<int, DataType>, 3> clip_types{
    {{2, DataType::u8}, {3, DataType::i8}, {5, DataType::i16}}};

inline constexpr BitField region{0, 3};
inline constexpr BitField to_shram{8, 1};
inline constexpr BitField dma_dimensions{9, 2};
inline constexpr BitField shift{0, 6};

}  // namespace field

// By size field, then by sign.
inline constexpr std::array<DataType, 6> element_types{DataType::u8,  DataType::i8,  DataType::u16,
                                                       DataType::i16, DataType::u32, DataType::i32};

// As Arm's documents spell it, without the prefix. Empty for a code that the hardware does not have.
std::string_view command_name(int code);

}  // namespace npuscope::ethosu
