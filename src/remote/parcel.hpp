// All that another machine needs to do a run: its settings, its files, what was converted for it, and the
// reference's answers. Both sides have the same version of bakeoff.
#pragma once

#include "core/json.hpp"
#include "engine/job.hpp"

namespace bakeoff {

struct ParcelFile {
  std::string name;  ///< Where it goes within the parcel's folder.
  std::string hash;
  std::uint64_t bytes = 0;
  bool is_model = false;  ///< Runtimes refuse weights that are links, so it is copied.
};

void fields(auto& field, ParcelFile& value) {
  field("name", value.name);
  field("hash", value.hash);
  field("bytes", value.bytes);
  field("is_model", value.is_model);
}

struct Parcel {
  Json contents;
  std::vector<ParcelFile> files;
  std::map<std::string, fs::path> origins;  ///< By hash.
};

/// Converts as far as results do not depend on the machine, and has the reference answer. `backends` are
/// those that can run on the `far` one. Throws InputError for a wrong call.
Parcel pack(Context& context, const Catalog& catalog, RunSettings settings, const Machine& far,
            const std::vector<std::string>& backends);

/// `folder` holds the files.
Record run_parcel(Context& context, const Catalog& catalog, const Json& contents, const fs::path& folder);

}  // namespace bakeoff
