// The settings that a tuning may try. Manifests say what each backend has.
#pragma once

#include "engine/job.hpp"

namespace bakeoff {

struct Change {
  /// A change of load is worth trying again after any other, and one of conversion may mend wrong answers.
  enum class Kind { load, conversion, runtime };

  std::string knob;   ///< Changes to one knob exclude each other.
  std::string label;  ///< "1 thread".
  Kind kind = Kind::runtime;
  Entry entry;
};

class Space {
 public:
  /// `host` is empty for Python's where it can be had. Throws InputError if no backend can be shipped.
  Space(Job& job, const std::string& host);

  /// Each backend at each precision, with nothing else changed. The default comes first.
  std::vector<Entry> starts(std::size_t workload) const;
  /// All that differ from `entry` in one thing. `workloads` are the batch sizes to choose from.
  std::vector<Change> changes(const Entry& entry, const std::vector<std::size_t>& workloads) const;
  /// Different entries have different names.
  std::string name_of(const Entry& entry) const;

 private:
  void admit(const BackendChoice& choice, const std::string& host, bool is_named);
  BackendChoice choose(const Manifest& manifest, Settings options, const std::string& host) const;
  void add_option_changes(const Entry& entry, std::vector<Change>& changes) const;

  Job& job_;
  std::vector<BackendChoice> contenders_;
};

}  // namespace bakeoff
