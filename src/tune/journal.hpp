// Keeps the records of a search's races, so that the same command goes on where it was interrupted.
#pragma once

#include "engine/job.hpp"

namespace bakeoff {

/// A search decides by its records alone, so replaying them leads to the same place. They only steer: the
/// final race is never kept.
class Journal {
 public:
  explicit Journal(const Job& job);

  /// `race` tells it from the job's others. A damaged record is not found.
  std::optional<Record> find(const std::string& race) const;
  /// Failing to write costs only the resumption.
  void keep(const std::string& race, const Record& record) const;
  void discard() const;

 private:
  fs::path file_of(const std::string& race) const;
  fs::path folder_;
};

}  // namespace bakeoff
