#include "engine/predict.hpp"

#include "core/units.hpp"
#include "data/split.hpp"

namespace bakeoff {
namespace {

void answer_photos(Job& job, const Candidate& candidate, const Row& row, const TakeAnswer& take) {
  const Given& given = *job.inputs.given[row.workload];
  const Feed feed = job.feed(row.workload).naming_photos(candidate.load.pipeline.has_value());
  const auto files = given.photos->files.whole().strings();
  const auto batch = static_cast<std::size_t>(feed.batch());
  Worker worker(job.launcher(), candidate, job.context.scratch.fresh("-" + row.backend + ".log"));
  const Settings facts = worker.ask("load", candidate.load).body.facts;
  if (facts.contains("device") && facts.at("device") != row.device)
    throw Fault{Status::unavailable, "load", "the runtime fell back to " + facts.at("device")};
  for (std::size_t first = 0; first < files.size(); first += batch) {
    const Tensors outputs = worker.answer(feed.call(first / batch), false).tensors;
    for (std::size_t sample = 0; sample < std::min(batch, files.size() - first); ++sample) {
      Tensors own = outputs;
      for (Tensor& output : own) {
        if (batch > 1 && !output.shape.empty() && output.shape[0] == feed.batch())
          output = Array::of(output).rows(sample, 1);
      }
      take(row, files[first + sample], own);
    }
    job.context.progress.detail(count_of(first, "photo"));
  }
}

}  // namespace

std::vector<Row> predict(Job& job, const TakeAnswer& take) {
  Plan plan = job.plan();
  plan.references.clear();
  job.preparer().prepare(plan);
  job.context.progress.begin("predicting");
  for (std::size_t index = 0; index < plan.rows.size(); ++index) {
    Candidate& candidate = plan.candidates[index];
    Row& row = plan.rows[index];
    for (bool has_route = !candidate.fault; has_route;) {
      try {
        answer_photos(job, candidate, row, take);
        candidate.fault.reset();
        break;
      } catch (const Fault& fault) {
        if (!candidate.fault) candidate.fault = fault;
        has_route = may_be_the_files_fault(fault.status) && !job.preparer().reroute(candidate, &row);
      }
    }
    if (candidate.fault) candidate.fault->mark(row);
  }
  return std::move(plan.rows);
}

}  // namespace bakeoff
