#include "inputs/image/class_map.hpp"

#include <algorithm>
#include <cmath>

#include "base/core/error.hpp"

namespace bakeoff {
namespace {

int cell_at(const AxisPlacement& axis, double position, int side, std::size_t cells) {
  const double place = axis.to_tensor(position) / side;
  return place >= 0 && place < 1 ? static_cast<int>(place * static_cast<double>(cells)) : -1;
}

}  // namespace

std::vector<int> MapLayout::classes_in(const OutputView& output) const {
  const std::size_t count = height * width;
  if (output.size() != count * std::max<std::size_t>(channels, 1))
    throw Error("an output of shape {} is not the map of {}x{} cells that was expected",
                format_shape(output.shape), width, height);
  std::vector<int> found(count);
  const std::size_t cell_step = is_channels_last ? channels : 1, channel_step = is_channels_last ? 1 : count;
  for (std::size_t cell = 0; cell < count; ++cell) {
    float best = output[channels > 1 ? cell * cell_step : cell];
    if (channels == 0) found[cell] = best >= 0 ? static_cast<int>(std::min(best, 1e6F)) : -1;
    if (channels == 1) found[cell] = best > (is_probability ? 0.5F : 0) ? 1 : 0;
    for (std::size_t channel = 1; channel < channels; ++channel) {
      const float value = output[cell * cell_step + channel * channel_step];
      if (!(value > best) && !std::isnan(best)) continue;
      best = value;
      found[cell] = static_cast<int>(channel);
    }
  }
  return found;
}

int MapLayout::column_at(const Placement& placement, double x) const {
  return cell_at(placement.across, x, picture.width, width);
}
int MapLayout::row_at(const Placement& placement, double y) const {
  return cell_at(placement.down, y, picture.height, height);
}

}  // namespace bakeoff
