// Short names for rows and workloads: a setting is mentioned only if it varies.
#pragma once

#include "record/record.hpp"

namespace bakeoff {

class Names {
 public:
  explicit Names(const Record& record);

  bool source_varies = false, precision_varies = false, device_varies = false, threads_vary = false,
       batch_varies = false, pipeline_varies = false, concurrency_varies = false;

  static std::string backend(const Row& row);     ///< With its options and copy number.
  std::string candidate(const Row& row) const;    ///< With every other setting that varies.
  std::string workload(std::size_t index) const;  ///< "batch 8, seq 128".
  std::string in_full(const Row& row) const;      ///< With its workload, if there are several.

 private:
  const Record& record_;
};

}  // namespace bakeoff
