#include "engine/run.hpp"

#include <algorithm>
#include <set>

#include "core/error.hpp"
#include "core/text.hpp"
#include "core/units.hpp"
#include "engine/exit_code.hpp"
#include "engine/race.hpp"
#include "record/conclude.hpp"
#include "record/regression.hpp"

namespace bakeoff {
namespace {

/// However short the time, a task is judged on this many samples if there are as many.
constexpr std::size_t least_task_samples = 256;

/// Empty unless the model has an operator whose work follows its inputs' values.
std::string varying_work_note(const ModelDescription& model, const Paper& paper) {
  std::vector<std::string> names;
  for (const auto& entry : model.inventory.operators) {
    std::string name = lower_case(entry.first);
    std::erase(name, '_');
    if (name == "loop" || name == "while" || name.find("nonmaxsuppression") != name.npos ||
        name.find("nms") != name.npos)
      names.push_back(entry.first);
  }
  if (names.empty()) return "";
  std::size_t least = SIZE_MAX, most = 0;
  for (const Tensors& answer : paper.reference->answers) {
    std::size_t values = 0;
    for (const Tensor& output : answer) values += output.size();
    least = std::min(least, values);
    most = std::max(most, values);
  }
  return fmt::format("The work of {} depends on the data. A call here gave {}{}{}.", list_in_words(names),
                     least < most ? format_count(least) + " to " : "", count_of(most, "output value"),
                     paper.feed.has_generated()
                         ? " on generated inputs, so the times may not be those of real ones; give --data"
                         : "");
}

class Contest {
 public:
  Contest(Job& job, Plan& plan) : job_(job), context_(job.context), plan_(plan) {}

  Record execute() {
    std::optional<Counters> before;
    int signal = 0;
    try {
      convert();
      before = context_.probe.counters();
      Oracle oracle(job_.launcher(), job_.preparer());
      for (const Row& row : plan_.rows) heats_.insert(record_.heat_of(row));
      for (; !heats_.empty(); heats_.erase(heats_.begin())) race(*heats_.begin(), oracle);
    } catch (const Interrupted& interrupted) {
      signal = interrupted.signal;
    }
    if (before) record_.conditions = conditions_between(*before, context_.probe.counters());
    close_rows();
    close_record(job_, record_, signal);
    return std::move(record_);
  }

  std::map<std::size_t, Reference> consult() {
    convert();
    heats_ = {0};
    Oracle oracle(job_.launcher(), job_.preparer());
    std::map<std::size_t, Reference> references;
    for (std::size_t workload = 0; workload < workloads_.size(); ++workload) {
      if (!plan_.references[workload]) continue;
      std::vector<std::size_t> rows;
      for (std::size_t row = 0; row < plan_.rows.size(); ++row) {
        if (plan_.rows[row].workload == workload) rows.push_back(row);
      }
      context_.progress.begin("consulting the reference");
      const Feed feed = job_.feed(workload);
      auto reference = course_for(workload, rows, feed, effort_named(record_.method.effort).value(), oracle)
                           .paper.reference;
      if (reference) references.emplace(workload, std::move(*reference));
    }
    return references;
  }

 private:
  void convert() {
    const Stopwatch watch;
    job_.preparer().prepare(plan_);
    job_.hold_out(plan_);
    record_ = job_.head;
    record_.notes.insert(record_.notes.end(), plan_.notes.begin(), plan_.notes.end());
    record_.wall_s["convert"] = watch.seconds();
  }

  std::optional<Reference> find_reference(std::size_t workload, const Paper& paper, Oracle& oracle) {
    if (const auto& expected = job_.inputs.given[workload]->expected; !expected.empty())
      return Reference{"your expected outputs", expected, {.excuses_ties = false}};
    if (auto sent = job_.answered_ahead ? job_.answered_ahead(workload, paper.feed) : std::nullopt)
      return sent;
    auto& candidate = plan_.references[workload];
    std::string why = job_.answered_ahead ? "the sending machine has none"
                                          : "no backend is the reference for " + job_.sources.front().format;
    try {
      if (candidate) return oracle.consult(*candidate, paper.feed, paper.fresh_check, paper.ration);
    } catch (const Fault& fault) {
      why = fmt::format("{}: {}",
                        candidate->source->reference.backend != nullptr ? candidate->backend->manifest.name
                                                                        : candidate->name,
                        one_line(fault.reason, 200));
    }
    add_once(
        record_.notes,
        fmt::format("The usual reference gave no answers ({}), so the first row that ran stands in for it.",
                    why));
    return std::nullopt;
  }

  std::vector<std::size_t> starters(std::size_t heat) {
    std::vector<std::size_t> rows;
    for (std::size_t row = 0; row < plan_.rows.size(); ++row) {
      if (record_.heat_of(plan_.rows[row]) != heat) continue;
      auto& fault = plan_.candidates[row].fault;
      if (!fault && job_.deadline.remaining_s() <= 0)
        fault = Fault{Status::timeout, "start", "not reached within --time-limit"};
      if (!fault) rows.push_back(row);
    }
    // Should a row have to stand in for the reference, it is one in full precision.
    std::stable_partition(rows.begin(), rows.end(),
                          [&](std::size_t row) { return !plan_.candidates[row].is_lowered(); });
    return rows;
  }

  double share_s() const { return job_.deadline.remaining_s() / static_cast<double>(heats_.size()); }

  void race(std::size_t heat, Oracle& oracle) {
    const std::vector<std::size_t> rows = starters(heat);
    if (rows.empty()) return;
    const bool is_one_of_many = plan_.rows.front().workload != plan_.rows.back().workload;
    context_.progress.begin(fmt::format("racing {}", count_of(rows.size(), "candidate")) +
                            (record_.method.scenario.picks_batch || !plan_.rows.front().function.empty()
                                 ? ""
                                 : fmt::format(" at batch {}", workloads_[heat].batch)) +
                            (is_one_of_many && !record_.method.scenario.picks_batch
                                 ? fmt::format(" ({} of {})", heat + 1, workloads_.size())
                                 : ""));
    Effort effort = effort_named(record_.method.effort).value();
    effort.check_cap_s = std::min(effort.check_cap_s, share_s() / 8 / static_cast<double>(rows.size()));
    effort.warm_up_cap_s = std::min(effort.warm_up_cap_s, share_s() / 8 / static_cast<double>(rows.size()));
    // Every turn of a run is as long as the first.
    if (auto& duration_s = record_.method.scenario.duration_s; duration_s && !has_raced_) {
      const double most_s = share_s() / 1.5 / static_cast<double>(rows.size());
      record_.workloads[heat].cut_short = most_s < *duration_s;
      duration_s = std::min(*duration_s, most_s);
    }
    has_raced_ = true;

    std::map<std::size_t, std::vector<std::size_t>> rows_by_workload;
    for (const std::size_t row : rows) rows_by_workload[plan_.rows[row].workload].push_back(row);
    std::deque<Feed> feeds;
    std::map<std::size_t, Course> courses;
    for (const auto& [workload, own] : rows_by_workload)
      courses.emplace(workload,
                      course_for(workload, own, feeds.emplace_back(job_.feed(workload)), effort, oracle));

    const std::uint64_t memory = job_.settings.max_memory_bytes.value_or(
        context_.probe.available_bytes().value_or(UINT64_MAX) / 10 * 9);
    Race race(context_, {share_s(), job_.deadline.remaining_s(), memory}, record_, heat);
    for (const std::size_t row : rows) {
      race.enter(courses.at(plan_.rows[row].workload), plan_.candidates[row], plan_.rows[row],
                 baseline_of(record_.method, plan_.rows, plan_.rows[row]));
    }
    race.run();
    for (const auto& [workload, own] : rows_by_workload) {
      const auto& reference = courses.at(workload).paper.reference;
      if (has_task(own) && reference && reference->card && !reference->card->beats_guessing()) {
        add_once(record_.notes,
                 "The reference does not clearly beat chance on these labels, so lower precisions were "
                 "judged as if "
                 "there were none. Check the labels' order and the inputs' scale.");
      }
      suspect_baked_batch(workloads_[workload], own);
      sketch_inputs(workload, own, courses.at(workload).paper.feed);
      if (reference && workload == 0)
        if (const auto note = varying_work_note(job_.sources.front().description, courses.at(workload).paper);
            !note.empty())
          add_once(record_.notes, note);
    }
  }

  /// Of as many calls as any row's answers were sketched for.
  void sketch_inputs(std::size_t workload, const std::vector<std::size_t>& rows, const Feed& feed) {
    std::size_t count = 0;
    for (const std::size_t row : rows) count = std::max(count, plan_.rows[row].longer_sketches.size());
    Sketcher sketcher;
    for (std::size_t call = 0; sketcher.longer().size() < count && call < feed.size(); ++call)
      sketcher.add(feed.call(call));
    record_.workloads[workload].longer_sketches = sketcher.longer();
  }

  bool has_task(const std::vector<std::size_t>& rows) const {
    return std::ranges::any_of(rows,
                               [&](std::size_t row) { return plan_.candidates[row].is_judged_by_task; });
  }

  Course course_for(std::size_t workload, const std::vector<std::size_t>& rows, const Feed& feed,
                    const Effort& effort, Oracle& oracle) {
    Course course{job_.launcher(), job_.preparer(), effort,
                  paper_for(job_.sources.front(), workloads_[workload], feed, job_.settings),
                  record_.method.scenario};
    course.device_warm_s = std::min({course.device_warm_s, share_s() / 8 / static_cast<double>(rows.size()),
                                     job_.settings.timeout_s / 4});
    Paper& paper = course.paper;
    if (Sketch& sketch = record_.workloads[workload].sketch; sketch.empty()) sketch = sketch_of(feed.call(0));

    const std::size_t task_calls = (least_task_samples - 1) / static_cast<std::size_t>(feed.batch()) + 1;
    paper.ration = {std::max(paper.rotation, has_task(rows) ? task_calls : 0), effort.check_cap_s / 3};
    const Stopwatch watch;
    paper.reference = find_reference(workload, paper, oracle);
    record_.wall_s["reference"] += watch.seconds();
    // Labels that do not fit the model are the caller's mistake, and no row's fault.
    if (workload == 0 && feed.labels() && paper.reference)
      Scorecard(*feed.labels(), paper.reference->answers.front(), feed.batch());
    return course;
  }

  void suspect_baked_batch(const Workload& workload, const std::vector<std::size_t>& rows) {
    const auto is_refused = [&](std::size_t row) {
      return plan_.rows[row].status == Status::failed || plan_.rows[row].status == Status::unsupported;
    };
    if (workload.batch > 1 && std::ranges::any_of(workload.inputs, &WorkloadInput::batched) &&
        std::ranges::all_of(rows, is_refused)) {
      add_once(record_.notes,
               "Where every runtime fails at a batch size above 1, the model may have a batch size baked in, "
               "although it declares an open one.");
    }
  }

  void note_gpu(const std::string& uuid) {
    for (const Gpu& gpu : context_.devices.at_start()) {
      if (gpu.uuid == uuid && std::ranges::count(record_.gpus, uuid, &Gpu::uuid) == 0)
        record_.gpus.push_back(gpu);
    }
  }

  void close_rows() {
    for (std::size_t index = 0; index < plan_.rows.size(); ++index) {
      Row& row = plan_.rows[index];
      const Candidate& candidate = plan_.candidates[index];
      if (candidate.fault) candidate.fault->mark(row);
      if (row.status == Status::ok && row.slices.empty())
        Fault{Status::failed, "interrupted", "the run ended before it was timed"}.mark(row);
      if (row.on_device) note_gpu(row.on_device->uuid);
      const std::string runtime =
          row.backend + (candidate.backend->python_was_named ? ":python=" + row.options.at("python") : "");
      if (row.facts.contains("version")) record_.runtimes[runtime] = row.facts["version"];
      if (candidate.backend->package) record_.runtimes[runtime] = candidate.backend->package->version;
    }
    record_.results = std::move(plan_.rows);
  }

  Job& job_;
  Context& context_;
  Plan& plan_;
  const std::vector<Workload>& workloads_ = job_.inputs.workloads;
  Record record_ = job_.head;
  std::set<std::size_t> heats_;  ///< Those that are not over.
  bool has_raced_ = false;
};

}  // namespace

void close_record(const Job& job, Record& record, int signal) {
  conclude(record);
  record.interrupted = signal != 0;
  std::vector<std::string> names;
  for (const BackendChoice& choice : job.named) {
    if (choice.backend != nullptr) names.push_back(format_choice(choice));
  }
  record.exit_code = signal != 0 ? 128 + signal : exit_code(record, job.settings.devices, names);
  record.wall_s["total"] = job.watch.seconds();
}

Record contest(Job& job, Plan& plan) { return Contest(job, plan).execute(); }

std::map<std::size_t, Reference> answer_ahead(Job& job, Plan& plan) { return Contest(job, plan).consult(); }

Record run(Context& context, const Catalog& catalog, RunSettings settings) {
  Job job(context, catalog, std::move(settings));
  Plan plan = job.plan();
  return contest(job, plan);
}

}  // namespace bakeoff
