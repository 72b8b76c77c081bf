// This engine's workers answer from memory, and its clock moves only when they work. Its model is y = 2x.
#pragma once

#include <deque>
#include <protozero/pbf_writer.hpp>

#include "bakeoff/adapter.h"
#include "base/core/error.hpp"
#include "base/core/text.hpp"
#include "commands/settings/settings.hpp"
#include "inputs/formats/array_formats.hpp"
#include "pipeline/evaluate/evaluator.hpp"
#include "pipeline/evaluate/model_problem.hpp"
#include "results/report/terminal.hpp"
#include "support.hpp"

namespace bakeoff {

struct ScriptedClock final : Clock {
  std::chrono::nanoseconds now() const override { return time; }
  void pass(double seconds) { time += std::chrono::nanoseconds(std::llround(seconds * 1e9)); }

  std::chrono::nanoseconds time{};
};

struct AskedCall {
  std::string precision;
  double sample = 0;  ///< This is its input's first value.
};

/// It does what the options of the backend "fake" say; see FakeEngine.
class FakeWorker final : public WorkerConnection {
 public:
  FakeWorker(ScriptedClock& clock, std::vector<LoadRequest>& loads, std::vector<AskedCall>& asked)
      : clock_(clock), loads_(loads), asked_(asked) {
    clock.pass(0.05);
  }

  void send(const Request& request, const Tensors& tensors, double /*limit_s*/) override {
    requests_.push_back({request, tensors});
  }

  Message<Reply> receive(double limit_s) override {
    const Message<Request> request = std::move(requests_.front());
    requests_.pop_front();
    attached_ = request.tensors;
    Message<Reply> reply = std::visit([&](const auto& body) { return on(body); }, request.body);
    if (calls_ > 0 && has_fault("crash"))
      throw Fault{Status::crashed, "", "the worker was killed by SIGSEGV"};
    if (calls_ > 0 && has_fault("hang")) {
      clock_.pass(limit_s);
      throw Fault{Status::timeout};
    }
    reply.body.peak_bytes = static_cast<std::uint64_t>(number("memory_mb", 1) * 1e6);
    return reply;
  }

 private:
  std::string option(const std::string& name) const {
    return load_.options.contains(name) ? load_.options.at(name) : "";
  }
  double number(const std::string& name, double otherwise) const {
    return option(name).empty() ? otherwise : std::stod(option(name));
  }
  bool has_fault(const std::string& kind) const {
    return option("fault") == kind && calls_ >= number("after", 0);
  }
  /// A shortcut takes three quarters off, and int8 half unless it is told otherwise. Care adds 12%.
  double call_s() const {
    const bool is_short = option("shortcut") == "yes" || option("shortcut") == "cheat";
    return number("call_ms", 1) * 1e-3 / (is_short ? 4 : 1) * (option("care") == "1.5" ? 1.12 : 1) /
           (load_.precision == "int8" ? number("int8_gain", 2) : 1);
  }
  static std::int64_t nanoseconds(double seconds) { return std::llround(seconds * 1e9); }

  void call(const Tensors& inputs, std::size_t count = 1) {
    calls_ += static_cast<double>(count);
    clock_.pass(call_s() * static_cast<double>(count));
    std::vector<double> values = inputs.at(0).numbers();
    const bool is_wrong = has_fault("wrong") || option("shortcut") == "cheat" ||
                          (has_fault("wrong-if-pinned") && load_.artifact.ends_with("pin"));
    const double error =
        number("int8_error", 0.01) / (load_.artifact.ends_with("unbiased") ? 10 : 1) / number("care", 1);
    for (double& value : values) value *= is_wrong ? 3 : load_.precision == "int8" ? 2 + 2 * error : 2;
    outputs_ = {floats(inputs[0].shape, values)};
  }

  Message<Reply> on(const LoadRequest& request) {
    loads_.push_back(load_ = request);
    kept_.clear();
    const bool fails_as_reference = request.options.empty() && request.artifact.ends_with("odd.onnx");
    if (fails_as_reference || has_fault("refuses") ||
        (has_fault("refuses-source") && request.artifact.ends_with(".onnx")))
      return {{.status = BAKEOFF_UNSUPPORTED, .error = "no such operator"}};
    Reply reply{.facts = {{"device", "cpu"}, {"precision", request.precision}}};
    if (request.precision != "fp32") reply.facts["computed"] = "all of it";
    return {reply};
  }
  Message<Reply> on(const AnswerRequest& request) {
    call(attached_);
    asked_.push_back({load_.precision, attached_.at(0).at(0)});
    if (request.keep) kept_.push_back(attached_);
    return {{.seconds = call_s()}, outputs_};
  }
  Message<Reply> on(const WarmUpRequest& /*request*/) {
    call(kept_.back(), 2);
    return {{.seconds = call_s(), .calls = 2, .busy_cpus = static_cast<double>(load_.threads)}};
  }
  Message<Reply> on(const SliceRequest& request) {
    if (has_fault("interrupted-when-relaunched") &&
        std::ranges::count(loads_, load_.options, &LoadRequest::options) > 1)
      throw Interrupted{2};
    const std::size_t count = std::max<std::size_t>(3, request.single_calls);
    const bool is_drowsy = has_fault("wakes-slowly") && load_.threads > 1 && request.rewarm_s < 0.1 &&
                           clock_.time != idle_since_;
    call(kept_.at(request.inputs), count);
    clock_.pass(request.rewarm_s);
    idle_since_ = clock_.time;
    return {{.calls = 1, .samples_ns = std::vector(count, nanoseconds(call_s() * (is_drowsy ? 1.29 : 1)))}};
  }
  /// Calls arrive evenly, and one that finds the lane busy waits.
  Message<Reply> on(const TrafficRequest& request) {
    Reply reply{.completed = request.rate > 0 ? 0 : load_.concurrency * request.window_s / call_s()};
    const double period_s = request.rate > 0 ? 1 / request.rate : call_s();
    for (std::size_t index = 0; index < std::max<std::size_t>(1, request.calls); ++index) {
      reply.samples_ns.push_back(
          nanoseconds(call_s() + static_cast<double>(index) * std::max(0.0, call_s() - period_s)));
      call(kept_.at(request.inputs));
      clock_.pass(std::max(0.0, period_s - call_s()));
    }
    if (request.rate == 0) clock_.pass(request.window_s);
    first_kept_ = request.inputs;
    return {reply};
  }
  Message<Reply> on(const LastOutputsRequest& request) {
    if (request.lane > 0 || load_.concurrency > 1)
      call(kept_.at((first_kept_ + request.lane) % kept_.size()));
    return {{}, outputs_};
  }
  Message<Reply> on(const auto& /*request*/) { return {}; }

  ScriptedClock& clock_;
  std::vector<LoadRequest>& loads_;
  std::vector<AskedCall>& asked_;
  std::deque<Message<Request>> requests_;
  LoadRequest load_;
  Tensors attached_, outputs_;
  std::vector<Tensors> kept_;
  std::size_t first_kept_ = 0;
  double calls_ = 0;
  std::chrono::nanoseconds idle_since_{};
};

class FakeEngine : public testing::Test, Progress {
 protected:
  FakeEngine() {
    const std::string adapter = "[adapter]\nhost = 'native'\nfile = 'backend.toml'\n";
    folder.write("backends/honest/backend.toml",
                 "order = 1\n" + adapter + "[formats.onnx]\nextensions = ['.onnx']\n[routes]\nonnx = [[]]");
    folder.write("backends/fake/backend.toml",
                 "precisions = ['fp32', 'int8']\ndevices = ['cpu', 'cuda']\nconcurrency = "
                 "'copies'\nopen_shapes = true\n" +
                     adapter + R"(
      [options]
      call_ms = {}
      memory_mb = {}
      int8_error = {}
      int8_gain = {}
      fault = {}
      after = {}
      shortcut = { default = 'no', tune = ['yes', 'cheat'] }
      care = { default = '1', tune = ['1.5'], converting = true }
      placebo = { default = '0', tune = ['1', '2'] }
      [steps]
      pin = { shapes = 'exact', pass = 'onnx' }
      tidy = { pass = 'onnx' }
      unbias = { pass = 'onnx', samples = true }
      quantise = { shapes = 'exact', samples = true, options = ['care'] }
      [routes]
      onnx = [[], ['pin'], ['tidy']]
      [routes_at.int8]
      onnx = [['quantise']]
      [int8]
      repairs = ['unbias']
      [tune]
    )");
    const std::string hosted = "host = 'python'\nfile = 'backend.toml'\n", routes = "[routes]\nonnx = [[]]";
    folder.write("backends/either/backend.toml",
                 "default_for = []\n[[adapter]]\nhost = 'native'\n"
                 "file = 'backend.toml'\n[[adapter]]\n" +
                     hosted + routes);
    folder.write("backends/hosted/backend.toml", "default_for = []\n[adapter]\n" + hosted + routes);
    folder.write("_host.abi3.so", "");
    // This stands in for Python. Each step makes a file that is named for it.
    const fs::path python = folder.write("python", R"(#!/bin/sh
      [ "$2" = -c ] && echo nowhere >"$4" && exit
      step=${4##*/}; step=${step%.py}
      [ "$step" = quantise ] && facts='"calibrated": "yes"'
      [ "${6##*/}" = unbias ] && step=unbiased
      : >"$7/$step"
      echo "{\"file\": \"$step\", \"facts\": {$facts}}" >"$8")");
    fs::permissions(python, fs::perms::owner_all);
    setenv("BAKEOFF_PYTHON", python.c_str(), 1);
    unsetenv("BAKEOFF_BACKENDS");
    engine.emplace(static_cast<Progress&>(*this),
                   Platform{folder.path, folder.path / "cache", &clock, [this](Supervisor&, const Command&) {
                              return std::make_unique<FakeWorker>(clock, loads, asked);
                            }});
  }

  /// Adds the model, one thread and little effort to what is typed, unless it says otherwise.
  Settings settings_for(TypedSettings typed, Commands command = commands::run) const {
    typed.insert({{"source", {model}}, {"threads", {"1"}}, {"effort", {"quick"}}});
    return parse_settings(command, typed);
  }
  Record run(const TypedSettings& typed) {
    return Evaluator(ModelProblem(*engine, settings_for(typed).run)).evaluate().record;
  }

  std::string samples(std::int64_t count, std::uint64_t seed = 1) const {
    Random random(seed);
    std::vector<double> values(static_cast<std::size_t>(4 * count));
    for (double& value : values) value = random.uniform() - 0.5;
    std::ofstream file(folder.path / "x.npy", std::ios::binary);
    write_npy(file, floats({count, 4}, values));
    return folder.path / "x.npy";
  }

  static std::string said(const Record& record) { return render_terminal(record, {.columns = SIZE_MAX}); }
  static std::vector<Status> statuses(const Record& record) { return mapped(record.results, &Row::status); }

  TempFolder folder;
  std::string model = folder.write("double.onnx", model_file());
  ScriptedClock clock;
  std::vector<LoadRequest> loads;
  std::vector<AskedCall> asked;
  std::optional<Engine> engine;

 private:
  /// The model declares float[N, 4] x and y, by the field numbers of onnx.proto. No worker reads it.
  static std::string model_file() {
    const auto field = [](std::uint32_t tag, const std::string& value) {
      std::string message;
      protozero::pbf_writer(message).add_string(tag, value);
      return message;
    };
    const std::string type =
        field(2, field(1, "\x08\x01" + field(2, field(1, field(2, "N")) + field(1, "\x08\x04"))));
    return "\x08\x08" + field(7, field(11, field(1, "x") + type) + field(12, field(1, "y") + type));
  }

  void begin(const std::string& /*work*/) override {}
  void detail(const std::string& /*text*/) override {}
  /// It is called after each rest, which thus shows on the clock.
  void tick() override { clock.pass(1e-6); }
};

}  // namespace bakeoff
