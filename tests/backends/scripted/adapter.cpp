// A stand-in runtime that doubles its one float input, at a chosen cost and with a chosen fault.
#include "bakeoff/adapter.hpp"

#include <unistd.h>

#include <atomic>
#include <cmath>
#include <csignal>
#include <cstdio>
#include <fstream>
#include <future>
#include <thread>

namespace {

using namespace bakeoff::adapter;

class Scripted {
 public:
  explicit Scripted(const Load& load)
      : fault_(load.options.at("fault")),
        faulty_(fault_ != "none"),
        after_(std::stol(load.options.at("after"))),
        work_(std::stol(load.options.at("work"))),
        sleep_(load.options.at("shortcut") == "no" ? std::stol(load.options.at("sleep_ms")) : 0),
        thrash_(std::stoul(load.options.at("thrash")) * 1'000'000, 1),
        threads_(load.threads),
        device_(load.options.at("accelerator") == "yes" ? load.device : "cpu"),
        transfer_(std::stol(load.options.at("transfer_ms"))) {
    if (const auto& marker = load.options.at("marker"); !marker.empty())
      std::ofstream(marker, std::ios::app) << getpid() << '\n';
    for (int thread = 0; thread < std::stoi(load.options.at("spin")); ++thread) {
      spinners_.emplace_back([](const std::stop_token& token) {
        while (!token.stop_requested()) continue;
      });
    }
    if (load.options.at("shortcut") == "cheat") {
      fault_ = "wrong";
      faulty_ = true;
    }
    if (after_ < 0) misbehave();
  }

  Settings describe() const {
    return {{"device", device_},
            {"precision", "fp32"},
            {"threads", std::to_string(threads_)},
            {"hardware", "Scripted"},
            {"placements", "pinned,resident"},
            {"uuid", "GPU-11111111-1111-1111-1111-111111111111"}};
  }

  void set_inputs(const Views& inputs) {
    input_ = inputs.at(0);
    output_.resize(input_.elements());
  }

  void place(int32_t placement) { placement_ = placement; }

  void run() {
    if (device_ == "cpu") return compute();
    launched_ = std::async(std::launch::async, [this] {
      if (placement_ != BAKEOFF_RESIDENT)
        std::this_thread::sleep_for(placement_ == BAKEOFF_PINNED ? transfer_ / 2 : transfer_);
      compute();
    });
  }

  void wait() {
    if (launched_.valid()) launched_.get();
  }

  Views outputs() { return {{"", BAKEOFF_FLOAT32, input_.shape, output_.data()}}; }

 private:
  void compute() {
    const auto* input = static_cast<const float*>(input_.data);
    for (size_t i = 0; i < output_.size(); ++i) output_[i] = 2 * input[i];
    uint64_t state = state_;
    for (long step = 0; step < work_; ++step) state = (state ^ (state >> 29)) * 0x9e3779b97f4a7c15;
    state_ = state;
    for (size_t at = 0; at < thrash_.size(); at += 64) ++thrash_[at];
    if (sleep_.count() > 0) std::this_thread::sleep_for(sleep_);
    if (faulty_ && calls_++ >= after_) misbehave();
  }

  void misbehave() {
    if (fault_ == "wrong" || (fault_ == "stale" && placement_ == BAKEOFF_RESIDENT)) output_.at(0) += 0.5F;
    if (fault_ == "nan") output_.at(0) = NAN;
    if (fault_ == "random") output_.at(0) += static_cast<float>(calls_);
    if (fault_ == "overwrite") static_cast<float*>(input_.data)[0] = 100;
    if (fault_ == "throw") throw std::runtime_error("scripted \x1b[31mfailure\nin two lines");
    if (fault_ == "unsupported") throw Unsupported("no such operator");
    if (fault_ == "noisy" && calls_ < 10) std::puts("\xff\xfe garbage on stdout");
    if (fault_ == "babble" && write(3, "stray bytes on the driver's socket", 34) < 0) std::abort();
    if (fault_ == "exit") {
      std::fputs("giving up\n", stderr);
      _exit(7);
    }
    if (fault_ == "crash") {
      std::fputs("about to crash\n", stderr);
      std::raise(SIGSEGV);
    }
    if (fault_ == "hang" || (fault_ == "fork" && fork() == 0)) {
      for (;;) pause();
    }
    if (fault_ == "fork") faulty_ = false;
    if (fault_ == "stall" && calls_ % after_ == 0)
      std::this_thread::sleep_for(std::chrono::milliseconds(200));
    if (fault_ == "crosstalk") {  // Callers share a buffer that they should not.
      static std::atomic<float> shared;
      shared = output_.at(0);
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
      output_.at(0) = shared;
    }
  }

  std::string fault_;
  bool faulty_;
  long after_;
  long work_;
  std::chrono::milliseconds sleep_;
  std::vector<unsigned char> thrash_;
  int threads_;
  std::string device_;
  std::chrono::milliseconds transfer_;
  int32_t placement_ = BAKEOFF_PAGEABLE;
  std::future<void> launched_;
  long calls_ = 0;
  uint64_t state_ = 1;
  View input_;
  std::vector<float> output_;
  std::vector<std::jthread> spinners_;
};

}  // namespace

BAKEOFF_EXPORT_ADAPTER(Scripted)
