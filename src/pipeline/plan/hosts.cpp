#include "pipeline/plan/hosts.hpp"

#include <set>

#include "base/core/error.hpp"
#include "base/core/text.hpp"

namespace bakeoff {

void share_host(const Catalog& catalog, std::string host, const std::vector<BackendChoice>& named,
                const std::vector<Source>& sources, std::vector<CandidateSpec>& specs,
                std::vector<std::string>& notes) {
  const auto name_of = [](const CandidateSpec& spec) { return spec.choice.backend->manifest.name; };
  const auto is_in_python = [](const CandidateSpec& spec) {
    return spec.choice.backend->missing.empty() && spec.choice.backend->adapter.host == "python";
  };
  std::set<std::string> pinned, unpinned;
  for (const CandidateSpec& spec : specs)
    (spec.choice.options.contains("host") ? pinned : unpinned).insert(name_of(spec));
  // A backend that is given both ways is there to have its hosts compared.
  const auto leads = [&](const CandidateSpec& spec) {
    return is_in_python(spec) && !(pinned.contains(name_of(spec)) && unpinned.contains(name_of(spec)));
  };
  const bool is_asked = !host.empty();
  if (!is_asked && std::ranges::any_of(specs, leads)) host = "python";
  if (host.empty()) return;

  std::vector<std::string> unmoved;
  for (CandidateSpec& spec : specs) {
    if ((is_asked ? spec.choice.options.contains("host") : pinned.contains(name_of(spec))) ||
        spec.choice.backend->adapter.host == host)
      continue;
    const auto moved = hosted_in(catalog, spec.choice, host);
    const bool can_move =
        moved && (host == "native" || (moved->backend->missing.empty() &&
                                       (spec.concurrency == 1 || !moved->backend->adapter.is_serial) &&
                                       first_beyond_numpy(sources[spec.source].description) == nullptr));
    if (can_move) {
      spec.choice = *moved;
    } else if (host == "native" && std::ranges::any_of(named, [&](const BackendChoice& choice) {
                 return choice.backend != nullptr && choice.backend->manifest.name == name_of(spec);
               })) {
      throw InputError("{} has no native host", format_choice(spec.choice));
    } else if (host == "native" || spec.choice.backend->missing.empty()) {
      add_once(unmoved, name_of(spec));
    }
  }
  if (unmoved.empty()) return;
  if (host == "python") {
    notes.push_back(fmt::format("Python cannot make these calls of {} here, so they were timed from C++.",
                                list_in_words(unmoved)));
    return;
  }
  std::erase_if(specs, [&](const CandidateSpec& spec) {
    return contains(unmoved, name_of(spec)) && !spec.choice.options.contains("host");
  });
  if (specs.empty()) throw InputError("no installed backend with a native host takes this model");
  notes.push_back(fmt::format("Left out for want of a native host: {}.", list_in_words(unmoved)));
}

}  // namespace bakeoff
