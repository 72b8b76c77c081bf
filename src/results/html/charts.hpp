// Charts draws a record's plots. Each method returns none if the record has nothing of the kind.
#pragma once

#include "results/decide/names.hpp"
#include "results/html/plot.hpp"
#include "results/report/summary.hpp"

namespace bakeoff {

Plots ratio_plots(const Summary& summary);

class Charts {
 public:
  explicit Charts(const Record& record);

  Plots ratios() const;
  Plots scaling() const;
  Plots distributions() const;
  Plots time_order() const;
  Plots error_against_speed() const;
  Plots stages() const;
  Plots costs() const;
  /// Returns what the plots leave out of a large record, as a sentence.
  std::string omissions() const;

 private:
  /// The timed rows of one race, fastest first.
  struct RaceRows {
    std::string title;
    std::vector<const Row*> rows;
  };

  Plots for_each_race(const std::string& title, const std::string& hint,
                      const std::function<PlotMarkup(const RaceRows&)>& plot) const;
  std::string name_of_row(const Row& row) const;
  std::size_t colour_of(const Row& row) const { return colours_.at(names_.candidate(row)); }

  const Record& record_;
  Names names_;
  std::vector<RaceRows> races_;
  std::map<std::string, std::size_t> colours_;
  bool is_abridged_ = false;
};

}  // namespace bakeoff
