// A call from Python costs microseconds that a call from C++ does not, so rivals are given one host.
#pragma once

#include "pipeline/plan/spec.hpp"

namespace bakeoff {

/// Moves the specs to `host`, or if that is empty to Python as soon as one of them is there. A spec with the
/// option "host" stays, and so do the others of its backend if `host` is empty. Of the backends that have no
/// native host, a `named` one is an InputError and any other is left out. `notes` gains who was left out or
/// could not move.
void share_host(const Catalog& catalog, std::string host, const std::vector<BackendChoice>& named,
                const std::vector<Source>& sources, std::vector<CandidateSpec>& specs,
                std::vector<std::string>& notes);

}  // namespace bakeoff
