// The whole job: open, plan, convert, check, race, conclude.
#pragma once

#include "engine/job.hpp"

namespace bakeoff {

/// Throws InputError for a wrong call, before converting anything. Once there are rows, an interruption gives
/// a record of the results so far; before that it is thrown.
Record run(Context& context, const Catalog& catalog, RunSettings settings);

/// All of it after the planning. The plan's candidates are left as they were raced.
Record contest(Job& job, Plan& plan);
/// Only converts, and consults the reference on each workload that needs one. For a race on another machine.
std::map<std::size_t, Reference> answer_ahead(Job& job, Plan& plan);

/// Ranks the rows, and sets the exit status. `signal` is the one that interrupted the job, or 0.
void close_record(const Job& job, Record& record, int signal);

}  // namespace bakeoff
