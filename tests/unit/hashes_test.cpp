#include "base/os/hashes.hpp"

#include <thread>

#include "support.hpp"

namespace bakeoff {
namespace {

class Hashes : public testing::Test {
 protected:
  /// Waits until the file is old enough to be remembered.
  fs::path write(char letter) const {
    fs::path path = folder.write("weights", std::string(2 << 20, letter));

    fs::last_write_time(path, stamp);
    std::this_thread::sleep_for(std::chrono::milliseconds(30));
    return path;
  }

  const fs::file_time_type stamp = fs::file_time_type::clock::now();
  TempFolder folder;
  FileHashes hashes{folder.path / "known"};
};

TEST_F(Hashes, AnUnchangedFileIsNotReadAgain) {
  const fs::path path = write('a');
  const std::string planted(hashes.of_file(path).size(), '0');
  std::ofstream(list_folder(folder.path / "known").at(0)) << planted;
  EXPECT_EQ(hashes.of_file(path), planted);
}

TEST_F(Hashes, NewContentIsNoticedDespiteTheSameSizeAndModificationTime) {
  const std::string before = hashes.of_file(write('a'));
  EXPECT_NE(hashes.of_file(write('b')), before);
  EXPECT_EQ(hashes.of_file(write('a')), before);
}

}  // namespace
}  // namespace bakeoff
