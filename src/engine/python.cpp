#include "engine/python.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "core/text.hpp"

namespace bakeoff {
namespace {

std::string normalised(const std::string& name) {
  std::string result = lower_case(name);
  std::ranges::replace_if(
      result, [](char letter) { return letter == '_' || letter == '.'; }, '-');
  return result;
}

}  // namespace

std::uint64_t Package::installed_bytes() const {
  std::uint64_t bytes = 0;
  // Each line of RECORD is "path,hash,size".
  for (const auto& line : split(read_text(metadata / "RECORD").value_or(""), '\n')) {
    bytes += static_cast<std::uint64_t>(parse_integer(line.substr(line.rfind(',') + 1)).value_or(0));
  }
  return bytes;
}

Python Python::find(Context& context) {
  Python python;
  python.launcher_ = context.home / "_launch.py";
  const auto chosen = environment_variable("BAKEOFF_PYTHON");
  const auto active = environment_variable("VIRTUAL_ENV");
  std::optional<fs::path> executable = find_on_path("python3");
  if (active) executable = fs::path(*active) / "bin/python";
  if (chosen) executable = find_on_path(*chosen).value_or(fs::absolute(*chosen));
  if (!executable) return python;

  // -P keeps the current folder off the path, and needs 3.11 as the hosted worker does.
  const fs::path answer = context.scratch.fresh(".paths");
  const fs::path log = context.scratch.fresh(".log");
  const char* script =
      "import os, sys; open(sys.argv[1], 'wb').write(b'\\0'.join(map(os.fsencode, sys.path)))";
  const auto exit =
      Process(context.supervisor, {{*executable, "-P", "-c", script, answer}, context.environment, log})
          .wait(60);
  if (!exit || !exit->succeeded()) {
    if (!chosen) return python;
    throw InputError("BAKEOFF_PYTHON={} is not Python 3.11 or later: {}", *chosen,
                     one_line(read_tail(log, 300), 300));
  }
  python.executable_ = executable;
  for (const auto& folder : split(read_text(answer).value_or(""), '\0')) {
    for (const auto& metadata : glob(fs::path(folder) / "*-*.dist-info")) {
      const auto parts = split(metadata.stem().string(), '-');
      python.packages_.push_back({normalised(parts[0]), parts[1], metadata});
    }
  }
  return python;
}

std::optional<Package> Python::package(const std::string& names) const {
  for (const auto& name : split(names, '|')) {
    if (const auto found = std::ranges::find(packages_, normalised(name), &Package::name);
        found != packages_.end())
      return *found;
  }
  return std::nullopt;
}

std::vector<std::string> Python::launch(const std::string& entry) const {
  return {executable_.value(), "-P", launcher_, entry};
}

}  // namespace bakeoff
