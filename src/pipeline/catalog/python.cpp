#include "pipeline/catalog/python.hpp"

#include <algorithm>

#include "base/core/error.hpp"
#include "base/core/text.hpp"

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

Python::Python(const Context& context, const fs::path& executable, const std::vector<fs::path>& site_folders)
    : executable_(executable), launcher_(context.home / "_launch.py") {
  for (const auto& folder : site_folders) {
    for (const auto& metadata : glob(folder / "*-*.dist-info", std::nothrow)) {
      const auto parts = split(metadata.stem().string(), '-');
      packages_.push_back({normalised(parts[0]), parts[1], metadata});
    }
  }
}

Python Python::find(Context& context) {
  if (const auto chosen = environment_variable("BAKEOFF_PYTHON"))
    return ask(context, find_on_path(*chosen).value_or(fs::absolute(*chosen)), "BAKEOFF_PYTHON=" + *chosen);
  const auto active = environment_variable("VIRTUAL_ENV");
  const auto executable = active ? fs::path(*active) / "bin/python" : find_on_path("python3");
  try {
    return executable ? ask(context, *executable, executable->string()) : Python();
  } catch (const InputError& error) {
    Python none;
    none.fault_ = error.what();
    return none;
  }
}

Python Python::ask(Context& context, const fs::path& executable, const std::string& subject) {
  // -P keeps the current folder off the path, and needs 3.11 as the hosted worker does.
  const fs::path answer = context.scratch.fresh(".paths");
  const fs::path log = context.scratch.fresh(".log");
  const char* script =
      "import os, sys; open(sys.argv[1], 'wb').write(b'\\0'.join(map(os.fsencode, sys.path)))";
  const auto exit =
      Process(context.supervisor, {{executable, "-P", "-c", script, answer}, context.environment, log})
          .wait(60);
  if (exit && exit->signal != 0) throw Error("{} {} as it started", executable.string(), exit->describe());
  const std::string paths = read_text(answer).value_or("");
  const auto folders = split(paths, '\0');
  if (!exit || !exit->succeeded() || paths.empty()) {
    context.scratch.require_room();
    const std::string said = one_line(read_tail(log, 300), 300);
    throw InputError("{} is not Python 3.11 or later{}", subject, said.empty() ? "" : ": " + said);
  }
  return {context, executable, {folders.begin(), folders.end()}};
}

Python Python::in_plain_venv(const Context& context, const fs::path& folder) {
  auto site_folders = glob(folder / "lib/python3*");
  for (auto& site : site_folders) site /= "site-packages";
  return {context, folder / "bin/python", site_folders};
}

std::vector<std::string> Python::lacking(const std::vector<std::string>& packages) const {
  std::vector<std::string> names;
  for (const auto& wanted : packages) {
    if (!package(wanted)) add_once(names, split(wanted, '|').front());
  }
  return names;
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
