#include "suite/errand.hpp"

#include "core/error.hpp"
#include "core/version.hpp"
#include "engine/exit_code.hpp"
#include "engine/run.hpp"

namespace bakeoff {

Record failed_record(const RunSettings& settings, Status status, const std::string& reason) {
  Record record{.version = version,
                .command = settings.command,
                .exit_code = exit_fault,
                .method = {.effort = settings.effort},
                .workloads = {{}}};
  for (const auto& source : settings.sources) record.sources.push_back({source});
  Fault{status, "open", reason}.mark(
      record.results.emplace_back(Row{.name = "the run", .backend = "the run"}));
  return record;
}

Record run_at(Context& context, const Catalog& catalog, const RunSettings& settings, const Venue& venue) {
  Record record;
  try {
    record = venue.kind == Venue::Kind::ssh ? run_over_ssh(context, catalog, settings, venue)
                                            : run(context, catalog, settings);
  } catch (const InputError&) {
    throw;
  } catch (const RefusedThere& error) {
    record = failed_record(settings, Status::failed, error.what());
  } catch (const std::exception& error) {
    record = failed_record(settings, Status::unavailable, error.what());
  }
  record.on = venue.name;
  return record;
}

}  // namespace bakeoff
