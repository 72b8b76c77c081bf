#include "pipeline/race/query_racer.hpp"

#include "base/core/text.hpp"

namespace bakeoff {
namespace {

/// A turn is the prefill, or one step, or as many steps as begin within this time. A quick step would lose a
/// notable share of its time to the caches and the threads that its rivals have left cold.
constexpr double query_turn_s = 0.1;

}  // namespace

double QueryRacer::check_first() {
  const Stopwatch watch = engine_.stopwatch();
  if (!workload_.checks.reference) become_reference(take_logits(*worker_, *workload_.checks.queries));
  checker_ = QueryChecker(workload_.checks, candidate_);
  checker_.check(*worker_);
  if (row_.workload == 0) candidate_.continuation = checker_.continuation(*worker_);
  row_.setup.first_call_s = checker_.first_call_s();
  row_.sketch = checker_.sketches().first();
  row_.stage_names = {prefill_stage, steps_stage};
  const auto fact = [&](const char* name) { return take(row_.facts, name).value_or(""); };
  row_.generation = {parse_number(fact("bits-per-weight")), fact("cache"), fact("activations")};
  judge("check");
  const double unrepeated_s = watch.seconds();
  warm_up();
  return unrepeated_s;
}

void QueryRacer::check_again() {
  checker_.check_again(*worker_);
  judge("check");
  warm_up();
}

void QueryRacer::check_last() {
  const ResidentBytes resident = checker_.check_again(*worker_).resident;
  row_.generation->mapped_bytes = resident.mapped;
  row_.generation->private_bytes = resident.all - resident.mapped;
}

/// A runtime prepares each new length of its cache when it first meets it, so a whole query goes untimed.
void QueryRacer::warm_up() {
  const Slice slice = ask_query(workload_.checks.queries->text.size() * 2 / 3, -1, true);
  call_s_ = slice.median_s();
  if (workload_.threads_differ) busy_cpus_ = slice.cpu_s / call_s_;
  row_.peak_bytes = std::max(row_.peak_bytes.value_or(0), worker_->peak_bytes());
}

/// A row with more threads than its rivals may need a lead-in to wake its CPUs. None fits in the middle of a
/// query, so such rivals take a whole query in each turn.
Slice QueryRacer::begin_slice(std::size_t /*turn*/, int cpu, std::uint64_t seed, double lead_in_s) {
  if (lead_in_s > 0) ask_query(seed + workload_.checks.queries->text.size() / 2, cpu, true);
  return ask_query(seed, cpu, workload_.threads_differ);
}

Slice QueryRacer::ask_query(std::uint64_t number, int cpu, bool is_whole) {
  query_ = workload_.checks.queries->timed(number);
  given_ = 0;
  Slice slice{.samples_ns = {0}, .stages_ns = {{prefill_stage, {0}}, {steps_stage, {0}}}};
  take_turn(slice, cpu);
  while (is_whole && given_ < query_.tokens.size()) take_turn(slice, slice.cpu);
  return slice;
}

bool QueryRacer::continue_slice(std::optional<Slice>& slice, int cpu) {
  if (!slice || given_ == query_.tokens.size()) return false;
  attempt([&] { take_turn(*slice, cpu); });
  slice->wall_s = engine_.watch.seconds() - slice->start_s;
  if (!can_run()) slice.reset();
  return slice.has_value();
}

void QueryRacer::take_turn(Slice& slice, int cpu) {
  const std::size_t prompt = given_ == 0 ? query_.prompt : 0;
  const Reply reply =
      worker_->append("race", {prompt, query_turn_s, false, cpu}, std::span(query_.tokens).subspan(given_))
          .body;
  double lost_ns = slice.preempted_share * static_cast<double>(slice.samples_ns[0]);
  for (const std::int64_t call_ns : reply.samples_ns) {
    slice.stages_ns[given_ == 0 ? prefill_stage : steps_stage][0] += call_ns;
    slice.samples_ns[0] += call_ns;
    lost_ns += reply.preempted_share * static_cast<double>(call_ns);
    given_ += given_ == 0 ? prompt : 1;
  }
  slice.preempted_share = lost_ns / static_cast<double>(slice.samples_ns[0]);
  slice.cpu_s += reply.seconds;
  slice.cpu = reply.cpu;
}

}  // namespace bakeoff
