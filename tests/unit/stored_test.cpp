// What users have stored goes through today's readers and writers, and nothing of it may be lost.
#include "base/core/json.hpp"
#include "commands/bundle/folder.hpp"
#include "commands/bundle/settings.hpp"
#include "inputs/shipped/task_file.hpp"
#include "results/record/record.hpp"
#include "results/store/json.hpp"
#include "support.hpp"

namespace bakeoff {
namespace {

/// The edits that would be needed to get from `stored` to `written`, other than new keys and a bundle's
/// format.
std::vector<std::string> losses(const std::string& stored, const std::string& written) {
  std::vector<std::string> edits;
  for (const auto& edit :
       nlohmann::json::diff(nlohmann::json::parse(stored), nlohmann::json::parse(written))) {
    if (edit["path"] == "/format") continue;
    if (edit["op"] != "add" || edit["path"].get<std::string>().ends_with("/-")) edits.push_back(edit.dump());
  }
  return edits;
}

std::string rewritten(const fs::path& file) {
  const std::string text = read_text(file).value();
  if (file.filename() == "settings.json") return settings_json(parse_bundle_settings(text));
  if (file.filename().string().ends_with("task.json")) return task_json(parse_task_file(text));
  if (file.filename() == "bundle.json") {
    const TempFolder copy;
    fs::copy(file.parent_path(), copy.path, fs::copy_options::recursive);
    check_files(copy.path);
    write_contents(copy.path);
    return read_text(copy.path / "bundle.json").value();
  }
  std::ostringstream out;
  write_json(out, parse_record(text));
  return out.str();
}

TEST(StoredFormats, EveryJsonFileIsWrittenAgainWhole) {
  std::size_t files = 0;
  for (const auto& entry : fs::recursive_directory_iterator(STORED_FORMATS)) {
    if (entry.path().extension() != ".json" || entry.path().filename() == "tokenizer.json") continue;
    ++files;
    EXPECT_THAT(losses(read_text(entry.path()).value(), rewritten(entry.path())), IsEmpty()) << entry.path();
  }
  EXPECT_GE(files, 17);
}

TEST(StoredFormats, AKeyThatTheReaderDoesNotKnowCountsAsLost) {
  const TempFolder folder;
  std::string text = read_text(STORED_FORMATS "/1/record.json").value();
  text.replace(text.find("peak_bytes"), 4, "PEAK");
  EXPECT_THAT(losses(text, rewritten(folder.write("record.json", text))),
              ElementsAre(HasSubstr("PEAK_bytes")));
}

}  // namespace
}  // namespace bakeoff
