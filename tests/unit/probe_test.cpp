#include "base/os/probe.hpp"

#include "support.hpp"

namespace bakeoff {
namespace {

class ProbeTest : public testing::Test {
 protected:
  TempFolder root;
  Probe probe{root.path, {0, 1, 2, 3}};

  void write_each_cpu(const std::string& file, const std::vector<std::string>& values) {
    for (std::size_t cpu = 0; cpu < values.size(); ++cpu)
      root.write("sys/devices/system/cpu/cpu" + std::to_string(cpu) + "/" + file, values[cpu] + "\n");
  }
};

TEST_F(ProbeTest, WhatCannotBeReadIsUnknown) {
  EXPECT_EQ(probe.machine().cpu, "unknown");
  EXPECT_EQ(probe.machine().usable_cpus, 4);
  EXPECT_FALSE(probe.machine().governor);
  EXPECT_FALSE(probe.available_bytes());
  const Conditions conditions = conditions_between(probe.counters(), probe.counters());
  EXPECT_FALSE(conditions.steal_share || conditions.temperature_c || probe.lacks_voltage());
  EXPECT_FALSE(probe.machine().cores);
  EXPECT_EQ(probe.machine().default_threads(), 4);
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

TEST_F(ProbeTest, SharedMemoryCountsAsUsedAndTheLesserLimitHolds) {
  root.write("proc/self/cgroup", "0::/\n");
  root.write("sys/fs/cgroup/memory.max", "max\n");
  root.write("sys/fs/cgroup/memory.high", "800000\n");
  root.write("sys/fs/cgroup/memory.stat", "anon 300000\nfile 600000\nshmem 200000\n");
  EXPECT_EQ(probe.available_bytes(), 300'000U);
}

TEST_F(ProbeTest, ACoresSecondThreadIsNotUsedByDefault) {
  write_each_cpu("topology/thread_siblings_list", {"0,2", "1,3", "0,2", "1,3"});
  EXPECT_EQ(probe.machine().cores, 2);
  EXPECT_EQ(probe.machine().default_threads(), 2);
  EXPECT_EQ(Probe(root.path, {0, 2}).machine().default_threads(), 1);
}

TEST_F(ProbeTest, IntelsEfficiencyCoresAreNotUsedByDefaultUnlessThereAreNoOthers) {
  write_each_cpu("topology/thread_siblings_list", {"0-1", "0-1", "2", "3"});
  root.write("sys/devices/cpu_atom/cpus", "2-3\n");
  EXPECT_EQ(probe.machine().cores, 3);
  EXPECT_EQ(probe.machine().efficiency_cores, 2);
  EXPECT_EQ(probe.machine().default_threads(), 1);
  EXPECT_EQ(Probe(root.path, {2, 3}).machine().default_threads(), 2);
}

TEST_F(ProbeTest, ArmsLittleCoresAreToldByTheirCapacity) {
  write_each_cpu("topology/thread_siblings_list", {"0", "1", "2", "3"});
  write_each_cpu("cpu_capacity", {"410", "870", "870", "1024"});
  EXPECT_EQ(probe.machine().default_threads(), 3);
}

TEST_F(ProbeTest, AnArmProcessorIsNamedByItsCoresAndItsBoard) {
  const auto core = [](const char* maker, const char* part) {
    return std::string("processor\t: 0\nCPU implementer\t: ") + maker + "\nCPU part\t: " + part + "\n\n";
  };
  root.write("proc/cpuinfo", core("0x41", "0xd0c") + core("0x41", "0xd0c"));
  EXPECT_EQ(probe.machine().cpu, "Arm Neoverse-N1");
  root.write("proc/cpuinfo", core("0xc0", "0xac3"));
  EXPECT_EQ(probe.machine().cpu, "part 0xac3 of implementer 0xc0");
  root.write("proc/cpuinfo", core("0x41", "0xd05") + core("0x41", "0xd0b"));
  root.write("sys/firmware/devicetree/base/model", std::string("ROCK 5B") + '\0');
  EXPECT_EQ(probe.machine().cpu, "ROCK 5B (Arm Cortex-A55 and Arm Cortex-A76)");
}

TEST_F(ProbeTest, ARaspberryPiIsDescribed) {
  root.write("proc/cpuinfo",
             "processor\t: 0\nFeatures\t: fp asimd crc32\nModel\t\t: Raspberry Pi 4 Model B Rev 1.4\n");
  root.write("sys/devices/system/cpu/cpu0/cpufreq/scaling_governor", "ondemand\n");
  root.write("sys/class/thermal/thermal_zone0/temp", "81500\n");
  root.write("sys/class/hwmon/hwmon0/name", "cpu_thermal\n");
  root.write("sys/class/hwmon/hwmon1/name", "rpi_volt\n");
  root.write("sys/class/hwmon/hwmon1/in0_lcrit_alarm", "1\n");
  EXPECT_EQ(probe.machine().cpu, "Raspberry Pi 4 Model B Rev 1.4");
  EXPECT_THAT(probe.machine().instruction_sets, ElementsAre("asimd"));
  EXPECT_EQ(probe.machine().governor, "ondemand");
  EXPECT_EQ(probe.counters().temperature_c, 81.5);
  EXPECT_EQ(probe.lacks_voltage(), true);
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
