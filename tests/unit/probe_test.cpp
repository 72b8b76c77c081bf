#include "os/probe.hpp"

#include "support.hpp"

namespace bakeoff {
namespace {

class ProbeTest : public testing::Test {
 protected:
  TempFolder root;
  Probe probe{root.path, {0, 1, 2, 3}};
};

TEST_F(ProbeTest, WhatCannotBeReadIsUnknown) {
  EXPECT_EQ(probe.machine().cpu, "unknown");
  EXPECT_EQ(probe.machine().usable_cpus, 4);
  EXPECT_FALSE(probe.machine().governor);
  EXPECT_FALSE(probe.available_bytes());
  const Conditions conditions = conditions_between(probe.counters(), probe.counters());
  EXPECT_FALSE(conditions.steal_share || conditions.temperature_c || conditions.board_throttle_flags);
}

TEST_F(ProbeTest, TheTightestQuotaAmongTheAncestorsLimitsTheThreads) {
  root.write("proc/self/cgroup", "0::/pod/box\n");
  root.write("sys/fs/cgroup/pod/box/cpu.max", "max 100000\n");
  root.write("sys/fs/cgroup/pod/cpu.max", "250000 100000\n");
  EXPECT_EQ(probe.machine().quota_cpus, 2.5);
  EXPECT_EQ(probe.machine().usable_cpus, 2);
}

TEST_F(ProbeTest, AVersion1QuotaBelowOneCpuLeavesOneThread) {
  root.write("proc/self/cgroup", "4:cpu,cpuacct:/docker/abc\n");
  root.write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "50000\n");
  root.write("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
  EXPECT_EQ(probe.machine().quota_cpus, 0.5);
  EXPECT_EQ(probe.machine().usable_cpus, 1);
}

TEST_F(ProbeTest, AContainersMemoryLimitCountsWithoutItsPageCache) {
  root.write("proc/meminfo", "MemTotal: 8000000 kB\nMemAvailable: 4000000 kB\n");
  root.write("proc/self/cgroup", "0::/\n");
  root.write("sys/fs/cgroup/memory.max", "1000000\n");
  root.write("sys/fs/cgroup/memory.stat", "anon 300000\nfile 600000\n");
  EXPECT_EQ(probe.available_bytes(), 700'000U);
}

TEST_F(ProbeTest, ARaspberryPiIsDescribed) {
  root.write("proc/cpuinfo",
             "processor\t: 0\nFeatures\t: fp asimd crc32\nModel\t\t: Raspberry Pi 4 Model B Rev 1.4\n");
  root.write("sys/devices/system/cpu/cpu0/cpufreq/scaling_governor", "ondemand\n");
  root.write("sys/class/thermal/thermal_zone0/temp", "81500\n");
  root.write("sys/devices/platform/soc/soc:firmware/get_throttled", "50005\n");
  EXPECT_EQ(probe.machine().cpu, "Raspberry Pi 4 Model B Rev 1.4");
  EXPECT_THAT(probe.machine().instruction_sets, ElementsAre("asimd"));
  EXPECT_EQ(probe.machine().governor, "ondemand");
  EXPECT_EQ(probe.counters().temperature_c, 81.5);
  EXPECT_EQ(probe.counters().board_throttle_flags, 0x50005U);
}

TEST_F(ProbeTest, LoadStealAndThrottlingAreSharesOfTheTimeBetweenTwoReadings) {
  root.write("proc/self/cgroup", "0::/\n");
  root.write("proc/stat", "cpu 9 9 9 9 9 9 9 9\ncpu0 100 0 0 100 0 0 0 0\ncpu10 0 0 0 0 0 0 0 0\n");
  root.write("sys/fs/cgroup/cpu.stat", "nr_periods 10\nnr_throttled 0\n");
  Counters before = probe.counters();
  root.write("proc/stat", "cpu 9 9 9 9 9 9 9 9\ncpu0 250 0 0 130 0 0 0 20\ncpu10 999 0 0 0 0 0 0 999\n");
  root.write("sys/fs/cgroup/cpu.stat", "nr_periods 30\nnr_throttled 5\n");
  Counters after = probe.counters();
  before.wall_s = before.own_cpu_s = 0;
  after.wall_s = 2;
  after.own_cpu_s = 0.5;
  const Conditions conditions = conditions_between(before, after);
  EXPECT_NEAR(conditions.other_load_cpus.value(), 0.5, 1e-9);
  EXPECT_NEAR(conditions.steal_share.value(), 0.1, 1e-9);
  EXPECT_EQ(conditions.throttled_share, 0.25);
}

}  // namespace
}  // namespace bakeoff
