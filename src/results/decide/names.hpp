// Rows and workloads get short names here, which mention a setting only if it varies.
#pragma once

#include "results/record/record.hpp"

namespace bakeoff {

class Names {
 public:
  explicit Names(const Record& record);

  bool source_varies = false, precision_varies = false, device_varies = false, threads_vary = false,
       batch_varies = false, pipeline_varies = false, concurrency_varies = false;

  static std::string backend(const Row& row);     ///< It includes the options and the copy number.
  std::string candidate(const Row& row) const;    ///< It includes every other setting that varies.
  std::string workload(std::size_t index) const;  ///< An example is "batch 8, seq 128".
  std::string in_full(const Row& row) const;      ///< It includes the workload, if there are several.

 private:
  const Record& record_;
};

}  // namespace bakeoff
