#include "ethosu/registers.h"

#include <fmt/format.h>

#include <map>
#include <string>

namespace npuscope::ethosu {
namespace {

using Names = std::map<int, std::string>;

void add_names(Names& names, const reg::Map& map) {
  const auto add = [&](int code, std::string_view suffix) { names[code] = fmt::format("{}_{}", map.name, suffix); };
  add(map.precision, "PRECISION");
  add(map.zero_point, "ZERO_POINT");
  add(map.width0_m1(), "WIDTH0_M1");
  add(map.height0_m1(), "HEIGHT0_M1");
  add(map.height1_m1(), "HEIGHT1_M1");
  add(map.region(), "REGION");
  add(map.stride_x(), "STRIDE_X");
  add(map.stride_y(), "STRIDE_Y");
  add(map.stride_c(), "STRIDE_C");
  for (int tile = 0; tile < 4; ++tile) {
    add(map.base0 + tile, fmt::format("BASE{}", tile));
  }
}

void add_names(Names& names, const reg::Streams& streams) {
  names[streams.region] = fmt::format("{}_REGION", streams.name);
  names[streams.base[0]] = fmt::format("{}_BASE", streams.name);
  names[streams.base[0] + 1] = fmt::format("{}_LENGTH", streams.name);
  names[streams.base[1]] = fmt::format("{}1_BASE", streams.name);
  names[streams.base[1] + 1] = fmt::format("{}1_LENGTH", streams.name);
}

Names all_names() {
  constexpr auto single = std::to_array<std::pair<int, std::string_view>>({
      {reg::stop, "STOP"},
      {reg::irq, "IRQ"},
      {reg::conv, "CONV"},
      {reg::depthwise, "DEPTHWISE"},
      {reg::pool, "POOL"},
      {reg::elementwise, "ELEMENTWISE"},
      {reg::dma_start, "DMA_START"},
      {reg::dma_wait, "DMA_WAIT"},
      {reg::kernel_wait, "KERNEL_WAIT"},
      {reg::pmu_mask, "PMU_MASK"},
      {reg::pad_top, "IFM_PAD_TOP"},
      {reg::pad_left, "IFM_PAD_LEFT"},
      {reg::pad_right, "IFM_PAD_RIGHT"},
      {reg::pad_bottom, "IFM_PAD_BOTTOM"},
      {reg::ifm_depth_m1, "IFM_DEPTH_M1"},
      {reg::ifm_upscale, "IFM_UPSCALE"},
      {reg::ifm_ib_end, "IFM_IB_END"},
      {reg::ofm_width_m1, "OFM_WIDTH_M1"},
      {reg::ofm_height_m1, "OFM_HEIGHT_M1"},
      {reg::ofm_depth_m1, "OFM_DEPTH_M1"},
      {reg::block_width_m1, "OFM_BLK_WIDTH_M1"},
      {reg::block_height_m1, "OFM_BLK_HEIGHT_M1"},
      {reg::block_depth_m1, "OFM_BLK_DEPTH_M1"},
      {reg::kernel_width_m1, "KERNEL_WIDTH_M1"},
      {reg::kernel_height_m1, "KERNEL_HEIGHT_M1"},
      {reg::kernel_stride, "KERNEL_STRIDE"},
      {reg::parallel_mode, "PARALLEL_MODE"},
      {reg::acc_format, "ACC_FORMAT"},
      {reg::activation, "ACTIVATION"},
      {reg::activation_min, "ACTIVATION_MIN"},
      {reg::activation_max, "ACTIVATION_MAX"},
      {reg::ab_start, "AB_START"},
      {reg::blockdep, "BLOCKDEP"},
      {reg::dma_source_region, "DMA0_SRC_REGION"},
      {reg::dma_target_region, "DMA0_DST_REGION"},
      {reg::dma_size0, "DMA0_SIZE0"},
      {reg::dma_size1, "DMA0_SIZE1"},
      {reg::ifm2_broadcast, "IFM2_BROADCAST"},
      {reg::ifm2_scalar, "IFM2_SCALAR"},
      {reg::ifm2_ib_start, "IFM2_IB_START"},
      {reg::ofm_scale, "OFM_SCALE"},
      {reg::opa_scale, "OPA_SCALE"},
      {reg::opb_scale, "OPB_SCALE"},
      {reg::dma_source, "DMA0_SRC"},
      {reg::dma_target, "DMA0_DST"},
      {reg::dma_length, "DMA0_LEN"},
      {reg::dma_skip0, "DMA0_SKIP0"},
      {reg::dma_skip1, "DMA0_SKIP1"},
  });
  Names names(single.begin(), single.end());
  for (const reg::Map& map : {reg::ifm, reg::ifm2, reg::ofm}) {
    add_names(names, map);
  }
  add_names(names, reg::weights);
  add_names(names, reg::scales);
  return names;
}

}  // namespace

std::string_view command_name(int code) {
  static const Names names = all_names();
  const auto found = names.find(code);
  return found == names.end() ? std::string_view() : found->second;
}

}  // namespace npuscope::ethosu
