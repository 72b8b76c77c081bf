// A DriftMeter measures how far an output's values lie from the reference's, as a whole and in each part.
#pragma once

#include <array>
#include <cmath>
#include <map>
#include "results/check/agreement.hpp"

namespace bakeoff {

/// Gathers the sums for the cosine that is left once the reference's mean output is taken from both sides.
class CentredSums {
 public:
  template <typename Values>
  void add(const Values& want, const Values& got) {
    Group& group = groups_.at(samples_++ % groups_.size());
    ++group.samples;
    // The step is odd, so that it passes through all channels where their number is a power of two.
    const std::size_t step = want.size() / max_values | 1;
    group.want_sums.resize((want.size() + step - 1) / step);
    group.got_sums.resize(group.want_sums.size());
    for (std::size_t i = 0; i < group.want_sums.size(); ++i) {
      const double wanted = want[i * step], given = got[i * step];
      if (!std::isfinite(wanted) || !std::isfinite(given)) continue;
      group.want_sums[i] += wanted;
      group.got_sums[i] += given;
      group.want_squares += wanted * wanted;
      group.got_squares += given * given;
      group.products += wanted * given;
    }
  }

  /// Sets `centred_cosine` and `unrelated_l2`, if the reference varies. Returns the cosine with its interval
  /// from a jackknife over the groups, if each has a sample.
  std::optional<Interval> report(TaskFigures& figures) const;

 private:
  /// A larger sample is read at about this many places, evenly spread.
  static constexpr std::size_t max_values = 1 << 17;

  struct Group {
    double samples = 0;
    std::vector<double> want_sums, got_sums;  ///< The index is a position within a sample.
    double want_squares = 0, got_squares = 0, products = 0;
  };

  /// Returns the cosine and the unrelated distance of all groups but one.
  std::optional<std::pair<double, double>> without(std::size_t left_out) const;

  std::size_t samples_ = 0;
  std::array<Group, 8> groups_;
};

/// Accumulates one output over calls.
class DriftMeter {
 public:
  /// Samples past `samples` only fill the last batch, and are ignored.
  DriftMeter(std::int64_t batch, std::size_t samples) : batch_(batch), most_samples_(samples) {}

  /// Outputs that differ in shape or type, or are no floats, only count as samples.
  void add(const Tensor& expected, const Tensor& actual);
  /// Its figures are the relative error if any values were measured, and then the centred cosine if they
  /// vary.
  TaskFigures result() const;

 private:
  struct Part {
    double squared_size = 0, squared_error = 0;
    double least = 0, most = 0, least_given = 0, most_given = 0;
    std::uint64_t count = 0;

    void add(double want, double got);
  };

  void add_channels(const Numbers& want, const Numbers& got);
  void add_regions(const Numbers& want, const Numbers& got);
  std::string lost_channel() const;
  std::string lost_region() const;

  std::int64_t batch_;
  std::size_t most_samples_, samples_ = 0;
  Shape shape_;
  bool keeps_shape_ = true;
  std::vector<Part> calls_;  ///< These are samples where the output has the batch on its first axis.
  CentredSums centred_;
  std::map<std::size_t, std::vector<Part>> axes_;
  std::vector<Part> regions_;
};

}  // namespace bakeoff
