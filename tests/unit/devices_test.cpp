#include "results/report/sentences.hpp"

#include "record_fixture.hpp"

namespace bakeoff {
namespace {

Row gpu_row(double time_s, double compute_s, std::size_t workload = 0) {
  Row row = timed_row("gpu", time_s, workload);
  row.device = "cuda";
  row.on_device = DeviceUse{.hardware = "A card"};
  for (Slice& slice : row.slices)
    slice.on_device = SliceOnDevice{.resident_ns = {std::llround(compute_s * 1e9)}, .clock_mhz = 1500};
  return row;
}

TEST(Devices, TransfersAreWhatComputeAloneLeavesOver) {
  const DeviceUse use = concluded({gpu_row(4e-3, 1e-3)}).results[0].on_device.value();
  EXPECT_NEAR(use.compute_s.value().value, 1e-3, 1e-9);
  EXPECT_NEAR(use.transfer_share.value(), 0.75, 1e-6);
  EXPECT_FALSE(use.pinned_s);
}

TEST(Devices, ADeviceOvertakesTheCpuOnlyWithItsTransfersCounted) {
  const auto sentence = [](double small_s, double large_s) {
    return overtaking_sentences(concluded({timed_row("cpu", 1e-3), gpu_row(small_s, 1e-5),
                                           timed_row("cpu", 8e-3, 1), gpu_row(large_s, 1e-5, 1)}))
        .at(0);
  };
  EXPECT_THAT(sentence(2e-3, 4e-3),
              HasSubstr("overtakes the CPU at batch 8, where it is 2.00× as fast; at batch 1 it is slower"));
  EXPECT_THAT(sentence(2e-3, 8e-3), HasSubstr("not shown to be faster than the CPU at batch 8"));
  EXPECT_THAT(sentence(5e-4, 1e-3), HasSubstr("already at batch 1"));
}

TEST(Devices, AClockThatMovesIsAWarning) {
  Row row = gpu_row(4e-3, 1e-3);
  EXPECT_THAT(concluded({row}).warnings, testing::IsEmpty());
  row.slices[3].on_device->clock_mhz = 600;
  EXPECT_THAT(concluded({row}).warnings, ElementsAre(HasSubstr("The clock of A card moved")));
}

}  // namespace
}  // namespace bakeoff
