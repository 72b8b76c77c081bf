#include "worker/timing/lanes.hpp"

namespace bakeoff {

Lanes::Lanes(const BakeoffAdapter& adapter, void* runtime, const LoadRequest& request,
             std::unique_ptr<Pipeline> pipeline)
    : first_(adapter, runtime, request, std::move(pipeline)) {
  if (request.concurrency > 1 && request.shares && adapter.share == nullptr)
    throw AdapterFault{BAKEOFF_UNSUPPORTED,
                       "the manifest says that the model is shared, and the adapter cannot"};
  while (size() < static_cast<std::size_t>(request.concurrency)) {
    Lane& lane = others_.emplace_back();
    const LoadedModel* shared = request.shares ? &first_ : nullptr;
    lane.thread.post([&] { lane.model.emplace(adapter, runtime, request, nullptr, shared); }).get();
  }
}

void Lanes::on(std::size_t lane, const Task& task) {
  if (lane == 0) return task(first_, 0);
  Lane& other = others_.at(lane - 1);
  other.thread.post([&] { task(*other.model, lane); }).get();
}

void Lanes::on_each(const Task& task) {
  std::vector<std::future<void>> ends(size());
  for (std::size_t lane = 1; lane < size(); ++lane)
    ends[lane] = others_[lane - 1].thread.post([&, lane] { task(*others_[lane - 1].model, lane); });
  std::exception_ptr failure;
  for (std::size_t lane = 0; lane < size(); ++lane) {
    try {
      lane == 0 ? task(first_, 0) : ends[lane].get();
    } catch (...) {
      if (!failure) failure = std::current_exception();
    }
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace bakeoff
