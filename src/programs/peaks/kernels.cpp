#include "programs/peaks/kernels.hpp"

// Highway compiles this file once for each instruction set, and picks among them at run time.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "programs/peaks/kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace bakeoff::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

double multiply_add_vectors(std::size_t rounds) {
  const hn::ScalableTag<float> tag;
  // Volatile, so that the compiler can neither fold the loop nor drop it.
  volatile float hidden = 0.5F;
  const auto half = hn::Set(tag, hidden);
  const auto fresh = [&]() HWY_ATTR { return hn::Set(tag, hidden); };
  // Twelve chains fill two pipelines with a latency of up to six cycles, and fit in sixteen registers.
  auto a = fresh(), b = fresh(), c = fresh(), d = fresh(), e = fresh(), f = fresh();
  auto g = fresh(), h = fresh(), i = fresh(), j = fresh(), k = fresh(), l = fresh();
  const auto step = [&](auto&... sums) HWY_ATTR { ((sums = hn::MulAdd(half, half, sums)), ...); };
  for (std::size_t round = 0; round < rounds; ++round) step(a, b, c, d, e, f, g, h, i, j, k, l);
  const auto keep = [&](const auto&... sums)
                        HWY_ATTR { hidden = (hn::GetLane(hn::SumOfLanes(tag, sums)) + ...); };
  keep(a, b, c, d, e, f, g, h, i, j, k, l);
  return 2.0 * 12 * static_cast<double>(hn::Lanes(tag)) * static_cast<double>(rounds);
}

float read_vectors(const float* values, std::size_t count) {
  const hn::ScalableTag<float> tag;
  auto a = hn::Zero(tag), b = a, c = a, d = a, e = a, f = a, g = a, h = a;
  // Eight streams, as a matrix kernel reads: prefetchers follow several further ahead than one.
  const std::size_t stream = count / 8;
  const auto step = [&](const float* at, auto&... sums)
                        HWY_ATTR { ((sums = hn::Add(sums, hn::LoadU(tag, at)), at += stream), ...); };
  for (std::size_t at = 0; at < stream; at += hn::Lanes(tag)) step(values + at, a, b, c, d, e, f, g, h);
  const auto sum = hn::Add(hn::Add(hn::Add(a, b), hn::Add(c, d)), hn::Add(hn::Add(e, f), hn::Add(g, h)));
  return hn::GetLane(hn::SumOfLanes(tag, sum));
}

}  // namespace bakeoff::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace bakeoff {

HWY_EXPORT(multiply_add_vectors);
HWY_EXPORT(read_vectors);

double multiply_add(std::size_t rounds) { return HWY_DYNAMIC_DISPATCH(multiply_add_vectors)(rounds); }

float read_all(std::span<const float> values) {
  return HWY_DYNAMIC_DISPATCH(read_vectors)(values.data(), values.size());
}

}  // namespace bakeoff
#endif
