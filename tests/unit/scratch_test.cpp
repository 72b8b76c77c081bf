#include "base/os/scratch.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include "support.hpp"

namespace bakeoff {
namespace {

struct Sweeping : testing::Test {
  /// The folder itself is not locked, which is how another machine's live run looks on NFS.
  fs::path folder_of(const std::string& machine, std::chrono::hours age = {}) {
    const fs::path folder = parent.write("run-abcdef/log", "").parent_path();
    parent.write("run-abcdef.lock", machine);
    fs::last_write_time(folder, fs::file_time_type::clock::now() - age);
    return folder;
  }
  std::string this_machine() const {
    const Scratch scratch(parent.path);
    return read_text(lock_file_of(scratch.path())).value_or("");
  }

  TempFolder parent;
};

TEST_F(Sweeping, AnotherMachinesFolderIsKeptUntilItHasBeenIdleForAWeek) {
  const fs::path folder = folder_of("another node");
  EXPECT_TRUE(ScratchSweep(parent.path).found_live_run());
  folder_of("another node", std::chrono::hours(24 * 6));
  EXPECT_FALSE(ScratchSweep(parent.path).found_live_run());
  EXPECT_TRUE(fs::exists(folder));
  folder_of("another node", std::chrono::hours(24 * 8));
  const ScratchSweep sweep(parent.path);
  EXPECT_THAT(list_folder(parent.path), IsEmpty());
}

TEST_F(Sweeping, ALockOnTheFileAloneKeepsTheFolderOfAMachineWithThisOnesName) {
  const fs::path folder = folder_of(this_machine());
  Descriptor lock(::open(lock_file_of(folder).c_str(), O_RDWR));
  ASSERT_EQ(::flock(lock.get(), LOCK_EX), 0);
  EXPECT_TRUE(ScratchSweep(parent.path).found_live_run());
  EXPECT_TRUE(fs::exists(folder));
  lock = Descriptor();
  EXPECT_FALSE(ScratchSweep(parent.path).found_live_run());
  EXPECT_THAT(list_folder(parent.path), IsEmpty());
}

TEST_F(Sweeping, ALockFileGoesTooIfItsRunWasKilledBeforeItMadeItsFolder) {
  fs::remove_all(folder_of(this_machine()));
  EXPECT_FALSE(ScratchSweep(parent.path).found_live_run());
  EXPECT_THAT(list_folder(parent.path), IsEmpty());
  parent.write("run-abcdef.lock", "another node");
  EXPECT_TRUE(ScratchSweep(parent.path).found_live_run());
  EXPECT_THAT(list_folder(parent.path), testing::SizeIs(1));
}

}  // namespace
}  // namespace bakeoff
